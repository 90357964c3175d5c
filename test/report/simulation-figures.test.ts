import { beforeAll, expect, test } from "vitest";
import { open } from "../../src/index.ts";
import { lookOf, MOST_SERIES } from "../../src/report/drawing/looks.ts";
import { rateOf } from "../../src/report/rate.ts";
import { useEngine } from "../support/engines.ts";
import { DENSITIES, LINES } from "../support/examples.ts";
import { mean, sd, sequence } from "../support/statistics.ts";
import { column, newFolder, runInto, tablesIn, where } from "../support/studies.ts";
import { dataOf, legendOf, scaleOf, svgOf, textsIn } from "./figure-files.ts";

const cpu = useEngine("cpu");
const [sweep, tested] = [newFolder(), newFolder()];
const SIZES = [60, 150, 900];
const { walk } = LINES.methods;

beforeAll(async () => {
  await runInto(sweep, cpu.engine, {
    ...{ ...DENSITIES, replicates: 10, keep: {} },
    sweep: { "design.subjects": SIZES, "model.sigma": [0.02, 0.005] },
  });
  await runInto(tested, cpu.engine, {
    ...{ ...LINES, replicates: 24, methods: { walk, brief: { ...walk, chains: 1 } } },
    tests: { size: { type: "wald", term: "a", value: 2, level: 0.1 }, gain: { type: "wald", term: "a", value: 1.5 } },
  });
  for (const folder of [sweep, tested]) await (await open(folder)).report();
});

test("the slope of an exact power law is its exponent", () => {
  const points = [30, 100, 2000].map((x) => ({ x, value: 7 * x ** -0.8, mcse: 0 }));
  expect(rateOf(points)).toEqual({ slope: expect.closeTo(-0.8, 12), mcse: 0 });
  expect(rateOf(points.slice(0, 1))).toBeUndefined();
  expect(rateOf([...points, { x: 5, value: 0, mcse: 0 }])).toBeUndefined();
});

test("the slope's error is its spread when each value moves by its own error", () => {
  const points = [30, 100, 400, 2000].map((x, i) => ({ x, value: 1 / x, mcse: (0.001 * (i + 1)) / x }));
  // Every pattern of signs, so the values are uncorrelated and have just those sds.
  const slopes = sequence(16, (signs) => {
    const moved = points.map((point, i) => ({
      ...point,
      value: point.value + (signs & (1 << i) ? 1 : -1) * point.mcse,
    }));
    return rateOf(moved).slope;
  });
  expect((sd(slopes) * Math.sqrt(15 / 16)) / rateOf(points).mcse).toBeCloseTo(1, 4);
});

test("MISE against N has log axes, and the slope of the replicates' own means", () => {
  const { replicates } = tablesIn(sweep);
  const svg = svgOf(sweep, "mise-by-subjects");
  expect([scaleOf(svg, "x"), scaleOf(svg, "y")]).toEqual(["log", "log"]);
  for (const line of [
    { method: "adaptive", "model.sigma": 0.02 },
    { method: "oracle", "model.sigma": 0.005 },
  ]) {
    const logs = SIZES.map((n) =>
      [n, mean(column(where(replicates, { ...line, "design.subjects": n }), "ise"))].map(Math.log),
    );
    const average = (f) => mean(logs.map(f));
    const [x, y] = [average(([x]) => x), average(([, y]) => y)];
    const slope = (average(([x, y]) => x * y) - x * y) / (average(([x]) => x * x) - x * x);
    expect(where(dataOf(sweep, "mise-by-subjects"), line)).toMatchObject(
      SIZES.map(() => ({ slope: expect.closeTo(slope, 9) })),
    );
    expect(textsIn(svg)).toContain(slope.toFixed(2).replace("-", "−"));
  }
});

test("a nested loop steps through every scenario in the order that its staircases give", () => {
  const svg = svgOf(sweep, "mise-nested-loop");
  expect(textsIn(svg)).toEqual(expect.arrayContaining(["subjects: 60, 150, 900", "sigma: 0.005, 0.02"]));
  const summary = where(tablesIn(sweep).summary, { term: "ise", measure: "mean", method: "adaptive" });
  const values = SIZES.flatMap((n) =>
    [0.005, 0.02].map((sigma) => where(summary, { "design.subjects": n, "model.sigma": sigma })[0].value),
  );
  const [steps, , sizes, sigmas] = [...svg.querySelectorAll('[aria-label="line"] path')].map((path) =>
    Array.from(path.getAttribute("d").matchAll(/,([\d.]+)/g), ([, y]) => -y).filter((_, i) => i % 2 === 0),
  );
  const ranks = (numbers) => numbers.map((number) => new Set(numbers.filter((other) => other < number)).size);
  expect([steps, sizes, sigmas].map(ranks)).toEqual([ranks(values), [0, 0, 1, 1, 2, 2], [0, 1, 0, 1, 0, 1]]);
});

test("each cell of a heat map has its value, and the colour that the legend gives that value", () => {
  const svg = svgOf(sweep, "mise-heat-map");
  const fills = (element) => [...element.querySelectorAll('[aria-label="rect"]')];
  const swatches = fills(svg.querySelector('[aria-label="legend"]')).map((group) => group.getAttribute("fill"));
  const bounds = legendOf(svg)
    .slice(2)
    .map((label) => Number(label.match(/[\d.]+/)[0]));
  const cells = fills(svg)
    .slice(swatches.length)
    .flatMap((group) => [...group.children].map((cell) => cell.getAttribute("fill")));
  const values = column(dataOf(sweep, "mise-heat-map"), "value");
  const means = column(where(tablesIn(sweep).summary, { term: "ise", measure: "mean" }), "value");
  expect(values.toSorted()).toEqual(means.toSorted());
  expect(cells).toEqual(values.map((value) => swatches[bounds.filter((bound) => value >= bound).length]));
  expect(textsIn(svg, '[aria-label="text"]').map(Number)).toEqual(values.map((value) => Number(value.toPrecision(2))));
});

test("tests by method have a legend of the tests, their levels and the target power", () => {
  const legend = legendOf(svgOf(tested, "tests-by-method"));
  expect(legend).toEqual(["size", "gain", "level 0.1", "level 0.05", "target power 0.8"]);
});

test("a zip plot's intervals are the estimates ± 1.96 standard errors, on the log scale for an sd", () => {
  const { replicates } = tablesIn(tested);
  for (const term of ["a", "sd_a"]) {
    const [{ replicate, lower, upper }] = where(dataOf(tested, "zip"), { method: "walk", term });
    const [{ [term]: value, [`se_${term}`]: error }] = where(replicates, { method: "walk", replicate });
    const ends = [-1.959964, 1.959964].map((z) =>
      term === "a" ? value + z * error : value * Math.exp((z * error) / value),
    );
    expect([lower, upper]).toEqual(ends.map((end) => expect.closeTo(end, 5)));
  }
});

test("no two series have the same mark in grey, nor the first seven the same dash", () => {
  const looks = sequence(MOST_SERIES, lookOf);
  expect(new Set(looks.map(({ symbol, isHollow }) => `${symbol} ${isHollow}`)).size).toBe(MOST_SERIES);
  expect(new Set(column(looks.slice(0, 7), "dash")).size).toBe(7);
  const lines = [...svgOf(sweep, "mise-by-subjects").querySelectorAll('[aria-label="line"]')].slice(0, 2);
  expect(lines.map((line) => line.getAttribute("stroke-dasharray") || undefined)).toEqual(
    column(looks.slice(0, 2), "dash"),
  );
});
