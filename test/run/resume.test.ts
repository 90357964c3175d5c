import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import * as kernels from "../../src/engine/code-version.ts";
import { DeviceLost } from "../../src/engine/engine.ts";
import * as files from "../../src/files.ts";
import { assemble, open } from "../../src/index.ts";
import { manifestOf, writeManifest } from "../../src/results/store/manifest.ts";
import { runStudy } from "../../src/run/run-study.ts";
import { deal } from "../../src/run/shards.ts";
import { useEngine } from "../support/engines.ts";
import { bytesIn, chunksIn, DENSITIES, LINES } from "../support/examples.ts";
import { sequence, sum } from "../support/statistics.ts";
import { column, newFolder, runInto, studyOf, tablesIn, where, writeRows } from "../support/studies.ts";

const cpu = useEngine("cpu");
const into = (out, settings, options) => runInto(out, cpu.engine, settings, options);

async function fresh(settings, options) {
  const out = newFolder();
  await into(out, settings, options);
  return out;
}

test.each([
  ["nothing", {}, 0],
  ["more replicates", { replicates: 40 }, 2 * 2 * 10],
  ["fewer replicates", { replicates: 7 }, 0],
  ["a new level", { sweep: { "design.subjects": [40, 50, 30] } }, 2 * 30],
  ["a new method", { methods: { bold: { type: "deconvolution", kappa: 0.1 }, ...DENSITIES.methods } }, 2 * 30],
  ["a renamed method", { methods: { talk: DENSITIES.methods.adaptive } }, 0],
  ["more kept curves", { keep: { curves: 5 } }, 2 * 2 * 2],
  ["fewer kept curves", { keep: {} }, 0],
  ["a default spelt out", { seed: 1 }, 0],
  ["another seed", { seed: 2 }, 2 * 2 * 30],
  ["another model", { model: { ...DENSITIES.model, sigma: 0.014 } }, 2 * 2 * 30],
])("after %s, a run computes only what is missing and gives the tables of a fresh one", async (_, change, computed) => {
  const out = await fresh(DENSITIES);
  const changed = { ...DENSITIES, ...change };
  expect((await into(out, changed)).computed).toBe(computed);
  expect(bytesIn(out)).toEqual(bytesIn(await fresh(changed)));
});

test("a changed study keeps the old tables, and changing it back computes nothing", async () => {
  const out = await fresh(DENSITIES);
  const first = bytesIn(out);
  expect((await into(out, DENSITIES)).archive).toBeUndefined();
  const { archive } = await into(out, { ...DENSITIES, seed: 2, keep: {} });
  expect(bytesIn(archive)).toEqual(first);
  expect(existsSync(join(out, "curves.arrow"))).toBe(false);
  expect((await into(out, DENSITIES)).computed).toBe(0);
  expect(bytesIn(out)).toEqual(first);
});

test("other kernels, or another file under the same name, are never mixed with old results", async () => {
  const file = writeRows(
    sequence(40, (i) => ({ id: i >> 2, t: i % 4, y: 2 + Math.sin(i >> 2) + 0.5 * (i % 4) + Math.cos(7 * i) / 3 })),
  );
  const study = { ...LINES, design: undefined, data: { file }, replicates: 2 };
  const out = await fresh(study);
  appendFileSync(file, "\n9,4,7");
  expect(await into(out, study)).toMatchObject({ computed: 2, archive: join(out, "previous/1") });
  const spy = vi.spyOn(kernels, "methodVersion").mockReturnValue("another");
  expect(await into(out, study)).toMatchObject({ computed: 2, archive: join(out, "previous/2") });
  spy.mockRestore();
  expect((await into(out, study)).computed).toBe(0);
});

test("a chunk with any byte changed, or cut anywhere, is set aside and computed again", async () => {
  const study = { ...DENSITIES, replicates: 4 };
  const out = await fresh(study);
  const whole = bytesIn(out);
  const property = fc.asyncProperty(fc.nat(), fc.boolean(), async (place, cuts) => {
    const [chunk] = chunksIn(out);
    const bytes = readFileSync(chunk);
    bytes[place % bytes.length] ^= 0x10;
    if (cuts) truncateSync(chunk, place % bytes.length);
    else writeFileSync(chunk, bytes);
    expect(await into(out, study)).toMatchObject({ damaged: 1, complete: true, computed: 16 });
    expect(bytesIn(out)).toEqual(whole);
  });
  await fc.assert(property, { seed: 1, numRuns: 30 });
  expect((await into(out, study)).damaged).toBe(0);
});

test.each(["summary.arrow", "store/manifest.json"])(
  "a damaged %s is named, and once it is away is written again with nothing computed",
  async (name) => {
    const out = await fresh(DENSITIES);
    const whole = bytesIn(out);
    truncateSync(join(out, name), 100);
    expect((await (await open(out)).status()).complete).toBe(true);
    await expect(into(out, DENSITIES)).rejects.toThrow(new RegExp(`${name} is .* Move it away`));
    rmSync(join(out, name));
    expect((await into(out, DENSITIES)).computed).toBe(0);
    expect(bytesIn(out)).toEqual(whole);
  },
);

test("tables outlive their store, and a partial run does not replace them", async () => {
  const out = await fresh(SWEEP);
  const whole = bytesIn(out);
  for (const chunk of chunksIn(out)) rmSync(chunk);
  expect((await (await open(out)).status()).complete).toBe(true);
  const { archive, complete } = await into(out, SWEEP, stoppingAfter(100));
  expect(complete).toBe(false);
  expect(bytesIn(archive)).toEqual(whole);
});

const SWEEP = { ...DENSITIES, sweep: { "design.subjects": { from: 30, to: 109, step: 1 } } };

function stoppingAfter(fits) {
  const stopping = new AbortController();
  return { signal: stopping.signal, onProgress: (progress) => progress.fits >= fits && stopping.abort() };
}

test("a stopped run writes tables whose counts are true", async () => {
  const out = newFolder();
  const { computed, complete } = await into(out, SWEEP, stoppingAfter(500));
  const { replicates, summary, outcomes } = tablesIn(out);
  expect(complete).toBe(false);
  expect(replicates).toHaveLength(computed);
  expect(computed).toBeLessThan(80 * 60);
  expect([sum(column(outcomes, "n")), sum(column(outcomes, "planned"))]).toEqual([computed, 80 * 60]);
  for (const { scenario, method, n, value } of where(summary, { term: "ise", measure: "mean" })) {
    const own = column(where(replicates, { scenario, method }), "ise");
    expect([n, value]).toEqual([own.length, n > 0 ? expect.closeTo(sum(own) / n, 12) : null]);
  }
  expect((await (await open(out)).status()).notes[0]).toMatch(/partial: they have [\d,]+ of 4,800 fits/);
  expect((await into(out, SWEEP)).computed).toBe(80 * 60 - computed);
});

test("small chunks are merged, and a reader that has listed them still finds their rows", async () => {
  const out = newFolder();
  let early = null;
  const onProgress = ({ fits }) => {
    if (fits >= 600) early ??= open(out);
  };
  await into(out, SWEEP, { interval: 0, onProgress });
  expect(chunksIn(out).length).toBeLessThan(30);
  const rows = (await (await early).table("replicates")).toArray().map((row) => row.toJSON());
  expect(rows.length).toBeGreaterThanOrEqual(500);
  expect(tablesIn(out).replicates).toEqual(expect.arrayContaining(rows.slice(-60)));
  expect(bytesIn(out)).toEqual(bytesIn(await fresh(SWEEP)));
});

/** An engine whose reads fail where `fails` says. */
function failing(fails) {
  const engine = Object.create(cpu.engine);
  let reads = 0;
  engine.read = (...args) => {
    const error = fails(++reads);
    return error ? Promise.reject(error) : cpu.engine.read(...args);
  };
  return engine;
}

test("after a lost device or a full disk, the same run finishes with the same tables", async () => {
  const whole = bytesIn(await fresh(SWEEP));
  const out = newFolder();
  await expect(
    runInto(
      out,
      failing((reads) => reads > 40 && new DeviceLost("lost")),
      SWEEP,
    ),
  ).rejects.toThrow("lost");
  const kept = tablesIn(out).replicates.length;
  expect(kept).toBeGreaterThan(0);

  const { writeAtomically } = files;
  let writes = 0;
  const spy = vi.spyOn(files, "writeAtomically").mockImplementation((...args) => {
    if (++writes > 5) throw Object.assign(new Error("ENOSPC"), { syscall: "write" });
    writeAtomically(...args);
  });
  await expect(into(out, SWEEP, { interval: 0 })).rejects.toThrow("ENOSPC");
  spy.mockRestore();
  expect((await into(out, SWEEP)).computed).toBeLessThan(80 * 60 - kept);
  expect(bytesIn(out)).toEqual(whole);
});

test("a scenario that cannot run does not stop the others", async () => {
  const out = newFolder();
  const failures = [];
  const engine = failing((reads) => reads === 7 && new Error("out of memory"));
  const { broken, complete } = await runInto(out, engine, SWEEP, { onFailure: (failure) => failures.push(failure) });
  expect(broken).toEqual([{ scenario: expect.any(Number), reason: "could not run", note: "out of memory" }]);
  expect({ failures, complete }).toEqual({ failures: broken, complete: false });
  expect(new Set(column(tablesIn(out).replicates, "scenario")).size).toBe(79);
});

test("failures are told as they happen, and counted by reason", async () => {
  const model = { ...LINES.model, predict: "log(a) + b * t" };
  const failures = [];
  const out = await fresh(
    { ...LINES, model, sweep: { "model.parameters.a.value": [20, 2] } },
    { onFailure: (failure) => failures.push(failure) },
  );
  const { replicates, outcomes } = tablesIn(out);
  const status = "prediction undefined in simulation";
  const failed = where(replicates, { status });
  expect(failed.length).toBeGreaterThan(0);
  expect(where(outcomes, { status })).toMatchObject([
    { scenario: 2, n: failed.length, planned: 12, note: failed[0].note },
  ]);
  expect(where(failures, { reason: status })).toEqual([
    { scenario: 2, method: "walk", reason: status, note: failed[0].note },
  ]);
});

test("a start that real data refuse fails its own scenario alone", async () => {
  const file = writeRows(
    sequence(40, (i) => ({ id: i >> 2, t: i % 4, y: Math.sin(i >> 2) + 0.5 * (i % 4) + Math.cos(7 * i) / 3 })),
  );
  const model = { ...LINES.model, predict: "log(a) + b * t" };
  const study = {
    ...LINES,
    model,
    replicates: 1,
    design: undefined,
    data: { file },
    sweep: { "model.parameters.a.value": [-1, 2] },
  };
  expect(column(tablesIn(await fresh(study)).replicates, "status")).toEqual([
    "likelihood undefined at the start",
    "ok",
  ]);
});

test("three shards, in any order and run twice, equal one run, and assembly needs no engine", async () => {
  const study = { ...DENSITIES, replicates: 50, sweep: { "design.subjects": [30, 40, 900] } };
  const out = newFolder();
  const computed = [];
  for (const index of [3, 1, 3, 2]) computed.push((await into(out, study, { shard: { index, count: 3 } })).computed);
  expect([computed[2], sum(computed)]).toEqual([0, 300]);
  expect(readdirSync(out)).toEqual(["store"]);
  const whole = bytesIn(await fresh(study));
  await assemble(out);
  expect(bytesIn(out)).toEqual(whole);
  await runStudy(studyOf(study), { name: "cpu", open: () => Promise.reject(new Error("no engine")) }, out);
  expect(bytesIn(out)).toEqual(whole);
});

test("shards hold every replicate once, and their costs differ by little more than one replicate's", () => {
  const scenario = fc.record({ replicates: fc.integer({ min: 1, max: 500 }), work: fc.integer({ min: 1, max: 1e4 }) });
  const property = fc.property(
    fc.array(scenario, { minLength: 1, maxLength: 40 }),
    fc.integer({ min: 1, max: 30 }),
    (sizes, count) => {
      const scenarios = sizes.map(({ replicates, work }, i) => ({ number: i + 1, replicates, methods: [{ work }] }));
      const hands = deal({ scenarios }, count);
      for (const each of scenarios) {
        const spans = hands
          .flat()
          .filter((part) => part.scenario === each)
          .map(({ span }) => span);
        const dealt = spans.flatMap(([first, last]) => sequence(last - first + 1, (i) => first + i));
        expect(dealt.sort((a, b) => a - b)).toEqual(sequence(each.replicates, (i) => i + 1));
      }
      const costs = hands.map((hand) =>
        sum(hand.map(({ scenario, span }) => (span[1] - span[0] + 1) * scenario.methods[0].work)),
      );
      expect(Math.max(...costs)).toBeLessThanOrEqual(
        (1.07 * sum(costs)) / count + 2 * Math.max(...column(sizes, "work")),
      );
    },
  );
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test("the engine is part of every key", () => {
  const [onCpu, onGpu] = ["cpu", "gpu"].map(
    (engine) => manifestOf(studyOf(DENSITIES), engine).scenarios[0].methods[0].key,
  );
  expect(onCpu).not.toBe(onGpu);
});

test("what a killed process left behind is cleared, and does not hold up a run", async () => {
  const out = newFolder();
  const abandoned = files.partialIn(out).replace(`-${process.pid}-`, "-4194305-");
  const [alive, marker] = [files.partialIn(out), join(out, ".publishing")];
  for (const directory of [abandoned, alive, marker]) mkdirSync(directory);
  await into(out, DENSITIES);
  expect([abandoned, alive, marker].map(existsSync)).toEqual([false, true, false]);
});

const PRECISE = { ...DENSITIES, replicates: 3000, until: { term: "ise", mcse: 0.008, minimum: 20 } };

test("until stops each scenario at the first look that is precise enough, however the work was done", async () => {
  const out = await fresh(PRECISE);
  const { replicates, summary } = tablesIn(out);
  const looks = sequence(30).reduce((list) => [...list, Math.ceil(1.25 * list.at(-1))], [20]);
  for (const scenario of [1, 2]) {
    const rows = where(summary, { scenario, term: "ise", measure: "mean" });
    const errorAt = (n, method) => {
      const values = column(where(replicates, { scenario, method }), "ise").slice(0, n);
      return Math.sqrt((sum(values.map((value) => value ** 2)) / n - (sum(values) / n) ** 2) / (n - 1));
    };
    const expected = looks.find((n) => errorAt(n, "adaptive") <= 0.008 && errorAt(n, "oracle") <= 0.008);
    expect(column(rows, "n")).toEqual([expected, expected]);
    expect(expected).toBeGreaterThan(20);
  }

  const surplus = await fresh({ ...PRECISE, until: undefined, replicates: 1500 });
  expect((await into(surplus, PRECISE)).computed).toBe(0);
  const pieced = newFolder();
  await into(pieced, PRECISE, stoppingAfter(90));
  for (const index of [2, 1]) await into(pieced, PRECISE, { shard: { index, count: 2 } });
  expect((await into(pieced, PRECISE)).computed).toBe(0);
  for (const other of [surplus, pieced]) expect(bytesIn(other)).toEqual(bytesIn(out));
});

test("until ends at its cap, and a coverage of 100% so far does not stop it", async () => {
  const capped = await fresh({ ...PRECISE, replicates: 70, until: { term: "ise", mcse: 0.001, relative: true } });
  expect(tablesIn(capped).replicates).toHaveLength(4 * 70);
  expect((await (await open(capped)).status()).notes).toEqual([
    expect.stringMatching(/^2 scenarios reached the cap .*: 1, 2\.$/),
  ]);
  const { summary } = tablesIn(
    await fresh({ ...LINES, replicates: 400, until: { term: "a", measure: "coverage", mcse: 0.03, minimum: 10 } }),
  );
  // With no miss in n, the adjusted error is under 0.03 only from n = 44.
  expect(where(summary, { term: "a", measure: "coverage" })[0].n).toBeGreaterThanOrEqual(44);
});

test("until can watch a test's rejections", async () => {
  const tests = { slope: { type: "wald", term: "b", value: 0.42 } };
  const { summary } = tablesIn(
    await fresh({ ...LINES, replicates: 900, tests, until: { term: "slope", mcse: 0.04, minimum: 20 } }),
  );
  const [{ value, mcse, n }] = where(summary, { term: "slope" });
  expect(mcse).toBeLessThanOrEqual(0.04);
  expect(n).toBeLessThan((1.5 * value * (1 - value)) / 0.04 ** 2);
});

test("a study with no finished replicate is not exported in place of an earlier one's tables", async () => {
  const out = await fresh(DENSITIES);
  writeManifest(out, manifestOf(studyOf({ ...DENSITIES, seed: 2 }), "cpu"));
  expect((await (await open(out)).status()).complete).toBe(false);
  await expect((await open(out)).export()).rejects.toThrow(
    /no finished replicate yet. Its .arrow files are those of an earlier study/,
  );
});
