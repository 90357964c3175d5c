import { spawnSync } from "node:child_process";
import {
  appendFileSync,
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { tableFromArrays, tableToIPC } from "apache-arrow";
import fc from "fast-check";
import { beforeAll, expect, test, vi } from "vitest";
import { init } from "../../src/cli/init.ts";
import { assemble, InputError, open } from "../../src/index.ts";
import { TABLES } from "../../src/results/tables/assemble.ts";
import { COMMAND, ranef, studyFile } from "../support/command.ts";
import { useEngine } from "../support/engines.ts";
import { bytesIn, DENSITIES, LINES } from "../support/examples.ts";
import { sequence } from "../support/statistics.ts";
import { newFolder, ROOT, runInto, writeFile } from "../support/studies.ts";

const cpu = useEngine("cpu");
const SMALL = { ...DENSITIES, replicates: 2, sweep: undefined };
const into = (out, change = {}, options = {}) => runInto(out, cpu.engine, { ...SMALL, ...change }, options);
const within = (cwd, ...args) => spawnSync(process.execPath, [COMMAND, ...args], { cwd, encoding: "utf8" });
const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => lstatSync(join(folder, name)).isFile())
    .sort();

const ARROW = tableToIPC(
  tableFromArrays({
    id: sequence(40, (i) => i >> 2),
    t: sequence(40, (i) => i % 4),
    y: sequence(40, (i) => 2 + Math.sin(i >> 2) + 0.5 * (i % 4) + Math.cos(7 * i) / 3),
  }),
  "file",
);
/** Each could pass for one kind of ranef's files. */
const CONTENTS = ["scenario,note\n1,mine\n", '<meta name="generator" content="ranef">', "{}", "", ARROW];

const STEPS = [
  (out) => init({ example: "wheat", file: join(out, "wheat.yaml") }),
  (out) => into(out),
  async (out) => (await open(out)).report(),
  async (out) => (await open(out)).export(),
  async (out) => (await open(out)).export({ format: "csv" }),
  (out) => into(out, { seed: 2 }),
  (out) => assemble(out),
];

/** All that the commands write, and names like those of files that they clear away. */
let names = [];
beforeAll(async () => {
  vi.spyOn(console, "error").mockImplementation(() => {});
  const out = newFolder();
  const seen = new Set();
  for (const step of STEPS) {
    await step(out);
    for (const name of filesIn(out)) if (!name.endsWith(".chunk")) seen.add(name);
  }
  const tables = TABLES.flatMap((table) => ["arrow", "csv", "parquet"].map((ending) => `${table}.${ending}`));
  const others = [".partial-notes", "store/.partial-1", "store/chunks/mine.chunk"];
  names = [...new Set([...seen, ...tables, ...others])];
});

/** Returns a function that finds what is there as it was left. */
function plant(folder, planted) {
  const stateOf = (name) => {
    const [path, stats] = [join(folder, name), lstatSync(join(folder, name))];
    return [name, stats.ino, stats.isSymbolicLink() ? readlinkSync(path) : readFileSync(path, "base64")];
  };
  const done = [];
  for (const [name, content] of planted) {
    const path = join(folder, name);
    if (done.some((other) => `${other}/`.startsWith(`${name}/`) || name.startsWith(`${other}/`))) continue;
    mkdirSync(dirname(path), { recursive: true });
    rmSync(path, { recursive: true, force: true });
    if (content === null) symlinkSync("elsewhere", path);
    else {
      writeFileSync(path, content);
      utimesSync(path, 0, 0);
    }
    done.push(name);
  }
  const before = done.map(stateOf);
  return () => expect(done.map(stateOf)).toEqual(before);
}

test("every command leaves a user's files under every name of ranef's unchanged and in their places", () => {
  const [study, results] = [studyFile(SMALL), newFolder()];
  expect(ranef("run", study, "--out", results, "--engine", "cpu").status).toBe(0);
  const cwd = newFolder();
  const expectUntouched = plant(
    cwd,
    names.filter((name) => name !== ".ranef-files.json").map((name, i) => [name, CONTENTS[i % CONTENTS.length]]),
  );
  for (const [named, ...args] of [
    ["ranef.schema.json", "init", "wheat", "other.yaml"],
    ["manifest.json", "run", study, "--out", ".", "--engine", "cpu"],
    ["manifest.json", "submit", study, "--out", ".", "--dry-run"],
    ["manifest.json", "assemble", "."],
    ["manifest.json", "status", "."],
    ["manifest.json", "summary", "."],
    ["report.html", "report", results, "--out", "."],
    ["replicates.parquet", "export", results, "--out", "."],
    ["summary.csv", "simulate", study, "--out", "summary.csv"],
  ]) {
    expect(within(cwd, ...args), args[0]).toMatchObject({ status: 2, stderr: expect.stringContaining(named) });
    expectUntouched();
  }
});

test("so it is for any of those files, whenever they come, and a command that stops names one", async () => {
  const name = fc.constantFrom(...names, ".publishing", "figures", "store", "previous", "previous/1");
  const files = fc.array(fc.tuple(name, fc.constantFrom(...CONTENTS, null)), { minLength: 1, maxLength: 4 });
  const property = fc.asyncProperty(files, fc.nat(STEPS.length - 1), async (planted, moment) => {
    const out = newFolder();
    for (const step of STEPS.slice(0, moment)) await step(out);
    const expectUntouched = plant(out, planted);
    let hasStopped = false;
    for (const step of STEPS.slice(moment)) {
      await step(out).catch((error) => {
        expect(error).toBeInstanceOf(InputError);
        if (!hasStopped) expect(error.message).toContain(out);
        hasStopped = true;
      });
      expectUntouched();
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 60, endOnFailure: true });
});

test("a user's folder is not taken for the mark of a dead process", async () => {
  const out = newFolder();
  const expectUntouched = plant(out, [[".publishing/notes", "mine"]]);
  await expect(into(out)).rejects.toThrow(/\.publishing is in the way/);
  expectUntouched();
});

test("a report or an export that the user has written or edited is named, and nothing is half replaced", async () => {
  const out = newFolder();
  await into(out);
  expect(within(out, "report", ".").status).toBe(0);
  const [figure] = readdirSync(join(out, "figures"));
  appendFileSync(join(out, "figures", figure), "<!-- mine -->");
  writeFileSync(join(out, "summary.csv"), "scenario,note\n");
  const before = filesIn(out);
  expect(within(out, "report", ".").stderr).toMatch(`${figure} is in the way, and it has changed since ranef wrote it`);
  expect(within(out, "export", ".", "--format", "csv").stderr).toMatch(/^summary.csv is in the way, and ranef has no/);
  expect(filesIn(out)).toEqual(before);
});

test("a run never displaces a file that it reads", async () => {
  const cwd = dirname(writeFile("subjects.arrow", ARROW));
  const study = (keep) => studyFile({ ...LINES, replicates: 1, design: undefined, keep });
  const args = ["--data", "subjects.arrow", "--out", ".", "--engine", "cpu"];
  expect(within(cwd, "run", study({ subjects: 1 }), ...args)).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/^The study reads subjects.arrow/),
  });
  expect(readdirSync(cwd)).toEqual(["subjects.arrow"]);
  expect(within(cwd, "run", study({ subjects: 0 }), ...args).status).toBe(0);
  expect((await open(cwd)).tables).not.toContain("subjects");
  expect(readFileSync(join(cwd, "subjects.arrow")).equals(ARROW)).toBe(true);

  const out = newFolder();
  await into(out, { methods: { oracle: { type: "auto" } }, grid: { points: 101, from: -1, to: 3 } });
  const effect = { file: join(out, "curves.arrow"), method: "oracle" };
  await expect(into(out, { model: { ...SMALL.model, effect } })).rejects.toThrow(/reads .*curves.arrow/);
});

test("exports of a study in progress leave when its tables grow, and older ones cannot come back", async () => {
  const out = newFolder();
  await into(out, { replicates: 8 }, { shard: { index: 1, count: 2 } });
  const early = await assemble(out);
  await early.export({ format: "csv" });
  const { archive } = await into(out, { replicates: 8 });
  expect([out, archive].map((folder) => existsSync(join(folder, "summary.csv")))).toEqual([false, true]);
  expect((await (await open(archive)).status()).complete).toBe(false);
  await expect(early.export()).rejects.toThrow(/holds newer or other tables/);
  await (await open(out)).export();
  expect((await into(out, { replicates: 8 })).archive).toBeUndefined();
  expect(existsSync(join(out, "summary.parquet"))).toBe(true);
});

test("in a folder with no record, a file that may be an export stops a run that would leave it stale", async () => {
  const out = newFolder();
  cpSync(join(ROOT, "test/fixtures/0.2.0"), out, { recursive: true });
  const before = bytesIn(out);
  writeFileSync(join(out, "summary.csv"), "scenario\n");
  await expect(into(out)).rejects.toThrow(/summary.csv would pass for the new results/);
  rmSync(join(out, "summary.csv"));
  expect(bytesIn((await into(out)).archive)).toEqual(before);
});

test("any damage to the manifest gets a message with a way on, and the tables can still be read", async () => {
  const out = newFolder();
  await into(out);
  const file = join(out, "store/manifest.json");
  const sound = JSON.parse(readFileSync(file, "utf8"));
  const changed = fc
    .tuple(
      fc.constantFrom("id", "engine", "study", "notes", "axes", "scenarios", "methods"),
      fc.constantFrom(null, 7, [[]], undefined),
    )
    .map(([key, value]) => ({ ...sound, [key]: value }));
  const property = fc.asyncProperty(fc.oneof(fc.jsonValue(), changed), async (damaged) => {
    writeFileSync(file, JSON.stringify(damaged));
    expect((await (await open(out)).status()).fault).toMatch(/manifest.json is damaged.*all stored work is kept/);
    await expect(assemble(out)).rejects.toThrow(InputError);
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
  expect(within(out, "status", ".")).toMatchObject({
    status: 0,
    stderr: expect.stringMatching(/^store.manifest.json is damaged[^\n]*\n$/),
  });
});

/** As Windows does while a reader has a file open: no table can be replaced, and other renames fail at first. */
const WINDOWS = `import fs from "node:fs";
const { renameSync } = fs;
let calls = 0;
fs.renameSync = (from, to) => {
  if (++calls % 3 > 0 || (/arrow$/.test(to) && fs.existsSync(to))) throw Object.assign(new Error("EPERM"), { code: "EPERM" });
  renameSync(from, to);
};
(await import("node:module")).syncBuiltinESMExports();`;

test("tables are replaced while a reader has them open on Windows", async () => {
  const out = newFolder();
  await into(out);
  const args = ["--import", writeFile("windows.mjs", WINDOWS), COMMAND, "assemble", out];
  expect(spawnSync(process.execPath, args, { encoding: "utf8" })).toMatchObject({ status: 0 });
});
