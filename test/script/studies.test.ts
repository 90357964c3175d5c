/** A script has all that a built-in method has. */

import { spawnSync } from "node:child_process";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import * as ranef from "../../src/index.ts";
import { COMMAND } from "../support/command.ts";
import { onEachEngine, useEngine } from "../support/engines.ts";
import { DENSITIES, LINES } from "../support/examples.ts";
import { mean, normalDensity, sd, simpson, sum } from "../support/statistics.ts";
import { column, newFolder, run, runInto, tablesIn, where, writeFile, writeRows } from "../support/studies.ts";

const cpu = useEngine("cpu");

const script = (body, more) => ({
  type: "script",
  file: writeFile(
    "own.mjs",
    `const sum = (values) => values.reduce((total, value) => total + value, 0);
    export function fit(data, options) {
      const of = (name) => [...data.getChild(name)];
      ${body}
    }`,
  ),
  ...more,
});

/** Each subject's first response is a + its effect + an error, which has the variance 1.09. */
const FIRST_ROWS = `const a = sum(of("y").filter((_, row) => of("t")[row] === 0)) / 20; const se = Math.sqrt(1.09 / 20);`;

const valueIn = (summary, wanted) => where(summary, wanted)[0];

onEachEngine((on, engine) => {
  test("its data are those that simulate writes", async () => {
    const study = {
      ...LINES,
      replicates: 5,
      methods: { own: script(`return { total: sum(of("y")), ids: sum(of("id")) };`) },
    };
    const lines = [];
    for await (const text of ranef.simulate(study, { replicate: 4, engine })) lines.push(text);
    const rows = lines
      .join("")
      .trim()
      .split("\n")
      .slice(1)
      .map((line) => line.split(",").map(Number));
    expect((await run(on.engine, study)).replicates[3]).toMatchObject({
      total: sum(column(rows, 2)),
      ids: sum(column(rows, 0)),
    });
  });

  test("its Z are those of the built-in estimators, and follow from its paths", async () => {
    const fromPaths = `const [x, decay] = [of("x"), Math.exp(-0.01 / 0.039)];
      const steps = x.flatMap((value, row) => (of("time")[row] > 0 ? (value - decay * x[row - 1]) / (0.039 * (1 - decay)) : []));
      return { mean: sum(steps) / steps.length };`;
    const fromZ = `const mean = sum(of("z")) / data.numRows;
      return { mean, sd: Math.sqrt(sum(of("z").map((z) => (z - mean) ** 2)) / data.numRows - of("variance")[0]) };`;
    const methods = { gaussian: { type: "gaussian" }, z: script(fromZ, { input: "z" }), paths: script(fromPaths) };
    const { replicates } = await run(on.engine, { ...DENSITIES, replicates: 3, sweep: {}, methods });
    const [gaussian, z, paths] = Object.keys(methods).map((method) => where(replicates, { method })[2]);
    expect(z).toMatchObject({ mean: expect.closeTo(gaussian.mean, 5), sd: expect.closeTo(gaussian.sd, 5) });
    expect(paths.mean).toBeCloseTo(gaussian.mean, 4);
  });
});

test("real data reach it in their own order, with the columns that the model does not use", async () => {
  const rows = [9, 2].flatMap((id) =>
    [10, 0.5, 2].map((t) => ({ id, t, y: id * t, site: `s${id}`, w: id === 2 ? "" : t })),
  );
  const body = `return { order: Number(of("y").join("").replaceAll(".", "")), w: sum(of("w").filter(Boolean)), sites: of("site").indexOf("s2") };`;
  const { replicates } = await run(cpu.engine, {
    model: LINES.model,
    data: { file: writeRows(rows) },
    methods: { own: script(body) },
  });
  expect(replicates[0]).toMatchObject({ order: 9045182014, w: 12.5, sites: 3 });
});

test("a slow one loses little when its run is stopped", async () => {
  const slow = script("return new Promise((resolve) => setTimeout(resolve, 50, { a: 1 }));");
  const stopping = new AbortController();
  const onProgress = ({ fraction }) => fraction > 0.4 && stopping.abort();
  const study = { ...LINES, replicates: 100, methods: { slow } };
  expect(
    (await runInto(newFolder(), cpu.engine, study, { signal: stopping.signal, onProgress })).computed,
  ).toBeGreaterThan(0);
});

test("a note names what a test lacks of it", async () => {
  const [out, tests] = [newFolder(), { slope: { type: "wald", term: "b", value: 1 } }];
  await runInto(out, cpu.engine, { ...LINES, methods: { own: script("return { b: 1 };") }, tests });
  expect((await (await ranef.open(out)).status()).notes).toContain(
    "Method own returns no se_b, so the test slope cannot use it.",
  );
});

test("its curve gets an exact ISE, and is kept", async () => {
  const { replicates, curves } = await run(cpu.engine, {
    ...DENSITIES,
    model: { ...DENSITIES.model, effect: "0.5 * normal(0.3, 0.01) + 0.5 * normal(1, 0.4)" },
    sweep: {},
    grid: { from: -0.5, to: 1.5, points: 5 },
    methods: { tent: script("return { x: [0, 0.5, 1], density: [0, 2, 0] };", { input: "z" }) },
  });
  const gap = (x) =>
    Math.max(0, 2 - 4 * Math.abs(x - 0.5)) - (normalDensity(x, 0.3, 0.01) + normalDensity(x, 1, 0.4)) / 2;
  expect(replicates[0].ise / simpson((x) => gap(x) ** 2, -3, 5, 16_000)).toBeCloseTo(1, 5);
  expect(column(where(curves, { replicate: 3 }), "density")).toEqual([0, 0, 2, 0, 0]);
});

test("it gets coverage from its errors or its bounds, tests, sweeps of its options and paired differences", async () => {
  const out = newFolder();
  await runInto(out, cpu.engine, {
    ...LINES,
    replicates: 1000,
    methods: {
      wald: script(`${FIRST_ROWS} return { a, se_a: se };`),
      bounds: script(`${FIRST_ROWS} return { a, lower_a: a - options.z * se, upper_a: Infinity };`, {
        options: { z: 0 },
      }),
    },
    sweep: { "methods.bounds.options.z": [0, 1.282] },
    tests: { level: { type: "wald", term: "a", value: 2 } },
  });
  const { summary, replicates } = tablesIn(out);
  for (const [wanted, expected] of [
    [{ method: "wald", measure: "coverage" }, 0.95],
    [{ method: "wald", measure: "type_1_error" }, 0.05],
    [{ method: "bounds", measure: "coverage", scenario: 1 }, 0.5],
    [{ method: "bounds", measure: "coverage", scenario: 2 }, 0.9],
  ])
    expect(Math.abs(valueIn(summary, wanted).value - expected)).toBeLessThan(4 * valueIn(summary, wanted).mcse);
  expect(Object.keys(replicates[0]).slice(5)).toEqual(["a", "se_a", "lower_a", "upper_a", "note"]);
  const results = await ranef.open(out);
  expect(await results.summary({ measures: ["coverage"] })).toMatch(/bounds − wald[\s\S]* -0\.4\d+ \(/);
  expect(readFileSync(await results.report(), "utf8")).toContain("bounds");
});

test("a run stops at a precision of a term that only the script knows", async () => {
  const { replicates } = await run(cpu.engine, {
    ...LINES,
    replicates: 5000,
    methods: { own: script("return { draw: Math.random() };"), other: script("return { b: 1 };") },
    until: { term: "draw", mcse: 0.015 },
  });
  const draws = column(where(replicates, { method: "own" }), "draw");
  expect(sd(draws) / Math.sqrt(draws.length)).toBeLessThan(0.015);
  expect(draws.length).toBeLessThan(1.25 * 1.2 * (1 / 12 / 0.015 ** 2));
});

test("editing it, or a file that it uses, computes that method alone again", async () => {
  const [helper, own, out] = [writeFile("helper.txt", "1"), script("return { a: 1 };"), newFolder()];
  const study = { ...LINES, methods: { ...LINES.methods, own: { ...own, uses: [helper] } } };
  const computed = [];
  for (const edited of [undefined, undefined, own.file, helper]) {
    if (edited) appendFileSync(edited, "\n");
    computed.push((await runInto(out, cpu.engine, study)).computed);
  }
  expect(computed).toEqual([24, 0, 12, 12]);
});

test("only a run starts it, and names it first", () => {
  const file = writeFile(
    "own.mjs",
    `import fs from "node:fs"; fs.writeFileSync("ran", ""); export const fit = () => ({ a: 1 });`,
  );
  const study = writeFile("own.yaml", stringify({ ...LINES, methods: { own: { type: "script", file } } }));
  const command = (...args) => spawnSync(process.execPath, [COMMAND, ...args], { encoding: "utf8" });
  for (const name of ["check", "simulate"]) expect(command(name, study).status).toBe(0);
  expect(existsSync(join(dirname(file), "ran"))).toBe(false);
  expect(command("run", study, "--out", newFolder())).toMatchObject({
    status: 0,
    stderr: expect.stringContaining(`runs the code in ${file}`),
  });
  expect(existsSync(join(dirname(file), "ran"))).toBe(true);
});

test("a stopped run does not wait for it, and stores no failure for that", async () => {
  const [out, signal] = [newFolder(), AbortSignal.timeout(1000)];
  const stopped = await runInto(out, cpu.engine, { ...LINES, methods: { own: script("for (;;);") } }, { signal });
  expect(stopped).toMatchObject({ complete: false, computed: 0 });
});

test.each([
  ["{ status: 1 }", "script failed", /status is taken/],
  ["{ a: [1, 2] }", "script failed", /a must be one number, not 2/],
  ["{ a: 1, se_a: -1 }", "script failed", /error of a is negative/],
  ["{ a: 1, lower_a: 2, upper_a: 0 }", "script failed", /above its upper end/],
  ["{}", "script failed", /returned nothing/],
  ["{ a: Infinity }", "estimate not finite", /a is infinite/],
  ["{ x: [1, 0], density: [1, 1] }", "script failed", /increasing order/],
  ["{ x: [0, 1], density: [1] }", "script failed", /one length/],
])("returning %s has the status %s", async (result, status, note) => {
  const methods = { own: script(`return ${result};`, { input: "z" }) };
  const { replicates } = await run(cpu.engine, { ...DENSITIES, replicates: 1, sweep: {}, methods });
  expect(replicates[0]).toMatchObject({ status, note: expect.stringMatching(note) });
});

describe("a program's own function", () => {
  test("is never given another closure's stored work, unless it has a version", async () => {
    const out = newFolder();
    const runWith = async (a, version) => {
      const results = await ranef.run(
        { ...LINES, methods: { own: { type: "script", function: () => ({ a }), version } } },
        { out, engine: "cpu" },
      );
      return mean([...(await results.table("replicates")).getChild("a")]);
    };
    const found = [];
    for (const [a, version] of [[1], [2], [3, "one"], [4, "one"], [5, "two"]]) found.push(await runWith(a, version));
    expect(found).toEqual([1, 2, 3, 3, 5]);
  });
});
