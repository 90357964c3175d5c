import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { onEachEngine, useEngine } from "../support/engines.ts";
import { expectMean, largest, largestGap, mean, normalDensity, sd, sequence, sum } from "../support/statistics.ts";
import {
  column,
  hasShared,
  newFolder,
  readRows,
  reference,
  run,
  runInto,
  sharedData,
  studyOf,
  where,
} from "../support/studies.ts";
import { zAfter } from "./direct.ts";
import { simulatePaths, wideFile } from "./paths.ts";

const cpu = useEngine("cpu");

const talk = (effect, more) => ({
  model: { type: "ou", sigma: 0.0135, alpha: 0.039, effect },
  design: { subjects: 240, horizon: 0.3, step: 0.00015 },
  ...more,
});

const DENSITIES = {
  auto: { type: "auto" },
  kernel: { type: "kernel" },
  gaussian: { type: "gaussian" },
  nonnegative: { type: "deconvolution", nonnegative: true },
  estimated: { type: "deconvolution", nonnegative: true, estimate: ["sigma", "alpha"] },
  law: { type: "law", law: "normal(0.5, 0.3)" },
};

const SETTINGS = {
  subjects: 150,
  steps: 20,
  dt: 0.05,
  sigma: 0.1,
  alpha: 0.5,
  effect: (random) => random.uniform() ** 2,
};
const PATHS = simulatePaths(SETTINGS);
const realStudy = (more) => ({
  model: { type: "ou", sigma: 0.1, alpha: 0.5 },
  data: { file: wideFile(PATHS, 0.05) },
  ...more,
});

onEachEngine(
  (on) => {
    test("each of these is a density, and its ISE is its curve's distance from the truth", async () => {
      const design = { subjects: 100, horizon: 0.3, step: 0.01 };
      const more = {
        design,
        methods: DENSITIES,
        replicates: 3,
        keep: { curves: 3 },
        grid: { from: -2, to: 4, points: 3001 },
      };
      const { replicates, curves } = await run(
        on.engine,
        talk("0.5 * gamma(shape = 3, scale = 0.1) + 0.5 * normal(1, 0.1)", more),
      );
      for (const { method, replicate, ise } of replicates) {
        const curve = where(curves, { method, replicate });
        expect(Math.min(...column(curve, "density"))).toBeGreaterThanOrEqual(0);
        expect(0.002 * sum(column(curve, "density")), method).toBeCloseTo(1, 2);
        expect((0.002 * sum(curve.map(({ density, truth }) => (density - truth) ** 2))) / ise, method).toBeCloseTo(
          1,
          1.7,
        );
      }
    });

    test("`gaussian` is the mean of Z, and its variance less the noise", async () => {
      const z = zAfter(PATHS, 20, SETTINGS);
      const [fit] = (await run(on.engine, realStudy({ methods: { gaussian: DENSITIES.gaussian } }))).replicates;
      expect(fit.mean).toBeCloseTo(mean(z), 5);
      expect(fit.sd).toBeCloseTo(Math.sqrt((sd(z) ** 2 * 149) / 150 - (0.01 * 0.05) / Math.tanh(0.05)), 5);
    });

    test.skipIf(!hasShared).each(["neuronal", "ou-synthetic"])(
      "%s: the kernel's bandwidth and density are the reference's",
      async (name) => {
        const { settings, kernel, x } = reference(name);
        const { replicates, curves } = await run(on.engine, {
          model: { type: "ou", sigma: settings.sigma, alpha: settings.alpha },
          data: { file: sharedData(`${name}.csv.gz`), start: 0 },
          methods: { kernel: { type: "kernel", kappa1: 1, kappa2: 1 } },
          grid: { from: x[0], to: x.at(-1), points: x.length },
        });
        expect(replicates[0].h / kernel.selected_h).toBeCloseTo(1, 4);
        expect(largestGap(column(curves, "density"), kernel.density)).toBeLessThan(1e-4 * largest(kernel.density));
      },
    );
  },
  [32],
);

test("over the five reference laws, `auto` has at most half the talk's MISE, and never 1.15 times it", async () => {
  const laws = {
    "gamma(shape = 1.5, scale = 0.25)": 0.05885,
    "0.4 * gamma(shape = 3, scale = 0.08) + 0.6 * gamma(shape = 30, scale = 0.035)": 0.0417,
    "normal(mean = 0.278, sd = 0.041)": 0.28934,
    "gamma(shape = 25, scale = 0.04)": 0.0359,
    "0.3 * normal(mean = 0, sd = 0.02) + 0.7 * normal(mean = 1, sd = 0.02)": 2.61515,
  };
  const { summary } = await run(
    cpu.engine,
    talk(undefined, { replicates: 300, sweep: { "model.effect": Object.keys(laws) } }),
  );
  const ratios = where(summary, { method: "auto", term: "ise", measure: "mean" }).map(
    (row) => row.value / laws[row["model.effect"]],
  );
  expect(ratios).toHaveLength(5);
  expect(Math.exp(mean(ratios.map(Math.log)))).toBeLessThan(0.5);
  expect(largest(ratios)).toBeLessThan(1.15);
});

test.each([
  [1e6, 1],
  [1e-6, 1],
  [1, 1000],
  [1000, 1e-3],
])("`auto` does not depend on units: X times %d and time times %d", async (length, time) => {
  const curveOf = async (x, t) => {
    const data = {
      file: wideFile(
        PATHS.map((path) => path.map((value) => value * x)),
        0.05 * t,
      ),
    };
    return (await run(cpu.engine, { model: { type: "ou" }, data })).curves.map((row) => [
      (row.x * t) / x,
      (row.density * x) / t,
    ]);
  };
  const [plain, changed] = [await curveOf(1, 1), await curveOf(length, time)];
  expect(largestGap(changed.flat(), plain.flat())).toBeLessThan(1e-3);
});

test("a fixed pair is that member of the collection, and `comte` is the family with s = 1", async () => {
  const methods = {
    all: { type: "deconvolution" },
    fixed: { type: "deconvolution", m: Math.sqrt(2 * 0.08) / 0.0135, s: 1 / 0.0135 },
    comte: { type: "comte", delta: 0.1 },
  };
  const { criterion, replicates } = await run(
    cpu.engine,
    talk("normal(0, 0.2)", { methods, replicates: 1, keep: { criterion: 1 } }),
  );
  expect(
    where(replicates, { method: "fixed" })[0].ise / where(criterion, { method: "all", k: 2, l: 1 })[0].ise,
  ).toBeCloseTo(1, 4);
  const expected = [0.1, 0.2, 0.3].map((tau) => ({ s: 1, tau, m: expect.closeTo(Math.sqrt(tau), 12) }));
  expect(where(criterion, { method: "comte" })).toMatchObject(expected);
});

test("making an estimate nonnegative never raises its ISE", async () => {
  const methods = { raw: { type: "deconvolution" }, nonnegative: DENSITIES.nonnegative };
  const { replicates } = await run(cpu.engine, talk("gamma(shape = 1.5, scale = 0.25)", { methods }));
  const [raw, projected] = Object.keys(methods).map((method) => column(where(replicates, { method }), "ise"));
  expect(projected.filter((ise, i) => ise > raw[i])).toEqual([]);
});

test("bootstrap bands of a normal law have the width that the delta method gives", async () => {
  const z = zAfter(PATHS, 20, SETTINGS);
  const grid = { from: mean(z), to: mean(z) + 1, points: 2 };
  const { curves, replicates } = await run(
    cpu.engine,
    realStudy({ methods: { gaussian: DENSITIES.gaussian }, grid, bands: { resamples: 4000, level: 0.9 } }),
  );
  const [{ density, lower, upper }] = curves;
  // At its mean, the density changes only with the variance.
  const error = (density / (2 * replicates[0].sd ** 2)) * (sd(z.map((each) => (each - mean(z)) ** 2)) / Math.sqrt(150));
  expect(density).toBeCloseTo(normalDensity(0, 0, replicates[0].sd), 4);
  expect((upper - lower) / (2 * 1.645 * error)).toBeCloseTo(1, 0.7);
  expect(lower < density && density < upper).toBe(true);
});

describe("an estimate as the effect of another study", () => {
  const out = newFolder();
  const effect = (method) => ({ file: join(out, "curves.arrow"), method });
  const first = () =>
    runInto(out, cpu.engine, realStudy({ methods: { auto: DENSITIES.auto, raw: { type: "deconvolution" } } }));

  test("gives effects with the estimate's mean and sd", async () => {
    await first();
    const [source] = readRows(join(out, "replicates.arrow"));
    const study = talk(effect("auto"), {
      design: { subjects: 2000, horizon: 0.3, step: 0.1 },
      methods: { gaussian: DENSITIES.gaussian },
    });
    const { replicates } = await run(cpu.engine, study);
    expectMean(column(replicates, "mean"), source.mean);
    expectMean(column(replicates, "sd"), source.sd);
  });

  test("is refused where it is negative or absent", async () => {
    await first();
    expect(() => studyOf(talk(effect("raw")))).toThrow(/negative in places. Estimate it with nonnegative: true/);
    expect(() => studyOf(talk(effect("atuo")))).toThrow(/Did you mean "auto"/);
  });
});

test("a normal law that the noise explains away is a failure with its reason", async () => {
  const { replicates } = await run(
    cpu.engine,
    talk("normal(0, 1e-4)", { methods: { gaussian: DENSITIES.gaussian }, replicates: 400 }),
  );
  // χ² with 239 degrees of freedom is under 240 with this probability.
  expectMean(
    sequence(400, (i) => Number(replicates[i].status === "no spread beyond the noise")),
    0.5303,
  );
});

test("the ISE of `auto` is right where narrow modes lie far apart", async () => {
  const model = { type: "ou", sigma: 0.001, alpha: 1, effect: "0.9 * normal(0, 0.005) + 0.1 * normal(10, 0.005)" };
  const more = { model, replicates: 1, keep: { curves: 1 }, grid: { from: -5, to: 15, points: 20_001 } };
  const { replicates, curves } = await run(cpu.engine, talk(undefined, more));
  expect((0.001 * sum(curves.map(({ density, truth }) => (density - truth) ** 2))) / replicates[0].ise).toBeCloseTo(
    1,
    2,
  );
});

test("`auto` on so many subjects that it bins them keeps the parametric rate, and the law's moments", async () => {
  const { replicates } = await run(cpu.engine, {
    replicates: 40,
    model: { type: "ou", sigma: 0.1, alpha: 0.5, effect: "0.4 * normal(0, 0.2) + 0.6 * normal(1, 0.3)" },
    design: { subjects: 500, horizon: 1, step: 0.5 },
    sweep: { "design.subjects": [500, 20_000] },
    methods: { auto: { type: "auto" } },
  });
  const [few, many] = [500, 20_000].map((subjects) => where(replicates, { "design.subjects": subjects }));
  // The rate 1 / n gives 40, and each mean is known to about 12%.
  expect(mean(column(few, "ise")) / mean(column(many, "ise"))).toBeGreaterThan(20);
  expectMean(column(many, "mean"), 0.6);
  expectMean(column(many, "sd"), Math.sqrt(0.4 * 0.04 + 0.6 * 0.09 + 0.24));
});
