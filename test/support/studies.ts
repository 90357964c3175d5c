import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { tableFromIPC } from "apache-arrow";
import { afterAll } from "vitest";
import { stringify } from "yaml";
import { runStudy } from "../../src/run/run-study.ts";
import { parseStudy } from "../../src/study/study.ts";

export const ROOT = resolve(import.meta.dirname, "../..");
export const SHARED = resolve(process.env.SHARED ?? join(ROOT, "../shared"));
export const hasShared = existsSync(join(SHARED, "reference"));

if (!hasShared && process.env.RANEF_REQUIRE_SHARED)
  throw new Error(`RANEF_REQUIRE_SHARED is set, and ${SHARED} is absent`);

export const sharedData = (file) => join(SHARED, "data", file);
export const reference = (name) => JSON.parse(readFileSync(join(SHARED, "reference", `${name}.json`), "utf8"));

const scratch = mkdtempSync(join(tmpdir(), "ranef-test-"));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

export const newFolder = () => mkdtempSync(join(scratch, "case-"));

export function writeFile(name, content) {
  const file = join(newFolder(), name);
  writeFileSync(file, content);
  return file;
}

/** Writes objects with the same keys as a CSV file. */
export const writeRows = (rows) => writeFile("data.csv", [Object.keys(rows[0]), ...rows.map(Object.values)].join("\n"));

export const studyOf = (settings, overrides = {}) =>
  parseStudy(typeof settings === "string" ? settings : stringify(settings), "study.yaml", overrides);

export const readRows = (file) =>
  tableFromIPC(readFileSync(file))
    .toArray()
    .map((row) => row.toJSON());

/** Runs a study, and reads each table back from its file as plain rows. */
export async function run(engine, settings, overrides = {}) {
  const out = newFolder();
  await runInto(out, engine, settings, overrides);
  return tablesIn(out);
}

/** `options` has both the study's overrides and the run's controls. */
export const runInto = (out, engine, settings, options = {}) =>
  runStudy(studyOf(settings, options), { name: engine.name, open: async () => engine }, out, options);

export function tablesIn(folder) {
  const files = readdirSync(folder).filter((name) => name.endsWith(".arrow"));
  return Object.fromEntries(files.map((name) => [name.replace(".arrow", ""), readRows(join(folder, name))]));
}

export const column = (rows, name) => rows.map((row) => row[name]);

export const where = (rows, wanted) =>
  rows.filter((row) => Object.entries(wanted).every(([key, value]) => row[key] === value));
