/** Ordinary studies that are hard to fit, or whose truths are easy to mistake. */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { onEachEngine, useEngine } from "../support/engines.ts";
import { dot, expectMean, mean, median, sum } from "../support/statistics.ts";
import { column, hasShared, reference, run, sharedData, studyOf, where } from "../support/studies.ts";

const cpu = useEngine("cpu");

function caseNamed(name) {
  const study = parse(readFileSync(join(import.meta.dirname, "cases", `${name}.yaml`), "utf8"));
  if (study.data) study.data.file = join(import.meta.dirname, "cases", study.data.file);
  return study;
}

async function fitsOf(name, more = {}) {
  const { replicates } = await run(cpu.engine, { ...caseNamed(name), ...more });
  expect(new Set(column(replicates, "status"))).toEqual(new Set(["ok"]));
  return replicates;
}

describe.skipIf(!hasShared)("badly scaled models, far starts and sds at 0", () => {
  onEachEngine((on, engine) => {
    // A software adapter is slow, so it gets fewer runs.
    const replicates = engine === "cpu" ? 100 : 4;
    test.each(hasShared ? reference("hard-fits") : [])(
      "$name: every run is at the maximum",
      async ({ model, data, terms, loglik }) => {
        const { replicates: fits } = await run(on.engine, {
          replicates,
          model,
          data: { ...data, file: sharedData(data.file) },
          keep: { fits: 0, predictive: 0, subjects: 0 },
          methods: { fit: { type: "saem" } },
        });
        expect(column(fits, "status")).toEqual(Array(replicates).fill("ok"));
        for (const fit of fits) {
          expect(Math.abs(fit.loglik - loglik)).toBeLessThan(0.1);
          for (const [term, { ml, se }] of Object.entries(terms)) {
            expect(Math.abs(fit[term] - ml) / se, term).toBeLessThan(0.1);
            if (ml < 1e-4 * se && term.startsWith("sd_"))
              expect(fit).toMatchObject({ [term]: 0, [`se_${term}`]: null });
            else expect(Math.abs(fit[`se_${term}`] / se - 1), `se_${term}`).toBeLessThan(0.1);
          }
        }
      },
    );
  });
});

test("a proportional error does not run away from a far start", async () => {
  const fits = await fitsOf("proportional-runaway");
  const [near, far] = ["near", "far"].map((method) => where(fits, { method }));
  for (const term of ["ka", "V", "CL", "sd_ka", "sd_V", "sd_CL", "sigma_proportional"])
    for (const [i, fit] of near.entries())
      expect(Math.abs(far[i][term] - fit[term]) / fit[`se_${term}`]).toBeLessThan(0.1);
  expectMean(column(far, "CL"), 4);
});

test("a random lag is fitted under a proportional error, although the start predicts 0 for some rows", async () => {
  const fits = await fitsOf("lag-proportional");
  for (const [term, truth] of Object.entries({ tlag: 0.5, ka: 1.2, CL: 4, sigma_proportional: 0.15 }))
    expectMean(column(fits, term), truth, term);
  expect(Math.max(...column(fits, "loglik_mcse"))).toBeLessThan(0.05);
});

describe("an Emax model whose likelihood may have no maximum", () => {
  const study = caseNamed("emax-sparse");
  const DOSES = study.design.columns.dose;

  /** The design is balanced, so the best ED50 is the one whose curve explains most of the mean response by dose. */
  function bestED50(rows, upper) {
    const means = DOSES.map((x) => mean(column(where(rows, { x }), "y")));
    const explained = (ED50) => {
      const curve = DOSES.map((dose) => dose / (ED50 + dose));
      const centred = curve.map((value) => value - mean(curve));
      return dot(centred, means) ** 2 / dot(centred, centred);
    };
    const grid = Array.from({ length: 4000 }, (_, i) => upper * Math.exp(-i / 250));
    return grid.reduce((best, each) => (explained(each) > explained(best) ? each : best));
  }

  test.each([undefined, 1000])("with the upper bound %s", async (upper) => {
    const parameters = { ...study.model.parameters, ED50: { ...study.model.parameters.ED50, upper } };
    const { replicates, fits, summary } = await run(cpu.engine, {
      ...study,
      model: { ...study.model, parameters },
      keep: { fits: 100 },
    });
    const best = replicates.map(({ replicate }) => bestED50(where(fits, { replicate }), upper ?? 1e6));
    expect(best.filter((each) => each === (upper ?? 1e6)).length).toBeGreaterThan(10);
    for (const [i, fit] of replicates.entries()) {
      if (best[i] === 1e6)
        expect(fit).toMatchObject({ status: "not converged", ED50: expect.any(Number), se_ED50: null });
      else if (best[i] === upper)
        expect(fit).toMatchObject({ status: "ok", ED50: upper, se_ED50: null, se_Emax: expect.any(Number) });
      else {
        expect(fit.status).toBe("ok");
        expect(Math.abs(Math.log(fit.ED50 / best[i]))).toBeLessThan((0.3 * fit.se_ED50) / fit.ED50);
      }
    }
    const [{ value, n }] = where(summary, { term: "ED50", measure: "mean" });
    const converged = column(where(replicates, { status: "ok" }), "ED50");
    expect([value, n]).toEqual([expect.closeTo(mean(converged), 6), converged.length]);
  });
});

test("with random slopes, a correlation at ±1 costs only its own standard error", async () => {
  const fits = await fitsOf("random-slopes");
  const whole = fits.filter(({ cor_a_b }) => Math.abs(cor_a_b) === 1);
  expect(whole.length).toBeGreaterThan(20);
  for (const fit of whole)
    expect(fit).toMatchObject({ se_cor_a_b: null, note: expect.stringMatching(/edge of its range/) });
  // In a balanced design a subject's least-squares slope has the variance sd_b² + σ² / 20.
  for (const { se_b, sd_b, sigma_additive } of fits)
    expect(se_b / Math.sqrt((sd_b ** 2 + sigma_additive ** 2 / 20) / 27)).toBeCloseTo(1, 1);
});

test("responses of a million with noise of 0.1 give lme4's fit", async () => {
  const { replicates, fits, subjects } = await run(cpu.engine, caseNamed("large-responses"));
  expect(replicates[0]).toMatchObject({ status: "ok", b: expect.closeTo(0.5178, 3), loglik: expect.closeTo(10.19, 2) });
  expect(sum(fits.map(({ y, individual }) => y - individual))).toBeCloseTo(0, 2);
  expect(mean(column(subjects, "mode_a"))).toBeCloseTo(mean(fits.map(({ y, x }) => y - 0.5178 * x)), 2);
});

test("a resample that lacks a level has no coefficient for it", async () => {
  const fits = await fitsOf("absent-level");
  const lacking = where(fits, { beta_a_site_rare: null });
  expect(lacking).toHaveLength(26);
  for (const fit of lacking)
    expect(fit).toMatchObject({
      a: expect.any(Number),
      se_a: expect.any(Number),
      note: expect.stringMatching(/do not identify beta_a_site_rare/),
    });
  expect(mean(column(fits, "beta_a_site_rare").filter((value) => value !== null))).toBeCloseTo(1.38, 2);
});

test("nested fits share their draws, so that the likelihood ratio is χ² and never negative", async () => {
  const fits = await fitsOf("likelihood-ratio", { replicates: 100 });
  const [full, reduced] = ["full", "reduced"].map((method) => where(fits, { method }));
  const statistics = full.map(({ loglik }, i) => 2 * (loglik - reduced[i].loglik));
  expect(Math.min(...statistics)).toBeGreaterThan(-0.005);
  expectMean(statistics, 1);
  // The likelihood is all but quadratic in the coefficient, so Wald's statistic is an independent answer.
  const gaps = full.map((fit, i) => Math.abs(statistics[i] - (fit.beta_CL_treated / fit.se_beta_CL_treated) ** 2));
  expect(median(gaps)).toBeLessThan(0.01);
  expect(Math.max(...column(fits, "loglik_mcse"))).toBeLessThan(0.05);
});

test("data may be simulated with no random effect, as the null of a test for one", async () => {
  const { replicates, summary } = await run(cpu.engine, caseNamed("sd-swept-to-zero"));
  const underNull = where(replicates, { scenario: 1, status: "ok" });
  expect(underNull).toHaveLength(20);
  expectMean(
    underNull.map(({ sd_a }) => Number(sd_a === 0)),
    0.5,
  );
  expect(where(summary, { scenario: 1, term: "sd_a", measure: "bias" })[0].value).toBeCloseTo(
    mean(column(underNull, "sd_a")),
    9,
  );
});

describe("a term has a truth only if it means the same in both models", () => {
  const truthsOf = (study) =>
    Object.fromEntries(studyOf(study).scenarios[0].plan.methods[0].terms.map(({ name, truth }) => [name, truth]));

  test("an sd on another scale has none", () => {
    expect(truthsOf(caseNamed("truth-on-another-scale"))).toMatchObject({
      V: 30,
      sd_V: undefined,
      sigma_additive: 0.1,
    });
  });

  test("a correlation goes by its pair, whatever their names", () => {
    expect(truthsOf(caseNamed("correlation-names"))).toMatchObject({ cor_a_1_b_2: 0.7, cor_a_2_b_1: 0 });
  });

  test.each([
    ["another reference level", { group: { x: 0 } }, { a: undefined, beta_a_group_x: undefined }],
    ["the same reference level", { group: { y: 0 } }, { a: 5, beta_a_group_y: 2 }],
    ["a column that the truth has in its formula", { w: 0 }, { beta_a_w: undefined }],
    ["a column with no effect", { v: 0 }, { beta_a_v: 0 }],
  ])("a coefficient of %s", (_, covariates, expected) => {
    const parameters = { a: { value: 5, sd: 1, covariates: { group: { y: 2 } } } };
    const study = {
      model: { type: "nlme", predict: "a + w", parameters, error: { additive: 1 } },
      design: { subjects: 5, columns: { t: [0, 1], w: "normal(0, 1)", v: "normal(0, 1)" }, groups: { x: {}, y: {} } },
      methods: { fit: { type: "saem", model: { predict: "a", parameters: { a: { value: 5, sd: 1, covariates } } } } },
    };
    expect(truthsOf(study)).toMatchObject(expected);
  });
});
