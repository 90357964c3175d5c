import { describe, expect, test } from "vitest";
import { hasGpu, onEachEngine, useEngine } from "../support/engines.ts";
import { correlation, expectMean, generator, largestGap, mean, sd, sequence } from "../support/statistics.ts";
import { column, run, where, writeRows } from "../support/studies.ts";

const LINE = {
  type: "nlme",
  predict: "a + b * t",
  parameters: { a: { value: 5, sd: 2 }, b: { value: 1, sd: 0.5 } },
  error: { additive: 1 },
};
const design = { subjects: 30, columns: { t: [0, 1, 2, 3] } };
const QUICK = { type: "saem", iterations: [60, 20], chains: 2, inference: false };

const cpu = useEngine("cpu");

onEachEngine((on) => {
  test("replicate 7 is the same among 10 and among 1,000, and after methods and levels are added", async () => {
    const rwm = { ...QUICK, sampler: "rwm", iterations: [10, 5] };
    const seventh = async (more) => {
      const { replicates } = await run(on.engine, { model: LINE, design, methods: { rwm }, replicates: 10, ...more });
      const { a, b, sd_a, sd_b, sigma_additive } = where(replicates, { replicate: 7, method: "rwm" }).at(-1);
      return [a, b, sd_a, sd_b, sigma_additive];
    };
    const alone = await seventh({});
    expect(await seventh({ replicates: 1000 })).toEqual(alone);
    expect(
      await seventh({ methods: { first: { ...rwm, chains: 3 }, rwm }, sweep: { "design.subjects": [10, 30] } }),
    ).toEqual(alone);
  });

  test("groups, drawn covariates and correlations are simulated as written", async () => {
    const parameters = {
      a: { value: 5, sd: 2, covariates: { weight: 0.1, group: { treated: 3 }, smoker: -2 } },
      b: { value: 1, sd: 0.5 },
    };
    const groups = {
      control: { subjects: 100, columns: { t: [0, 1, 2] } },
      treated: { subjects: 150, columns: { t: [0, 2, 4, 6] } },
    };
    const study = {
      model: { ...LINE, parameters, correlations: { "b~a": 0.5 } },
      design: { columns: { weight: "normal(70, 10)", smoker: "bernoulli(0.3)" }, groups },
      methods: { saem: { ...QUICK, chains: 1, start: { a: 0, cor_b_a: 0 } } },
      replicates: 40,
    };
    const biases = where((await run(on.engine, study)).summary, { measure: "bias" });
    expect(biases).toHaveLength(9);
    for (const { term, value, mcse } of biases) expect(Math.abs(value), term).toBeLessThan(4 * mcse);
  });
});

describe("cpu alone", () => {
  // With eight threads, two of them share the searches.
  const [one, eight] = [1, 8].map((threads) => useEngine("cpu", { threads }));
  const study = { model: LINE, design, methods: { saem: { ...QUICK, inference: true, draws: 32 } }, replicates: 200 };

  test("any number of threads, and any order of writing the model, give the same bits", async () => {
    const reordered = { ...LINE, predict: "(a)+b*t", parameters: { b: LINE.parameters.b, a: LINE.parameters.a } };
    const [first, second] = [await run(one.engine, study), await run(eight.engine, { ...study, model: reordered })];
    for (const term of ["a", "b", "sd_b", "loglik"])
      expect(column(second.replicates, term)).toEqual(column(first.replicates, term));
  });

  test("adjacent seeds give unrelated results", async () => {
    const estimates = async (seed) => column((await run(cpu.engine, { ...study, seed })).replicates, "a");
    expect(Math.abs(correlation(await estimates(1), await estimates(2)))).toBeLessThan(4 / Math.sqrt(200));
  });

  test("a method may fit another model to the same data, and a term that the truth lacks is 0 there", async () => {
    const parameters = { ...LINE.parameters, a: { value: 5, sd: 2, covariates: { weight: 0 } } };
    const methods = { right: QUICK, wider: { ...QUICK, model: { parameters } } };
    const wide = { ...design, columns: { ...design.columns, weight: "uniform(-1, 1)" } };
    const { replicates, summary } = await run(cpu.engine, { ...study, design: wide, methods });
    const [right, wider] = ["right", "wider"].map((method) => where(replicates, { method }));
    expect(correlation(column(right, "b"), column(wider, "b"))).toBeGreaterThan(0.999);
    expect(right[0].beta_a_weight).toBeNull();
    expect(where(summary, { term: "beta_a_weight", measure: "bias" })[0].value).toBeCloseTo(
      mean(column(wider, "beta_a_weight")),
      12,
    );
  });

  test("a fit of 100,000 subjects finds the truth, with the standard errors of theory", async () => {
    const large = { ...design, subjects: 100_000 };
    const { replicates } = await run(cpu.engine, {
      ...study,
      design: large,
      replicates: 1,
      methods: { saem: { type: "saem", iterations: [40, 20], draws: 16, start: { a: 0, sd_b: 2 } } },
    });
    const [fit] = replicates;
    for (const [term, truth] of Object.entries({ a: 5, b: 1, sd_a: 2, sd_b: 0.5, sigma_additive: 1 })) {
      expect(Math.abs(fit[term] - truth), term).toBeLessThan(4 * fit[`se_${term}`]);
    }
    // A subject's least-squares slope has the variance sd_b² + σ²/5.
    expect(fit.se_b / Math.sqrt(0.45 / 100_000)).toBeCloseTo(1, 1);
  });

  test("a simulation that leaves the formula's domain is a failed row with its reason", async () => {
    const model = { ...LINE, predict: "sqrt(a) + b * t" };
    const { replicates, summary } = await run(cpu.engine, { ...study, model });
    const failed = replicates.filter(({ status }) => status !== "ok");
    // Each of 30 subjects has a negative a with probability Φ(−2.5).
    expectMean(
      replicates.map(({ status }) => Number(status !== "ok")),
      1 - (1 - 0.00621) ** 30,
    );
    expect(failed[0]).toMatchObject({
      status: "prediction undefined in simulation",
      a: null,
      note: expect.stringMatching(/^subject \d+, row 1/),
    });
    expect(where(summary, { term: "a", measure: "mean" })[0].n).toBe(200 - failed.length);
  });

  describe.skipIf(!hasGpu)("beside the gpu engine", () => {
    const gpu = useEngine("gpu");

    test("both engines simulate the same data", async () => {
      const exact = {
        ...study,
        replicates: 8,
        methods: { saem: { type: "saem", iterations: [0, 0], chains: 1, draws: 16 } },
      };
      const [a, b] = [await run(cpu.engine, exact), await run(gpu.engine, exact)].map(({ replicates }) =>
        column(replicates, "loglik_laplace"),
      );
      expect(largestGap(a, b)).toBeLessThan(0.01);
    });
  });
});

describe("resampling real data", () => {
  const random = generator(9);
  const levels = sequence(40, () => 10 + 3 * random.normal());
  const rows = levels.flatMap((level, id) => sequence(3, () => ({ id: `s${id}`, y: level + random.normal() })));
  const model = { type: "nlme", predict: "a", parameters: { a: { value: 7, sd: 2 } }, error: { additive: 1 } };
  const studyWith = (resample, more) => ({
    model,
    data: { file: writeRows(rows), subject: "id", response: "y", resample },
    replicates: 400,
    ...more,
  });
  const meanOf = (id) => mean(column(where(rows, { id }), "y"));

  test("a bootstrap fits subjects drawn with replacement", async () => {
    const methods = { saem: { ...QUICK, inference: true, draws: 16 } };
    const { replicates, subjects } = await run(cpu.engine, studyWith("bootstrap", { methods, keep: { subjects: 1 } }));
    const means = levels.map((_, id) => meanOf(`s${id}`));
    // In a balanced design the estimate is the mean of the drawn subjects' means.
    expect(replicates[0].a).toBeCloseTo(mean(column(subjects, "subject").map(meanOf)), 2);
    expectMean(column(replicates, "a"), mean(means));
    expectMean(
      column(replicates, "a").map((a) => (a - mean(means)) ** 2),
      (sd(means) ** 2 * 39) / 40 / 40,
    );
  });

  test("simulation draws new responses from the model, on the data's design", async () => {
    const estimates = column(
      (await run(cpu.engine, studyWith("simulate", { methods: { saem: QUICK } }))).replicates,
      "a",
    );
    expectMean(estimates, 7);
    expectMean(
      estimates.map((a) => (a - 7) ** 2),
      (4 + 1 / 3) / 40,
    );
  });
});
