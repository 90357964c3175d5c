import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { open } from "../../src/index.ts";
import { COMMAND, ranef, startNode, studyFile, until } from "../support/command.ts";
import { bytesIn, chunksIn, DENSITIES } from "../support/examples.ts";
import { generator, sum } from "../support/statistics.ts";
import { column, newFolder, ROOT, tablesIn } from "../support/studies.ts";

const SWEEP = studyFile({ ...DENSITIES, replicates: 40, sweep: { "design.subjects": { from: 30, to: 229, step: 1 } } });
const ENDLESS = studyFile({ ...DENSITIES, replicates: 1e7 });

/** The library's `run`, storing a chunk every few milliseconds. */
const PROGRAM = `import { run } from ${JSON.stringify(join(ROOT, "dist/library/index.js"))};
await run(process.argv[1], { out: process.argv[2], engine: "cpu", interval: 5 });`;

const start = (study, out) => startNode("--input-type=module", "-e", PROGRAM, study, out);

let uninterrupted = null;
async function wholeTables() {
  const out = newFolder();
  uninterrupted ??= start(SWEEP, out).ended.then(() => bytesIn(out));
  return uninterrupted;
}

const doneIn = async (out) => sum(column((await (await open(out)).status()).counts, "done"));

test("a run killed at 24 seeded moments ends with the tables of an uninterrupted one, bit for bit", async () => {
  const random = generator(5);
  const out = newFolder();
  const done = [];
  for (let kill = 0; kill < 24; kill++) {
    const { child, ended } = start(SWEEP, out);
    const before = new Set(chunksIn(out));
    const isEnding = () => child.exitCode !== null || readdirSync(out).some((name) => name.includes(`-${child.pid}-`));
    // Two kills fall in the start-up, eighteen among the checkpoints, and four while the tables are written.
    if (kill >= 2) await until(() => isEnding() || (kill < 20 && chunksIn(out).some((chunk) => !before.has(chunk))), 2);
    await setTimeout((kill < 2 ? 500 : kill < 20 ? 30 : 300) * random.uniform());
    child.kill("SIGKILL");
    await ended;
    if (kill >= 2) done.push(await doneIn(out));
  }
  expect(done).toEqual(done.toSorted((a, b) => a - b));
  expect(new Set(done).size).toBeGreaterThan(10);
  expect((await start(SWEEP, out).ended).status).toBe(0);
  expect(bytesIn(out)).toEqual(await wholeTables());
  expect(readdirSync(out).filter((name) => !name.endsWith(".arrow"))).toEqual([".ranef-files.json", "store"]);
});

test("two runs of one study on one folder give its tables, and two of different studies leave one's", async () => {
  const out = newFolder();
  const statuses = (runs) => Promise.all(runs.map(async ({ ended }) => (await ended).status));
  expect(await statuses([start(SWEEP, out), start(SWEEP, out)])).toEqual([0, 0]);
  expect(bytesIn(out)).toEqual(await wholeTables());

  const shared = newFolder();
  expect(await statuses([1, 2].map((seed) => start(studyFile({ ...DENSITIES, seed }), shared)))).toEqual([0, 0]);
  const seeds = [];
  for (const results of [await open(shared), await open(join(shared, "previous/1"))]) {
    const tables = await Promise.all(results.tables.map((name) => results.table(name)));
    seeds.push([...new Set(tables.map(({ schema }) => JSON.parse(schema.metadata.get("ranef.study")).seed))]);
  }
  expect(seeds.sort()).toEqual([[1], [2]]);
});

test.each([
  ["SIGINT", 130],
  ["SIGTERM", 143],
])("status and summary work during a run, and %s stops it cleanly", async (signal, code) => {
  const out = newFolder();
  const { child, ended } = startNode(COMMAND, "run", ENDLESS, "--out", out, "--engine", "cpu", "--threads", "1");
  await until(() => chunksIn(out).length > 0);
  const during = signal === "SIGINT" ? ranef("status", out) : ranef("summary", out);
  child.kill(signal);
  expect(during.stdout).toMatch(
    signal === "SIGINT" ? /not complete: [\d,]+ of 40,000,000 fits/ : /^30 +0\.\d+ \(0\.\d+\)/m,
  );
  const { status, stderr } = await ended;
  expect(status).toBe(code);
  const rows = (await (await open(out)).table("replicates")).numRows;
  expect(stderr).toContain(`they have ${rows.toLocaleString("en-US")} of 40,000,000 fits`);
});

test("--max-time stops cleanly, and with no time to compute writes no tables", () => {
  const out = newFolder();
  const args = ["run", ENDLESS, "--out", out, "--engine", "cpu", "--max-time"];
  expect(ranef(...args, "0.01s")).toMatchObject({ status: 3, stdout: "" });
  expect(bytesIn(out)).toEqual({});
  const { status, stderr } = ranef(...args, "4s");
  expect({ status, stderr }).toEqual({ status: 3, stderr: expect.stringMatching(/Stopped early/) });
  expect(stderr).not.toContain("\x1b");
  expect(ranef("assemble", out).status).toBe(3);
});

test("--shard, and then a plain run, give one run's tables", () => {
  const [study, out] = [studyFile(DENSITIES), newFolder()];
  for (const shard of ["2/2", "1/2"])
    expect(ranef("run", study, "--out", out, "--engine", "cpu", "--shard", shard)).toMatchObject({
      status: 0,
      stdout: "",
    });
  expect(ranef("run", study, "--out", out).stderr).toMatch(/^Nothing was left to compute/);
  expect(tablesIn(out)).toEqual(tablesIn(join(ranef("run", study, "--engine", "cpu").cwd, "results/study")));
});
