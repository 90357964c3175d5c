import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { diagnose } from "../../src/engine/webgpu/diagnosis.ts";
import { check, InputError, open, run } from "../../src/index.ts";
import { ranef, studyFile } from "../support/command.ts";
import { hasGpu } from "../support/engines.ts";
import { DENSITIES } from "../support/examples.ts";
import { sum } from "../support/statistics.ts";
import { column, newFolder, ROOT } from "../support/studies.ts";

test("a study as an object gives the tables of the same study as a file, with progress that rises to 1", async () => {
  const seen = [];
  const results = await run(DENSITIES, {
    out: newFolder(),
    engine: "cpu",
    onProgress: (progress) => seen.push(progress),
  });
  const other = await run(studyFile(DENSITIES), { out: newFolder(), engine: "cpu" });
  expect(results.tables).toEqual(["replicates", "summary", "outcomes", "curves"]);
  expect(`${await results.table("replicates")}`).toBe(`${await other.table("replicates")}`);
  expect(column(seen, "fraction")).toEqual(column(seen, "fraction").sort((a, b) => a - b));
  expect(seen.at(-1)).toMatchObject({ fraction: expect.closeTo(1, 9), fits: 120, failed: 0 });
});

test("results stay those of their own run when a later one takes their folder", async () => {
  const out = newFolder();
  const runs = [];
  for (const change of [{}, { seed: 2 }, { seed: 2, replicates: 40 }]) {
    const results = await run({ ...DENSITIES, ...change }, { out, engine: "cpu" });
    runs.push({ views: [results, await open(out)], summary: await results.summary() });
  }
  expect(new Set(column(runs, "summary")).size).toBe(3);
  for (const { views, summary } of runs) for (const results of views) expect(await results.summary()).toBe(summary);
});

test("exports and the report go with the tables that they were made from", async () => {
  const out = newFolder();
  const first = await run(DENSITIES, { out, engine: "cpu" });
  await Promise.all([
    first.export({ tables: ["summary"] }),
    first.export({ format: "csv", tables: ["replicates"] }),
    first.report(),
  ]);
  writeFileSync(join(out, "curves.csv"), "a,b\n1,2\n");
  const {
    run: { archive },
  } = await run({ ...DENSITIES, seed: 2 }, { out, engine: "cpu" });
  const others = (folder) => readdirSync(folder).filter((name) => !/^\.|\.arrow$/.test(name));
  expect(others(archive)).toEqual(["figures", "replicates.csv", "report.html", "summary.parquet"]);
  expect(others(out)).toEqual(["curves.csv", "figures", "previous", "store"]);
});

test("a signal stops a run, which resolves with what it has", async () => {
  const stopping = new AbortController();
  const results = await run(DENSITIES, {
    out: newFolder(),
    engine: "cpu",
    replicates: 1e7,
    signal: stopping.signal,
    onProgress: () => stopping.abort(),
  });
  expect(results.run.complete).toBe(false);
  expect((await results.table("replicates")).numRows).toBe(results.run.computed);
  expect((await run(DENSITIES, { out: newFolder(), signal: stopping.signal })).run).toMatchObject({
    complete: false,
    computed: 0,
  });
});

test("a mistake is an InputError that shows its place", async () => {
  const mistake = await run({ ...DENSITIES, design: { ...DENSITIES.design, horizen: 1 } }, { engine: "cpu" }).catch(
    (error) => error,
  );
  expect(mistake).toBeInstanceOf(InputError);
  expect(mistake.message).toMatch(/Did you mean "horizon"\?\n +horizen: 1/);
  for (const options of [
    { replicates: 0.5 },
    { engine: "cuda" },
    { threads: 0 },
    { shard: "1/2" },
    { shard: { index: 3, count: 2 } },
  ])
    await expect(run(DENSITIES, options)).rejects.toThrow(InputError);
});

test.skipIf(!hasGpu)("a folder keeps the engine that it began with, unless another is named", async () => {
  const out = newFolder();
  const engineAfter = async (options) => {
    const results = await run({ ...DENSITIES, sweep: undefined }, { out, ...options });
    return [(await results.status()).engine, results.run.computed];
  };
  expect(await engineAfter({ engine: "gpu", replicates: 2 })).toEqual(["gpu", 4]);
  expect(await engineAfter({ replicates: 3 })).toEqual(["gpu", 2]);
  expect(await engineAfter({ engine: "cpu", replicates: 3 })).toEqual(["cpu", 6]);
});

test("check predicts the size of the result folder to within a third", async () => {
  const [study, out] = [{ ...DENSITIES, replicates: 3000, keep: { curves: 500 } }, newFolder()];
  await run(study, { out, engine: "cpu" });
  const files = readdirSync(out, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const bytes = sum(files.map(({ parentPath, name }) => readFileSync(join(parentPath, name)).length));
  expect(Math.abs((await check(study)).bytes / bytes - 1)).toBeLessThan(1 / 3);
});

test("init copies an example with a schema that takes every example and refuses a misspelt key", () => {
  const { cwd, status } = ranef("init", "wheat", "mine/first.yaml");
  expect(status).toBe(0);
  expect(readFileSync(join(cwd, "mine/first.yaml"), "utf8")).toMatch(
    /^# yaml-language-server: \$schema=ranef.schema.json\n/,
  );
  expect(ranef("init", "wheat", join(cwd, "mine/first.yaml"))).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/exists already/),
  });
  const accepts = new Ajv({ strict: false }).compile(
    JSON.parse(readFileSync(join(cwd, "mine/ranef.schema.json"), "utf8")),
  );
  for (const name of readdirSync(join(ROOT, "studies")).filter((each) => each.endsWith(".yaml")))
    expect(
      accepts(parse(readFileSync(join(ROOT, "studies", name), "utf8"), { merge: true })),
      `${name}: ${JSON.stringify(accepts.errors)}`,
    ).toBe(true);
  expect(accepts({ ...DENSITIES, model: { ...DENSITIES.model, predict: "a" } })).toBe(false);
});

const MACHINE = {
  platform: "linux",
  glibc: "2.36",
  env: {},
  hasNvidiaDevice: true,
  hasRenderDevice: false,
  drivers: ["nvidia_icd.json"],
};

test.each([
  [{ hasNvidiaDevice: false, env: { SLURM_JOB_ID: "7" } }, "", /no GPU.*--gpus 1/],
  [{ glibc: "2.28" }, "", /needs glibc 2.34, and this system has 2.28/],
  [{}, "Couldn't load libvulkan.so.1", /Install libvulkan1/],
  [{ env: { VK_DRIVER_FILES: "lvp.json" } }, "", /VK_DRIVER_FILES limits/],
  [{ drivers: ["lvp_icd.json"] }, "", /NVIDIA's Vulkan driver is missing/],
])("on a machine with %j, devices names the remedy", (change, messages, remedy) => {
  expect(diagnose({ kind: "none", messages }, { ...MACHINE, ...change })).toMatch(remedy);
});
