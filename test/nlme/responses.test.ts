import { describe, expect, test } from "vitest";
import { hasGpu, useEngine } from "../support/engines.ts";
import { correlation, expectMean, generator, normalDensity, pnorm, sequence, sum } from "../support/statistics.ts";
import { column, run, where, writeRows } from "../support/studies.ts";
import { byQuadrature, expectExactFit } from "./likelihood.ts";

const cpu = useEngine("cpu");

/** The narrowest conditional law has an sd of over 0.08, which these resolve fully. */
const STEPS = 280;
const TIMES = [0.5, 1, 2, 3, 5, 8];
const PARAMETERS = { A: { value: 6 }, k: { value: 0.2, sd: 0.8, distribution: "lognormal" } };
const decay = (t, { A, k, sd_k }, u) => A * Math.exp(-k * Math.exp(sd_k * u) * t);

/** `rowsAt` gives a subject's rows at a time, from its prediction there. */
function simulate(rowsAt) {
  const random = generator(6);
  return sequence(60).flatMap((id) => {
    const u = random.normal();
    return TIMES.slice(id % 2).flatMap((t) =>
      rowsAt(decay(t, { A: 10, k: 0.3, sd_k: 0.4 }, u), random).map((row) => ({ id, t, ...row })),
    );
  });
}

const studyOn = (rows, model, method = {}) => ({
  model: { type: "nlme", parameters: PARAMETERS, ...model },
  data: { file: writeRows(rows) },
  methods: { saem: { type: "saem", ...method } },
});
const fitOf = async (rows, model, method, engine = cpu.engine) =>
  (await run(engine, { ...studyOn(rows, model, method), keep: { fits: 0, predictive: 0 } })).replicates[0];

const likelihood = ({ y, cens }, mean, sd) =>
  (cens ? pnorm((cens * (y - mean)) / sd) : normalDensity(y, mean, sd)) || 0;
const censored = (y, low, high) => ({ y: Math.min(Math.max(y, low), high), cens: y < low ? 1 : -Number(y > high) });
const PREDICT = "A * exp(-k * t)";

describe("censoring, against quadrature", () => {
  test.each([
    [{ additive: 0.6 }, {}],
    [{ additive: 0.6 }, { sampler: "rwm" }],
    [{ proportional: 0.2 }, {}],
    [{ additive: 0.5, proportional: 0.12 }, {}],
  ])("on both sides, with the error %j and %j", async (error, method) => {
    const spread = (f, { additive = 0, proportional = 0 }) => Math.hypot(additive, proportional * f);
    const rows = simulate((f, random) => [censored(f + spread(f, error) * random.normal(), 2.5, 9)]);
    expect(where(rows, { cens: 1 }).length / rows.length).toBeGreaterThan(0.2);
    const density = (row, terms, u) => {
      const f = decay(row.t, terms, u);
      return likelihood(row, f, spread(f, { additive: terms.sigma_additive, proportional: terms.sigma_proportional }));
    };
    const names = ["A", "k", "sd_k", ...Object.keys(error).map((part) => `sigma_${part}`)];
    expectExactFit(await fitOf(rows, { predict: PREDICT, error }, method), names, byQuadrature(rows, density, STEPS));
  });

  test("lloq in the model censors a file's low values, and each other way of fitting them is that of an edited file", async () => {
    const raw = simulate((f, random) => [{ y: Math.round(100 * f + 50 * random.normal()) / 100 + 0.001 }]);
    const model = { predict: PREDICT, error: { additive: 1 } };
    const edited = {
      likelihood: raw.map((row) => ({ ...row, ...censored(row.y, 2.5, Infinity) })),
      omit: raw.filter(({ y }) => y >= 2.5),
      limit: raw.map((row) => ({ ...row, y: Math.max(row.y, 2.5) })),
      half: raw.map((row) => ({ ...row, y: row.y < 2.5 ? 1.25 : row.y })),
    };
    for (const [way, rows] of Object.entries(edited)) {
      const [ours, theirs] = [await fitOf(raw, { ...model, lloq: 2.5 }, { censored: way }), await fitOf(rows, model)];
      for (const term of ["k", "sigma_additive"])
        expect(Math.abs(ours[term] - theirs[term]) / theirs[`se_${term}`], `${way}: ${term}`).toBeLessThan(0.3);
      expect(Math.abs(ours.loglik - theirs.loglik), way).toBeLessThan(0.5);
    }
  });
});

describe("two responses, one of them censored on the log scale, against quadrature", () => {
  const rows = simulate((f, random) => [
    { dvid: "level", ...censored(f * Math.exp(0.2 * random.normal()), 2, Infinity) },
    { dvid: 2, y: 20 - f + Math.hypot(1, 0.1 * (20 - f)) * random.normal(), cens: 0 },
  ]);
  const responses = {
    level: { predict: "C", error: { exponential: 0.5 } },
    effect: { predict: "E0 - C", error: { additive: 1, proportional: 0.2 } },
  };
  const model = {
    define: { C: PREDICT },
    responses,
    parameters: { ...PARAMETERS, E0: { value: 15 } },
    fixed: ["sigma_additive_effect"],
  };
  const density = (row, terms, u) => {
    const f = decay(row.t, terms, u);
    if (row.dvid === 2)
      return likelihood(row, terms.E0 - f, Math.hypot(1, terms.sigma_proportional_effect * (terms.E0 - f)));
    return (
      likelihood({ cens: row.cens, y: Math.log(row.y) }, Math.log(f), terms.sigma_exponential_level) /
      (row.cens ? 1 : row.y)
    );
  };
  const names = ["A", "k", "E0", "sd_k", "sigma_exponential_level", "sigma_proportional_effect"];

  test("on the cpu engine", async () => {
    expectExactFit(await fitOf(rows, model), names, byQuadrature(rows, density, STEPS));
  });

  describe.skipIf(!hasGpu)("on the gpu engine", () => {
    const gpu = useEngine("gpu");
    test("it agrees too", async () => {
      expectExactFit(await fitOf(rows, model, {}, gpu.engine), names, byQuadrature(rows, density, STEPS));
    });
  });
});

test("fits.arrow has each row's predictions and residual, and predictive.arrow ranges that hold the model's percentiles", async () => {
  const random = generator(7);
  const rows = sequence(200).flatMap((id) => {
    const a = 5 + 2 * random.normal();
    return [0, 1, 2].map((t) => ({ id, t, y: Math.round(1000 * (a + t + random.normal())) / 1000 }));
  });
  const model = {
    predict: "a + b * t",
    parameters: { a: { value: 1, sd: 1 }, b: { value: 0.5 } },
    error: { additive: 2 },
  };
  const {
    replicates: [{ a, b, sd_a, sigma_additive: sigma }],
    fits,
    predictive,
  } = await run(cpu.engine, studyOn(rows, model));
  expect(fits).toHaveLength(600);
  const own = where(rows, { id: 17 });
  const effect = sum(own.map(({ t, y }) => y - a - b * t)) / (3 + (sigma / sd_a) ** 2);
  const close = (value) => expect.closeTo(value, 3);
  expect(where(fits, { subject: "17" })).toMatchObject(
    own.map(({ t, y }) => ({
      along: "t",
      x: t,
      y: close(y),
      typical: close(a + b * t),
      individual: close(a + effect + b * t),
      residual: close((y - a - effect - b * t) / sigma),
    })),
  );
  expect(predictive).toHaveLength(9);
  for (const { x, percentile, n, observed, lower, median, upper } of predictive) {
    const z = { 10: -1.2816, 50: 0, 90: 1.2816 }[percentile];
    const spread = Math.hypot(sd_a, sigma);
    // The standard error of a sample's percentile.
    const error = (spread * Math.sqrt(((percentile / 100) * (1 - percentile / 100)) / n)) / normalDensity(z);
    expect(Math.abs(median - (a + b * x + z * spread)) / error).toBeLessThan(0.5);
    expect(Math.abs((upper - lower) / (3.92 * error) - 1)).toBeLessThan(0.3);
    const below = where(rows, { t: x }).filter(({ y }) => y <= observed).length;
    expect(Math.abs(below - 2 * percentile)).toBeLessThanOrEqual(1);
  }
});

describe("tests", () => {
  const fit = { type: "saem", iterations: [40, 40], chains: 2, draws: 32 };
  const study = {
    replicates: 800,
    model: {
      type: "nlme",
      predict: "a + b * t",
      parameters: { a: { value: 0, sd: 1, covariates: { arm: 0 } }, b: { value: 1 } },
      error: { additive: 1 },
    },
    design: {
      subjects: 60,
      columns: { t: [0, 1, 2, 3] },
      groups: { A: { columns: { arm: 0 } }, B: { columns: { arm: 1 } } },
    },
  };
  const expectRate = ({ value, n }, expected) =>
    expect(Math.abs(value - expected)).toBeLessThan(4 * Math.sqrt((expected * (1 - expected)) / n));

  test("Wald and likelihood-ratio tests have their level, and the power that theory gives", async () => {
    const { summary, replicates } = await run(cpu.engine, {
      ...study,
      methods: { full: fit, reduced: { ...fit, start: { beta_a_arm: 0 }, model: { fixed: ["beta_a_arm"] } } },
      tests: { wald: { type: "wald", term: "beta_a_arm" }, lrt: { type: "lrt", full: "full", reduced: "reduced" } },
      sweep: { "model.parameters.a.covariates.arm": [0, 0.4] },
    });
    // A subject's mean has the variance 1 + 1/4.
    const shift = 0.4 / Math.sqrt((2 * 1.25) / 60);
    for (const term of ["wald", "lrt"]) {
      const [level, power] = where(summary, { term });
      expect([level, power]).toMatchObject([{ method: "full", measure: "type_1_error", n: 800 }, { measure: "power" }]);
      expectRate(level, 0.05);
      expectRate(power, pnorm(shift - 1.96) + pnorm(-shift - 1.96));
    }
    const [full, reduced] = ["full", "reduced"].map((method) => where(replicates, { scenario: 1, method }));
    const deviances = full.map(({ loglik }, i) => 2 * (loglik - reduced[i].loglik));
    expectMean(deviances, 1);
    expect(
      correlation(
        deviances,
        full.map((row) => (row.beta_a_arm / row.se_beta_a_arm) ** 2),
      ),
    ).toBeGreaterThan(0.95);
  });

  test("a likelihood-ratio test of an sd uses the mixture for the edge of its range", async () => {
    const { summary, replicates } = await run(cpu.engine, {
      ...study,
      replicates: 200,
      methods: {
        full: { ...fit, model: { parameters: { ...study.model.parameters, b: { value: 1, sd: 0.2 } } } },
        reduced: fit,
      },
      tests: { slopes: { type: "lrt", full: "full", reduced: "reduced", level: 0.2 } },
    });
    const [full, reduced] = ["full", "reduced"].map((method) => column(where(replicates, { method }), "loglik"));
    // qchisq(1 - 2 × 0.2, 1)
    const rejections = full.filter((loglik, i) => 2 * (loglik - reduced[i]) > 0.7083263).length;
    const [rate] = where(summary, { term: "slopes" });
    expect(rate).toMatchObject({ measure: "type_1_error", value: rejections / 200 });
    expectRate(rate, 0.2);
  });
});
