import { describe, expect, test } from "vitest";
import { onEachEngine, useEngine } from "../support/engines.ts";
import { expectMean, largest, largestGap, mean, sequence, simpson, sum } from "../support/statistics.ts";
import { column, hasShared, run, sharedData, studyOf, where } from "../support/studies.ts";
import { longData, simulateAt, simulatePaths, wideFile } from "./paths.ts";

const cpu = useEngine("cpu");
const gaussian = { type: "gaussian" };
const MODEL = { type: "ou", sigma: 0.1, alpha: 0.5, effect: "gamma(shape = 8, scale = 0.1)" };
const DESIGN = { subjects: 100, horizon: 2, step: 0.02 };

onEachEngine((on) => {
  test.each([0, "normal(0.3, 0.2)"])(
    "from the start %s, sigma and alpha are estimated without bias, on the paths that other methods see",
    async (start) => {
      const methods = {
        known: gaussian,
        stepped: { ...gaussian, estimate: ["sigma"] },
        both: { ...gaussian, estimate: ["sigma", "alpha"] },
      };
      const { replicates } = await run(on.engine, {
        model: MODEL,
        design: { ...DESIGN, start },
        methods,
        replicates: 200,
      });
      const of = (method, term) => column(where(replicates, { method }), term);
      expect(largestGap(of("stepped", "mean"), of("known", "mean"))).toBeLessThan(1e-5);
      expectMean(of("stepped", "sigma"), 0.1);
      expectMean(of("both", "sigma"), 0.1);
      expectMean(of("both", "alpha"), 0.5);
    },
  );

  test("deconvolution with an estimated sigma is the estimator that knows that value", async () => {
    const pair = (s, more) => ({ type: "deconvolution", m: s, s, ...more });
    const study = { model: MODEL, design: { subjects: 40, horizon: 2, step: 0.5 }, replicates: 1, keep: { curves: 1 } };
    const estimated = await run(on.engine, { ...study, methods: { a: pair(10, { estimate: ["sigma"] }) } });
    const [{ m, sigma, ise }] = estimated.replicates;
    expect(m * sigma).toBeCloseTo(1, 6);
    // The two differ only in the gain, exp(u²v/2), whose v is that of each one's sigma.
    const known = await run(on.engine, { ...study, methods: { a: pair(m) } });
    const difference = Math.abs(0.01 - sigma ** 2) * m * m;
    expect(Math.abs(ise / known.replicates[0].ise - 1)).toBeLessThan(2 * difference);
    expect(largestGap(column(estimated.curves, "density"), column(known.curves, "density"))).toBeLessThan(
      difference / 2,
    );
  });

  test("the step error of a drift formula falls as the square of the step", async () => {
    const biasAt = async (step) => {
      const model = { type: "ou", sigma: 1e-4, drift: "-x^3 - sin(2 * x)", effect: "normal(2, 0.001)" };
      const design = { subjects: 100, horizon: 1, step, substeps: 32 };
      return (
        (await run(on.engine, { model, design, methods: { gaussian }, replicates: 20 })).summary.find(
          ({ term }) => term === "mean",
        ).value - 2
      );
    };
    expect((await biasAt(0.25)) / (await biasAt(0.125))).toBeCloseTo(4, 0);
  });
});

test("Heun's scheme converges to the exact linear path as the square of its substep", async () => {
  // With little noise, X(t) = φα(1 − exp(−t/α)), and Z from a single step is X(T)(1/T + 1/2α).
  const errorWith = async (substeps) => {
    const model = { type: "ou", sigma: 1e-7, drift: "-x / 0.5", effect: "normal(1, 1e-6)" };
    const { replicates } = await run(cpu.engine, {
      model,
      design: { subjects: 10, horizon: 1, step: 1, substeps },
      methods: { gaussian },
      replicates: 1,
    });
    return replicates[0].mean - (1 - Math.exp(-2));
  };
  const [coarse, fine] = [await errorWith(16), await errorWith(32)];
  expect(coarse / fine).toBeCloseTo(4, 0);
  expect(Math.abs(fine)).toBeLessThan((2.1 * (1 / 16) ** 2) / 12);
});

test("a linear drift written as a formula gives the linear model's law of estimates, simulated or real", async () => {
  const { alpha: _, ...rest } = MODEL;
  const methods = { gaussian: { ...gaussian, estimate: ["sigma"] } };
  const { replicates } = await run(cpu.engine, {
    model: { ...rest, drift: "-2 * x" },
    design: { ...DESIGN, step: 0.002 },
    methods,
    replicates: 100,
  });
  expectMean(column(replicates, "mean"), 0.8);
  expectMean(column(replicates, "sigma"), 0.1);

  const data = {
    file: wideFile(
      simulatePaths({
        subjects: 30,
        steps: 200,
        dt: 0.005,
        sigma: 0.1,
        alpha: 0.5,
        effect: (random) => random.uniform(),
      }),
      0.005,
    ),
  };
  const fitOf = async (model) =>
    (await run(cpu.engine, { model: { type: "ou", ...model }, data, methods })).replicates[0];
  const [exact, formula] = [await fitOf({ alpha: 0.5 }), await fitOf({ drift: "-2 * x" })];
  for (const term of ["mean", "sd", "sigma"]) expect(formula[term]).toBeCloseTo(exact[term], 4);
});

describe("irregular and ragged times", () => {
  const truth = { subjects: 400, sigma: 0.3, alpha: 0.5, effect: (random) => 1 + 0.3 * random.normal() };
  const timesOf = (random) =>
    sequence(5 + Math.floor(40 * random.uniform())).reduce(
      (times) => times.concat(times.at(-1) + 0.01 + 0.1 * random.uniform()),
      [0],
    );

  test.each([
    ["at 0", () => 0],
    ["at each subject's own level", (random, phi) => 0.5 * phi + 0.15 * random.normal()],
  ])("with starts %s, the constants and the normal law are recovered", async (_, start) => {
    const data = longData(simulateAt(timesOf, { ...truth, subjects: 4000, start }));
    const [fit] = (await run(cpu.engine, { model: { type: "ou" }, data, methods: { gaussian } })).replicates;
    // 100,000 steps over 6,000 units of time: σ has a relative error of 1/√(2n), and α of √(2α/time).
    expect(Math.abs(fit.sigma / 0.3 - 1)).toBeLessThan(4 * 0.0023);
    expect(Math.abs(fit.alpha / 0.5 - 1)).toBeLessThan(4 * 0.013);
    expect(Math.abs(fit.mean - 1)).toBeLessThan(4 * 0.014);
    expect(Math.abs(fit.sd - 0.3)).toBeLessThan(4 * 0.008);
  });

  onEachEngine((on) => {
    test("deconvolution divides by the subjects' mean noise transform", async () => {
      const paths = simulateAt(timesOf, { ...truth, subjects: 40 });
      const stats = paths.map(({ times, values }) => {
        const end = times.findIndex((time, i) => time >= 1 || i === times.length - 1);
        const steps = sequence(end, (i) => {
          const a = Math.exp(-2 * (times[i + 1] - times[i]));
          return {
            y: (values[i + 1] - a * values[i]) / (0.5 * (1 - a)),
            weight: (0.25 * (1 - a) ** 2) / (0.09 * 0.25 * (1 - a * a)),
          };
        });
        const total = sum(column(steps, "weight"));
        return { z: sum(steps.map(({ y, weight }) => y * weight)) / total, v: 1 / total };
      });
      const study = {
        model: { type: "ou", sigma: 0.3, alpha: 0.5 },
        data: longData(paths),
        methods: { a: { type: "deconvolution", m: 5, s: 5 } },
        grid: { points: 9 },
      };
      const { curves } = await run(on.engine, study);
      const integrand = (x) => (u) =>
        mean(stats.map(({ z }) => Math.cos(u * (z - x)))) / mean(stats.map(({ v }) => Math.exp(-0.5 * u * u * v)));
      const expected = curves.map(({ x }) => simpson(integrand(x), 0, 5, 400) / Math.PI);
      expect(largestGap(column(curves, "density"), expected)).toBeLessThan(1e-4 * largest(expected));
    });
  });
});

test("white noise draws no remark", () => {
  const paths = simulatePaths({
    subjects: 50,
    steps: 1000,
    dt: 0.002,
    sigma: 0.1,
    alpha: 0.5,
    effect: (random) => random.uniform(),
  });
  expect(studyOf({ model: { type: "ou" }, data: { file: wideFile(paths, 0.002) } }).scenarios[0].plan.notes).toEqual(
    [],
  );
});

describe.skipIf(!hasShared)("the neuronal data", () => {
  const data = { file: sharedData("neuronal.csv.gz") };
  const expectNear = (value, figure) => expect(Math.abs(value / figure - 1)).toBeLessThan(0.02);

  test("the normal law and the constants are mixedsde's", async () => {
    const methods = { known: gaussian, unknown: { ...gaussian, estimate: ["alpha"] } };
    const [known, unknown] = (await run(cpu.engine, { model: { type: "ou", alpha: 0.039 }, data, methods })).replicates;
    const figures = [
      [known.sigma, 0.01366],
      [known.mean, 0.2698],
      [known.sd, 0.0386],
      [1 / unknown.alpha, 37.22],
      [unknown.mean, 0.3761],
      [unknown.sd, 0.0591],
    ];
    for (const [value, figure] of figures) expectNear(value, figure);
  });

  test("with nothing else given, the density has one mode near that law's, and the noise is said not to be white", async () => {
    const study = { model: { type: "ou" }, data };
    const { curves } = await run(cpu.engine, study);
    const densities = column(curves, "density");
    const top = densities.indexOf(largest(densities));
    // Away from its peak it may rise again only by a ripple.
    for (const side of [densities.slice(top), densities.slice(0, top + 1).reverse()]) {
      expect(largest(side.map((density, i) => density - Math.min(...side.slice(0, i + 1))))).toBeLessThan(
        0.05 * densities[top],
      );
    }
    expect(Math.abs(curves[top].x - 0.3761)).toBeLessThan(0.03);
    expect(studyOf(study).scenarios[0].plan.notes).toContainEqual(
      expect.stringMatching(/contradict the model's white noise: sigma is 0.0136 at lag 1/),
    );
  });
});

test("alpha is estimated on a schedule whose gaps grow past it", async () => {
  const paths = simulateAt(() => [0, 0.25, 0.5, 1, 2, 4, 8, 12, 24], {
    subjects: 2000,
    sigma: 0.1,
    alpha: 1,
    effect: (random) => 1 + 0.3 * random.normal(),
  });
  const [fit] = (await run(cpu.engine, { model: { type: "ou" }, data: longData(paths), methods: { gaussian } }))
    .replicates;
  // The rise to each level has a relative error of about 0.15 for one subject, and σ rests on 14,000 residuals.
  expect(Math.abs(fit.alpha - 1)).toBeLessThan((4 * 0.15) / Math.sqrt(2000));
  expect(Math.abs(fit.sigma / 0.1 - 1)).toBeLessThan(4 / Math.sqrt(28_000));
});

test("sigma is estimated where X is huge beside one step's noise", async () => {
  const study = {
    model: MODEL,
    design: { ...DESIGN, step: 0.001, start: 1e5 },
    methods: { a: { ...gaussian, estimate: ["sigma"] } },
    replicates: 20,
  };
  expectMean(column((await run(cpu.engine, study)).replicates, "sigma"), 0.1);
});

test.each([
  ["-80 * x", "path unstable or overflowing", null],
  ["x^3", "path unstable or overflowing", null],
  ["x", "ok", expect.toSatisfy((error) => error > 1000)],
])("the drift %s at a coarse step is not passed off as exact", async (drift, status, step_error) => {
  const study = {
    model: { type: "ou", sigma: 0.1, drift, effect: "normal(1, 0.3)" },
    design: { subjects: 50, horizon: 20, step: 0.1 },
    replicates: 1,
  };
  expect((await run(cpu.engine, { ...study, methods: { gaussian } })).replicates).toMatchObject([
    { status, step_error },
  ]);
});
