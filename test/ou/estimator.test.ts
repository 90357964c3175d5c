import { expect, test } from "vitest";
import { onEachEngine } from "../support/engines.ts";
import { largest, largestGap, simpson } from "../support/statistics.ts";
import { column, run, studyOf, writeFile } from "../support/studies.ts";
import { transform, zAfter } from "./direct.ts";
import { simulatePaths, wideFile } from "./paths.ts";

const studyFor = (paths, { dt, sigma, alpha }, method = {}, effect = undefined) => ({
  model: { type: "ou", sigma, alpha, effect },
  data: { file: wideFile(paths, dt) },
  methods: { adaptive: { type: "deconvolution", ...method } },
});

/** The transform of a row of criterion.arrow, from the paths. */
function transformOf(paths, settings, { tau }) {
  const { dt, sigma, alpha } = settings;
  const steps = Math.ceil(tau / dt - 1e-9);
  const variance = ((sigma ** 2 / (steps * dt)) * (dt / alpha / 2)) / Math.tanh(dt / alpha / 2);
  const z = zAfter(paths, steps, settings);
  return (u) => transform(z, variance, u);
}

const squaredGap = (a, b) => (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2;
const parseval = (f, from, to) => simpson(f, from, to, 1000) / Math.PI;

const SMALL = { subjects: 30, steps: 40, dt: 0.025, sigma: 0.1, alpha: 0.5 };

onEachEngine((on) => {
  test.each([
    [
      "two narrow modes and an outlier",
      { ...SMALL, effect: (random, j) => (j === 0 ? 6 : (j % 2) + 0.01 * random.normal()) },
    ],
    ["steps longer than alpha", { ...SMALL, alpha: 0.008, effect: (random) => random.normal() }],
    ["effects far from 0", { ...SMALL, effect: (random) => 5000 + 0.2 * random.normal() }],
    [
      "a start of its own for each subject",
      { ...SMALL, effect: (random) => random.uniform(), start: (random) => 3 * random.normal() },
    ],
  ])("with %s, norms and Gamma follow their definitions", async (_, settings) => {
    const paths = simulatePaths(settings);
    const { criterion } = await run(on.engine, studyFor(paths, settings, { delta: 0.3, kappa: 0.02 }));
    const g = criterion.map((pair) => transformOf(paths, settings, pair));
    const norms = criterion.map(({ m }, p) => parseval((u) => squaredGap(g[p](u), [0, 0]), 0, m));
    const distances = new Map();
    const distance = (rival, meet) => {
      const [low, high] = [criterion[meet].m, criterion[rival].m];
      const direct = () =>
        parseval((u) => squaredGap(g[rival](u), g[meet](u)), 0, low) +
        parseval((u) => squaredGap(g[rival](u), [0, 0]), low, high);
      return distances.set(`${rival} ${meet}`, distances.get(`${rival} ${meet}`) ?? direct()).get(`${rival} ${meet}`);
    };
    const meetOf = (a, b) => criterion.findIndex(({ k, l }) => k === Math.min(a.k, b.k) && l === Math.max(a.l, b.l));
    const gamma = criterion.map((pair) =>
      Math.max(0, ...criterion.map((rival, r) => distance(r, meetOf(pair, rival)) - rival.penalty)),
    );

    expect(largest(gamma)).toBeGreaterThan(0);
    expect(largest(norms.map((norm, p) => Math.abs(criterion[p].squared_norm / norm - 1)))).toBeLessThan(1e-4);
    expect(largestGap(column(criterion, "Gamma"), gamma)).toBeLessThan(1e-4 * largest(norms));
  });

  test("the ISE of every pair is its distance from the true density over the whole line", async () => {
    const settings = { ...SMALL, effect: (random) => random.uniform() };
    const paths = simulatePaths(settings);
    const { criterion } = await run(on.engine, studyFor(paths, settings, {}, "uniform(min = 0, max = 1)"));
    const truth = (u) => (u === 0 ? [1, 0] : [Math.sin(u) / u, (1 - Math.cos(u)) / u]);
    const expected = criterion.map((pair) => {
      const g = transformOf(paths, settings, pair);
      return 1 + parseval((u) => squaredGap(g(u), truth(u)) - squaredGap(truth(u), [0, 0]), 0, pair.m);
    });
    expect(largest(expected.map((ise, p) => Math.abs(criterion[p].ise / ise - 1)))).toBeLessThan(1e-4);
  });

  test("a collection of one pair selects it", async () => {
    const paths = simulatePaths({ ...SMALL, effect: (random) => random.uniform() });
    const { criterion, replicates } = await run(on.engine, studyFor(paths, SMALL, { delta: 3 }));
    expect(criterion).toMatchObject([{ k: 1, l: 0, Gamma: 0 }]);
    expect(replicates).toMatchObject([{ status: "ok", s: 20, tau: 0.75 }]);
  });

  test("a long file, in any order of rows, gives the same bits as a wide one", async () => {
    const paths = simulatePaths({ ...SMALL, effect: (random) => random.uniform(), start: (random) => random.normal() });
    const wide = studyFor(paths, SMALL);
    const rows = paths.flatMap((path, j) => path.map((x, i) => `${x},${j + 1},${i * SMALL.dt}`)).sort();
    const data = {
      file: writeFile("long.csv", ["x,who,t", ...rows].join("\n")),
      subject: "who",
      time: "t",
      response: "x",
    };
    expect(await run(on.engine, { ...wide, data })).toEqual(await run(on.engine, wide));
  });
});

test("an empty collection is an error that says what to change", () => {
  const study = {
    model: { type: "ou", sigma: 0.0135, alpha: 0.039, effect: "normal(0, 1)" },
    methods: { a: { type: "deconvolution" } },
  };
  expect(() => studyOf({ ...study, design: { subjects: 20, horizon: 0.3, step: 0.00015 } })).toThrow(
    /empty.*Lower delta from 0.08 to under 0.0729, or use at least 21 subjects, not 20/,
  );
});
