/** A balanced random-intercept model has its estimates and their covariances in closed form. */

import { expect, test } from "vitest";
import { useEngine } from "../support/engines.ts";
import { mean, pnorm } from "../support/statistics.ts";
import { column, run, studyOf, where } from "../support/studies.ts";

const cpu = useEngine("cpu");

const SUBJECTS = 100;
/** Of the slope, over the times 0 to 4. */
const SLOPE_SE = 1 / Math.sqrt(10 * SUBJECTS);

const lines = (b, more) => ({
  replicates: 2000,
  model: {
    type: "nlme",
    predict: "a + b * t",
    parameters: { a: { value: 2, sd: 1 }, b: { value: b } },
    error: { additive: 1 },
  },
  design: { subjects: SUBJECTS, columns: { t: [0, 1, 2, 3, 4] } },
  methods: { free: { type: "focei" } },
  ...more,
});

function expectRate(summary, wanted, expected) {
  const [{ value, n }] = where(summary, wanted);
  expect(Math.abs(value - expected), JSON.stringify(wanted)).toBeLessThan(
    4 * Math.sqrt((expected * (1 - expected)) / n),
  );
}

test("a derived term has its truth, and the standard error that the estimates' covariance gives", async () => {
  const { replicates, summary } = await run(
    cpu.engine,
    lines(0.5, {
      derived: {
        middle: "a + 2 * b",
        share: "sd_a^2 / (sd_a^2 + sigma_additive^2)",
        growth: { formula: "exp(middle)", scale: "log" },
      },
      methods: {
        free: { type: "saem", covariances: true },
        held: { type: "focei", model: { fixed: ["b"] } },
        alone: { type: "two_stage" },
      },
    }),
  );
  const [fit, held, alone] = where(replicates, { replicate: 1 });
  expect(fit.middle).toBeCloseTo(fit.a + 2 * fit.b, 12);
  expect(fit.se_middle / Math.sqrt((fit.sd_a ** 2 + fit.sigma_additive ** 2 / 5) / SUBJECTS)).toBeCloseTo(1, 2);
  expect(fit.cov_a_b / (-2 * fit.se_b ** 2)).toBeCloseTo(1, 2);
  expect(fit.se_growth / (fit.growth * fit.se_middle)).toBeCloseTo(1, 6);
  expect(held).toMatchObject({ se_middle: expect.closeTo(held.se_a, 8), cov_a_b: null });
  expect(alone).toMatchObject({ middle: expect.closeTo(alone.a + 2 * alone.b, 12), se_middle: null });
  for (const term of ["middle", "share", "growth"])
    expectRate(summary, { method: "free", term, measure: "coverage" }, 0.95);

  const [ours, own] = [where(summary, { method: "free", term: "middle" }), where(replicates, { method: "free" })];
  const measured = Object.fromEntries(ours.map(({ measure, value }) => [measure, value]));
  expect(measured).toMatchObject({
    relative_bias: expect.closeTo(mean(column(own, "middle")) / 3 - 1, 10),
    relative_rmse: expect.closeTo(measured.rmse / 3, 10),
    interval_width: expect.closeTo(2 * 1.959964 * mean(column(own, "se_middle")), 6),
  });
});

test("one-sided and equivalence tests, and the choice by AIC, have the rates of normal theory", async () => {
  const b = 2 * SLOPE_SE;
  const { summary } = await run(
    cpu.engine,
    lines(b, {
      derived: { twice: "2 * b" },
      methods: { free: { type: "focei" }, flat: { type: "focei", start: { b: 0 }, model: { fixed: ["b"] } } },
      tests: {
        rises: { type: "wald", term: "b", alternative: "greater" },
        falls: { type: "wald", term: "b", value: b, alternative: "less" },
        small: { type: "equivalence", term: "b", lower: -b, upper: 2 * b },
        edge: { type: "equivalence", term: "b", lower: b, upper: 9 * b },
        ratio: { type: "lrt", full: "free", reduced: "flat" },
        choice: { type: "selection", by: "aic", among: ["flat", "free"] },
      },
    }),
  );
  const beyond = (z) => pnorm(2 - z) + pnorm(-2 - z);
  expectRate(summary, { term: "rises", measure: "power" }, pnorm(2 - 1.645));
  expectRate(summary, { term: "falls", measure: "type_1_error" }, 0.05);
  expectRate(summary, { term: "small", measure: "power" }, pnorm(2 - 1.645) - pnorm(1.645 - 4));
  expectRate(summary, { term: "edge", measure: "type_1_error" }, 0.05);
  expectRate(summary, { term: "ratio", measure: "power" }, beyond(1.96));
  expectRate(summary, { term: "choice", measure: "selection", method: "free" }, beyond(Math.SQRT2));
  expectRate(summary, { term: "choice", measure: "selection", method: "flat" }, 1 - beyond(Math.SQRT2));
});

test.each([
  [{ derived: { x: "a + bb" } }, /study\.yaml:\d+:10: No method has a term "bb"/],
  [{ derived: { sd_a: "a" } }, /sd_a is taken/],
  [{ derived: { x: "2" } }, /uses no term/],
  [{ tests: { x: { type: "equivalence", term: "b", lower: 1, upper: 0 } } }, /above the lower/],
  [{ tests: { x: { type: "selection", by: "bic", among: ["free", "fre"] } } }, /no method "fre"/],
])("%j is refused", (more, message) => {
  expect(() => studyOf(lines(1, more))).toThrow(message);
});
