import { readFileSync } from "node:fs";
import { join } from "node:path";
import Papa from "papaparse";
import { beforeAll, expect, test } from "vitest";
import { open } from "../../src/index.ts";
import { columnsOf } from "../../src/models/term.ts";
import { runStudy } from "../../src/run/run-study.ts";
import { useEngine } from "../support/engines.ts";
import { LINES } from "../support/examples.ts";
import { mean, sequence } from "../support/statistics.ts";
import { newFolder, studyOf, tablesIn, where } from "../support/studies.ts";
import { dataOf } from "./figure-files.ts";

const cpu = useEngine("cpu");
const { walk } = LINES.methods;
const other = { ...walk, chains: 1 };
const ABSURD = 7e7;

/** Runs a study whose fits are `fitOf(method, replicate)`: some terms, or null for one that did not converge. */
async function staged(settings, fitOf) {
  const study = studyOf({ ...LINES, ...settings });
  const { plan } = study.scenarios[0];
  for (const { name, terms, plan: own } of plan.methods) {
    const run = async ({ slots }) => {
      const found = slots.map(({ replicate }) => fitOf(name, replicate));
      const valuesOf = (column) =>
        Float64Array.from(found, (fit, i) => (fit ? (fit[column] ?? Number.NaN) : ABSURD * slots[i].replicate));
      const failed = (text) => new Map(found.flatMap((fit, i) => (fit ? [] : [[i, text]])));
      return {
        size: slots.length,
        terms: Object.fromEntries(columnsOf(terms).map((column) => [column, valuesOf(column)])),
        failures: failed("not converged"),
        notes: failed("sd_a < 1 still *moves*"),
        kept: [],
      };
    };
    own.start = () => ({ words: {}, async prepare() {}, run, release() {} });
  }
  const folder = newFolder();
  await runStudy(study, { name: "cpu", open: async () => cpu.engine }, folder);
  return open(folder);
}

const usual = (replicate) => ({ a: 2 + Math.sin(replicate) / 4, se_a: 0.1, loglik: -50 });
const isOk = { often: (replicate) => replicate % 4 > 0, seldom: (replicate) => replicate % 8 === 1 };
let results = null;

beforeAll(async () => {
  const settings = {
    replicates: 40,
    methods: { often: walk, seldom: other },
    tests: { level: { type: "wald", term: "a", value: 1.7 } },
  };
  results = await staged(settings, (method, replicate) => {
    if (!isOk[method](replicate)) return null;
    const spread = replicate % 10 === 1 ? { sd_a: 0 } : { sd_a: 1 + Math.cos(replicate) / 9, se_sd_a: 0.2 };
    return { ...usual(replicate), ...spread, ...(method === "seldom" && { a: usual(replicate).a + 1 }) };
  });
});

test("a replicate that is not ok keeps its row, and enters no measure, test or difference", async () => {
  const { replicates, summary } = tablesIn(results.folder);
  expect(where(replicates, { method: "often", replicate: 4 })).toMatchObject([{ a: 4 * ABSURD }]);
  const values = sequence(40, (i) => i + 1)
    .filter(isOk.often)
    .map((replicate) => usual(replicate).a);
  const measure = (term, name) => where(summary, { method: "often", term, measure: name })[0];
  expect(measure("a", "mean")).toMatchObject({ value: expect.closeTo(mean(values), 12), n: 30 });
  const power = mean(values.map((value) => Number(value > 1.7 + 0.196)));
  expect(measure("level", "power")).toMatchObject({ value: expect.closeTo(power, 12), n: 30 });
  const printed = JSON.parse(await results.summary({ format: "json" }));
  expect(where(printed, { against: "often", term: "a", measure: "mean" })).toMatchObject([
    { value: expect.closeTo(1, 12), n: 5 },
  ]);
});

test("an sd of 0 counts in the mean and not in the coverage, and a term that no fit has counts nowhere", () => {
  const summary = where(tablesIn(results.folder).summary, { method: "often" });
  expect(where(summary, { term: "sd_a", measure: "mean" })).toMatchObject([{ n: 30 }]);
  expect(where(summary, { term: "sd_a", measure: "coverage" })).toMatchObject([{ value: 1, n: 26 }]);
  for (const row of where(summary, { term: "b" })) expect(row).toMatchObject({ value: null, n: 0 });
});

test("every format counts the failures beside the figure, and gives no rate from a handful", async () => {
  const options = { terms: ["a", "level"], measures: ["coverage", "power"] };
  const print = (format) => results.summary({ ...options, format });
  const text = await print("text");
  expect(text).toMatch(
    /^term +often +failed +seldom +failed +seldom − often +n\na +0\.\d+ \(.*\) +10 +- +35 +- +5–30$/m,
  );
  expect(text).toMatch(/^level +power +0\.\d+ \(.*\) +10 +- +35 +5–30$/m);
  expect(text).toContain("fewer than 20 replicates");
  expect(await print("markdown")).toMatch(/\| +10 \| +- \| +35 \|/);
  expect(await print("latex")).toContain("& $10$ & - & $35$ &");
  expect(Papa.parse(await print("csv"), { header: true }).data[0]).toMatchObject({
    seldom: "",
    "often failed": "10",
    "seldom failed": "35",
  });
  expect(where(JSON.parse(await print("json")), { method: "seldom", against: undefined })).toMatchObject(
    Array(2).fill({ value: null, n: 5, failed: 35 }),
  );
  expect(await results.summary({ methods: ["often"], terms: ["a"] })).toMatch(/coverage +failed +n\na .* 10 +30$/m);
});

test("the report counts the failures, and draws neither them nor a coverage from a handful", async () => {
  const page = readFileSync(await results.report(), "utf8");
  expect(page).toContain('<th class="number">failed</th>');
  expect(page).not.toMatch(/NaN|Infinity/);
  const figure = (name) => readFileSync(join(results.folder, "figures", `${name}.svg`), "utf8");
  const ticks = Array.from(figure("estimates").matchAll(/>([−\d][^<]*)<\/text>/g), ([, label]) => Number(label));
  expect(Math.max(...ticks)).toBeLessThanOrEqual(100);
  expect(figure("zip")).toContain("often");
  expect(figure("zip")).not.toContain("seldom");
});

test("failures come first in the report, by scenario and method", async () => {
  const page = readFileSync(await results.report(), "utf8");
  expect(page.match(/<h2[^>]*>([^<]*)/)[1]).toBe("Convergence and failures");
  expect(page).toMatch(/>10 of 40 \(25%\)<\/td><td[^>]*>35 of 40 \(87\.5%\)</);
  expect(dataOf(results.folder, "failures").map(({ method, status, n }) => [method, status, n])).toEqual([
    ["often", "ok", 30],
    ["often", "not converged", 10],
    ["seldom", "ok", 5],
    ["seldom", "not converged", 35],
  ]);
});

test("two methods are drawn against each other on just the replicates that are ok in both", async () => {
  await results.report();
  expect(where(dataOf(results.folder, "agreement"), { term: "a" })).toMatchObject(
    [1, 9, 17, 25, 33].map((replicate) => ({
      ...{ replicate, method: "seldom", against: "often" },
      ...{ estimate: usual(replicate).a + 1, estimate_against: usual(replicate).a },
    })),
  );
});

test("a likelihood ratio test fails where either of its fits does", async () => {
  const settings = {
    replicates: 40,
    methods: {
      full: walk,
      reduced: {
        ...walk,
        model: { parameters: { a: { value: 2, sd: 1 }, b: { value: 0.5, distribution: "lognormal" } } },
      },
    },
    tests: { slopes: { type: "lrt", full: "full", reduced: "reduced" } },
  };
  const tested = await staged(settings, (method, replicate) =>
    method === "full" ? { loglik: -40 } : isOk.often(replicate) ? usual(replicate) : null,
  );
  expect(where(JSON.parse(await tested.summary({ format: "json" })), { term: "slopes" })).toMatchObject([
    { value: 1, n: 30, failed: 10 },
  ]);
});

test("failures do not hold up a stopping rule", async () => {
  const until = { term: "a", measure: "mean", mcse: 0.05, minimum: 32 };
  const stopped = await staged({ replicates: 200, until }, (_, replicate) =>
    isOk.often(replicate) ? usual(replicate) : null,
  );
  expect((await stopped.status()).counts).toMatchObject([{ done: 32, planned: 32 }]);
});

test("a single fit that is not ok is printed as its status and note", async () => {
  const single = await staged({ replicates: 1, methods: { good: walk, bad: other } }, (method) =>
    method === "good" ? usual(0) : null,
  );
  const text = await single.summary();
  expect(text).toMatch(/^a +2\.000 +0\.100 +5\.0 +1\.804 +2\.196 +failed$/m);
  expect(text).toContain("Method bad failed: not converged (sd_a < 1 still *moves*).");
  expect(await single.summary({ format: "markdown" })).toContain("(sd_a \\< 1 still \\*moves\\*)");
  expect(await single.summary({ format: "latex" })).toContain("bad failed: not converged (sd\\_a");
  expect(readFileSync(await single.report(), "utf8")).toContain("Method bad failed: not converged");
});
