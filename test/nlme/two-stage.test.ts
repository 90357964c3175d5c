import { expect, test } from "vitest";
import { onEachEngine } from "../support/engines.ts";
import { correlation, expectMean, generator, mean, sd, sequence, sum } from "../support/statistics.ts";
import { column, run, writeRows } from "../support/studies.ts";

const methods = { alone: { type: "two_stage" } };

function leastSquares(x, y) {
  const slope = (correlation(x, y) * sd(y)) / sd(x);
  const intercept = mean(y) - slope * mean(x);
  return { slope, intercept, squares: sum(y.map((value, i) => (value - intercept - slope * x[i]) ** 2)) };
}

function expectNear(row, expected) {
  for (const [name, value] of Object.entries(expected)) expect(row[name] / value, name).toBeCloseTo(1, 3);
}

onEachEngine((on) => {
  test.each([0, 2000])("lines from the year %d give the moments of each subject's least squares", async (origin) => {
    const { normal } = generator(5);
    const subjects = sequence(15, (id) => {
      const [t, w, a, b] = [
        sequence(3 + (id % 4), (j) => origin + j),
        60 + 10 * normal(),
        3 + normal(),
        0.5 * normal(),
      ];
      return { id, t, w, y: t.map((each) => a + (b + 0.02 * w) * (each - origin) + 0.3 * normal()) };
    });
    const rows = subjects.flatMap(({ id, t, w, y }) => t.map((each, j) => ({ id, t: each, w, y: y[j] })));
    const model = {
      type: "nlme",
      predict: "a + b * t",
      parameters: { a: { value: 1, sd: 1 }, b: { value: 0, sd: 1 } },
      correlations: { "a~b": 0 },
      error: { additive: 20 },
    };
    const covariate = {
      parameters: { ...model.parameters, b: { value: 0, sd: 1, covariates: { w: 0 } } },
      predict: `a + b * (t - ${origin})`,
    };
    const lone = { id: 99, t: origin, w: 50, y: 400 };
    const { replicates } = await run(on.engine, {
      model,
      data: { file: writeRows([...rows, lone]) },
      methods: { ...methods, weighed: { type: "two_stage", model: covariate } },
    });
    const lines = subjects.map(({ t, y }) => leastSquares(t, y));
    const [a, b] = [column(lines, "intercept"), column(lines, "slope")];
    expectNear(replicates[0], {
      ...{ a: mean(a), b: mean(b), sd_a: sd(a), sd_b: sd(b), cor_a_b: correlation(a, b), se_b: sd(b) / Math.sqrt(15) },
      sigma_additive: Math.sqrt(sum(column(lines, "squares")) / (rows.length - 30)),
    });
    expect(replicates[0]).toMatchObject({ status: "ok", fitted_subjects: 15, note: expect.stringMatching(/left out/) });
    const onWeight = leastSquares(column(subjects, "w"), b);
    expectNear(replicates[1], {
      b: onWeight.intercept,
      beta_b_w: onWeight.slope,
      sd_b: Math.sqrt(onWeight.squares / 13),
    });
  });

  const decay = (error, t) => ({
    model: {
      type: "nlme",
      predict: "A * exp(-k * t)",
      parameters: {
        A: { value: 10, sd: 0.3, distribution: "lognormal" },
        k: { value: 0.2, sd: 0.2, distribution: "lognormal" },
      },
      error,
    },
    design: { subjects: 30, columns: { t } },
    methods: { alone: { type: "two_stage", start: { A: 3, k: 0.5, sigma_additive: 1, sigma_proportional: 0.3 } } },
  });

  test("with many precise rows it finds the truth, and both parts of a combined error", async () => {
    const { replicates } = await run(on.engine, {
      ...decay(
        { additive: 0.01, proportional: 0.01 },
        sequence(40, (j) => j / 2),
      ),
      replicates: 100,
    });
    expectMean(column(replicates, "k").map(Math.log), Math.log(0.2));
    expectMean(
      column(replicates, "sd_A").map((each) => each ** 2),
      0.09,
    );
    expectMean(column(replicates, "sigma_proportional"), 0.01);
    expectMean(column(replicates, "sigma_additive"), 0.01);
  });

  test("with one row for each subject it fails, and says why", async () => {
    const { replicates } = await run(on.engine, { ...decay({ additive: 0.1, proportional: 0.1 }, [1]), replicates: 2 });
    expect(replicates[0]).toMatchObject({
      status: "too few subjects fitted",
      k: null,
      note: "0 subjects could be fitted alone",
    });
  });
});
