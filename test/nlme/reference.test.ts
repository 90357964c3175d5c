import { describe, expect, test } from "vitest";
import { hasGpu, onEachEngine, useEngine } from "../support/engines.ts";
import { mean, median, sd } from "../support/statistics.ts";
import { column, hasShared, reference, run, sharedData, where } from "../support/studies.ts";

const NAMES = [
  "yield-quadratic-plateau",
  "yield-soil-nitrogen",
  "yield-linear-plateau",
  "theophylline",
  "oxboys",
  "cow",
];

const caseNamed = (name) => reference("nlme").find((each) => each.name === name);

async function fitsOf(engine, name, method, replicates = 100) {
  const { model, data } = caseNamed(name);
  const study = {
    replicates,
    model,
    data: { ...data, file: sharedData(data.file) },
    keep: { fits: 0, predictive: 0 },
    methods: { saem: { type: "saem", ...method } },
  };
  return (await run(engine, study)).replicates;
}

function expectMaximumLikelihood(name, fits) {
  for (const [term, { ml, se }] of Object.entries(caseNamed(name).terms)) {
    // Where the reference has no standard error, ours serves as the yardstick.
    const yardstick = se ?? median(column(fits, `se_${term}`));
    expect(Math.abs(median(column(fits, term)) - ml) / yardstick, term).toBeLessThan(
      term.startsWith("sd_") ? 0.5 : 0.3,
    );
  }
}

function expectInference(name, fits) {
  const { terms, loglik } = caseNamed(name);
  for (const [term, { se }] of Object.entries(terms).filter(([, { se }]) => se)) {
    const errors = column(fits, `se_${term}`).filter(Boolean);
    expect(Math.abs(median(errors) / se - 1), `se_${term}`).toBeLessThan(term.startsWith("sd_") ? 0.3 : 0.15);
  }
  expect(Math.abs(median(column(fits, "loglik")) - loglik)).toBeLessThan(name === "cow" ? 3 : 0.5);
}

describe.skipIf(!hasShared)("on the shared data", () => {
  describe("100 runs with default settings", () => {
    const on = useEngine("cpu");

    test.each(NAMES)(
      "%s: estimates, standard errors and likelihood are right, with half of saemix's spread",
      async (name) => {
        const fits = await fitsOf(on.engine, name, {});
        expectMaximumLikelihood(name, fits);
        expectInference(name, fits);
        const { terms } = caseNamed(name);
        const fixedEffects = Object.keys(terms).filter((term) => !/^(sd|cor|sigma)_/.test(term));
        expect(
          Math.exp(mean(fixedEffects.map((term) => Math.log(sd(column(fits, term)) / terms[term].saemix_seed_sd)))),
        ).toBeLessThan(0.5);
        expect(
          fits.filter(({ sigma_additive }) => sigma_additive < 1.5 * terms.sigma_additive.ml).length,
        ).toBeGreaterThanOrEqual(98);
      },
    );

    test("saemix's start for theophylline rules out the mirror image, although a covariate makes that higher", async () => {
      const lognormal = (value, more) => ({ value, sd: 1, distribution: "lognormal", ...more });
      const { replicates } = await run(on.engine, {
        model: {
          type: "nlme",
          predict: "Dose * ka / (V * ka - CL) * (exp(-CL / V * Time) - exp(-ka * Time))",
          parameters: { ka: lognormal(1), V: lognormal(20), CL: lognormal(0.5, { covariates: { Weight: 0 } }) },
          error: { additive: 1 },
        },
        data: { file: sharedData("theo.csv"), subject: "Id", response: "Concentration" },
        methods: { saem: { type: "saem" }, focei: { type: "focei" } },
      });
      const { ka, V } = caseNamed("theophylline").terms;
      expect(replicates).toMatchObject(Array(2).fill({ ka: expect.closeTo(ka.ml, 1), V: expect.closeTo(V.ml, 0) }));
    });

    test("on the wheat data, MJSD orders Laplace > MALA > tuned walk > the talk's walk", async () => {
      const { model, data, terms } = caseNamed("yield-quadratic-plateau");
      const start = Object.fromEntries(Object.entries(terms).map(([term, { ml }]) => [term, ml]));
      // An independent program's figures, which leave the tuning of the middle two open.
      const expected = { laplace: 0.045, mala: 0.019, tuned: 0.0088, rwm: 0.0019 };
      const methods = Object.fromEntries(
        Object.keys(expected).map((sampler) => [sampler, { type: "mcmc", sampler, start }]),
      );
      const { summary } = await run(on.engine, {
        replicates: 10,
        model,
        data: { ...data, file: sharedData(data.file) },
        methods,
      });
      const jumps = column(where(summary, { term: "mjsd_Ymax", measure: "mean" }), "value");
      expect(jumps).toEqual(jumps.toSorted((a, b) => b - a));
      for (const [i, figure] of Object.values(expected).entries())
        expect(Math.abs(Math.log(jumps[i] / figure))).toBeLessThan(Math.log(1.5));
    });
  });

  onEachEngine((on, engine) => {
    test.each(["yield-quadratic-plateau", "theophylline"])(
      "%s: the random walk's median run is the maximum",
      async (name) => {
        // A software adapter is slow, so it gets fewer chains and runs.
        const [chains, replicates] = engine === "cpu" ? [undefined, 100] : [4, 40];
        expectMaximumLikelihood(
          name,
          await fitsOf(on.engine, name, { sampler: "rwm", chains, inference: false }, replicates),
        );
      },
    );
  });

  describe.each([
    ["laplace", "cpu", undefined],
    ["mala", "cpu", undefined],
    ["laplace", "gpu", 32],
    ["mala", "gpu", undefined],
  ])("yield-soil-nitrogen by %s on the %s engine", (sampler, engine, lanes) => {
    describe.skipIf(engine === "gpu" && !hasGpu)(`with lanes = ${lanes}`, () => {
      const on = useEngine(engine, { lanes });
      test("estimates and inference are right", async () => {
        const fits = await fitsOf(on.engine, "yield-soil-nitrogen", { sampler }, 5);
        expectMaximumLikelihood("yield-soil-nitrogen", fits);
        expectInference("yield-soil-nitrogen", fits);
      });
    });
  });
});
