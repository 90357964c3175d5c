import { describe, expect, test } from "vitest";
import { nearTruth, squaredBiases } from "../../src/methods/deconvolution/truth.ts";
import { parseLaw } from "../../src/models/laws/parse.ts";
import { Job } from "../../src/run/job.ts";
import { hasGpu, onEachEngine, useEngine } from "../support/engines.ts";
import { correlation, expectMean, largest, mean, sd } from "../support/statistics.ts";
import { column, run, studyOf, where } from "../support/studies.ts";

const methods = { adaptive: { type: "deconvolution" }, oracle: { type: "deconvolution", select: "oracle" } };

const talk = (effect, more = {}) => ({
  model: { type: "ou", sigma: 0.0135, alpha: 0.039, effect },
  design: { subjects: 240, horizon: 0.3, step: 0.00015 },
  methods,
  ...more,
});

/** The MISE and its Monte Carlo error, selected and oracle, by a float64 program that steps whole paths. */
const REFERENCE = [
  ["gamma(shape = 1.5, scale = 0.25)", [0.05885, 0.00052], [0.05043, 0.00039]],
  [
    "0.4 * gamma(shape = 3, scale = 0.08) + 0.6 * gamma(shape = 30, scale = 0.035)",
    [0.0417, 0.00042],
    [0.03903, 0.00037],
  ],
  ["normal(mean = 0.278, sd = 0.041)", [0.28934, 0.00116], [0.16264, 0.00196]],
  ["gamma(shape = 25, scale = 0.04)", [0.0359, 0.00061], [0.03142, 0.00046]],
  ["0.3 * normal(mean = 0, sd = 0.02) + 0.7 * normal(mean = 1, sd = 0.02)", [2.61515, 0.00144], [0.72099, 0.00868]],
];

onEachEngine((on, name) => {
  test.each(REFERENCE)(
    "the MISE of %s is the reference's, within 4 combined errors",
    async (effect, adaptive, oracle) => {
      const { summary } = await run(on.engine, talk(effect, { replicates: name === "cpu" ? 2000 : 400 }));
      for (const [method, [mise, error]] of Object.entries({ adaptive, oracle })) {
        const [{ value, mcse }] = where(summary, { method, term: "ise", measure: "mean" });
        expect(Math.abs(value - mise)).toBeLessThan(4 * Math.hypot(mcse, error));
      }
    },
  );

  test.each([
    ["uniform(0, 1)", {}],
    ["lognormal(meanlog = -1, sdlog = 0.6)", {}],
    ["gamma(shape = 0.8, rate = 4)", {}],
    ["0.5 * normal(0, 0.1) + uniform(1, 2) / 4 + 0.25 * lognormal(0, 0.2)", {}],
    [
      "normal(1, 0.3)",
      {
        model: { type: "ou", sigma: 0.05, alpha: 0.039, effect: "normal(1, 0.3)" },
        design: { subjects: 25, horizon: 0.6, step: 0.1 },
      },
    ],
  ])("with %s, each pair's mean ISE is under the risk bound, and is its exact risk", async (effect, more) => {
    // Errors near the largest cut-off are very skewed, so their mean needs many replicates to be near normal.
    const study = talk(effect, {
      replicates: 1500,
      methods: { adaptive: methods.adaptive },
      keep: { criterion: 1500 },
      ...more,
    });
    const { criterion } = await run(on.engine, study);
    const law = parseLaw(effect, []);
    for (const { k, l, m, risk_bound } of where(criterion, { replicate: 1 })) {
      const errors = column(where(criterion, { k, l }), "ise");
      expect(mean(errors)).toBeLessThan(risk_bound + (4 * sd(errors)) / Math.sqrt(errors.length));
      // The bound drops ‖f_m‖²/N from the variance, and is otherwise exact.
      expectMean(
        errors,
        risk_bound - (law.squaredNorm() - squaredBiases(nearTruth(law, [0, 1], 1), [m])[0]) / study.design.subjects,
        `pair ${k}, ${l}`,
      );
    }
  });

  test("a replicate that needs more room than it was given runs again, with the same result", async () => {
    const [{ plan }] = studyOf(talk("lognormal(-1, 0.6)")).scenarios;
    const replicates = Array.from({ length: 20 }, (_, i) => ({ scenario: plan, replicate: i + 1 }));
    const job = await Job.start(on.engine, plan);
    const roomy = await job.run(replicates);
    Object.assign(job.runners[0].family.kernels.problem.capacity, { entries: 50, panels: 7 });
    expect(await job.run(replicates)).toEqual(roomy);
    job.release();
  });

  test("replicate 7 is the same among 10 and among 1,000, and after methods and levels are added", async () => {
    const effect = "gamma(shape = 25, scale = 0.04)";
    const seventh = async (more) =>
      where((await run(on.engine, talk(effect, more))).replicates, { replicate: 7, method: "adaptive" }).at(-1).ise;
    const alone = await seventh({ replicates: 10, methods: { adaptive: methods.adaptive } });
    expect(await seventh({ replicates: 1000 })).toBe(alone);
    const others = {
      finer: { type: "deconvolution", delta: 0.05 },
      bolder: { type: "deconvolution", kappa: 0.1 },
      ...methods,
    };
    expect(await seventh({ replicates: 10, methods: others, sweep: { "design.subjects": [50, 240] } })).toBe(alone);
  });

  test("methods with different collections see the same paths", async () => {
    const two = { coarse: { type: "deconvolution", delta: 0.16 }, fine: methods.adaptive };
    const { criterion } = await run(
      on.engine,
      talk("normal(0, 0.2)", { replicates: 1, methods: two, keep: { criterion: 1 } }),
    );
    for (const { k, l, ise } of where(criterion, { method: "coarse" })) {
      expect(where(criterion, { method: "fine", k: 2 * k, l })[0].ise / ise).toBeCloseTo(1, 4);
    }
  });
});

describe("cpu alone", () => {
  const [one, three] = [useEngine("cpu", { threads: 1 }), useEngine("cpu", { threads: 3 })];
  const study = talk("gamma(shape = 25, scale = 0.04)", { replicates: 1000 });

  test("any number of threads gives the same bits", async () => {
    expect(await run(one.engine, study)).toEqual(await run(three.engine, study));
  });

  test("adjacent seeds give unrelated results, at any offset of replicates", async () => {
    const errors = async (seed) =>
      column(where((await run(three.engine, { ...study, seed })).replicates, { method: "oracle" }), "ise");
    const [a, b] = [await errors(41), await errors(42)];
    for (const pair of [
      [a, b],
      [a.slice(1), b.slice(0, -1)],
      [a.slice(0, -1), b.slice(1)],
    ]) {
      expect(Math.abs(correlation(...pair))).toBeLessThan(4 / Math.sqrt(1000));
    }
  });

  test("a collection of 19,996 pairs runs, and both rules choose their minimum", async () => {
    const model = { type: "ou", sigma: 1, alpha: 0.039, effect: "gamma(shape = 25, scale = 0.04)" };
    const large = {
      model,
      design: { subjects: 240, horizon: 300, step: 0.15 },
      methods,
      replicates: 1,
      keep: { criterion: 1 },
    };
    const { criterion, replicates } = await run(three.engine, large);
    const pairs = where(criterion, { method: "adaptive" });
    const best = (name) => pairs.reduce((least, pair) => (pair[name] < least[name] ? pair : least));
    expect(pairs).toHaveLength(19_996);
    expect(column(replicates, "ise")).toEqual([best("criterion").ise, best("ise").ise]);
    expect(best("criterion").ise).toBeLessThan(0.2);
  });

  describe.skipIf(!hasGpu)("beside the gpu engine", () => {
    const gpu = useEngine("gpu");

    test("every pair's ISE agrees to rounding", async () => {
      const kept = { ...study, replicates: 20, keep: { criterion: 20 } };
      const [a, b] = [await run(one.engine, kept), await run(gpu.engine, kept)].map(({ criterion }) =>
        column(criterion, "ise"),
      );
      expect(largest(a.map((ise, i) => Math.abs(ise / b[i] - 1)))).toBeLessThan(2e-3);
    });
  });
});
