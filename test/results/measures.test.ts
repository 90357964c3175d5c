import { expect, test } from "vitest";
import { measuresOf, pairedDifference } from "../../src/results/measures/measures.ts";
import { chiSquareTail } from "../../src/results/measures/rejections.ts";
import { generator, mean, sd, sequence } from "../support/statistics.ts";

const byName = (measures) => Object.fromEntries(measures.map((each) => [each.measure, each]));

test("measures skip missing replicates, and have their textbook values", () => {
  const [estimates, errors] = [Float64Array.of(1, 2, Number.NaN, 4, 9), Float64Array.of(1, 0.2, 1, Number.NaN, 4)];
  expect(byName(measuresOf({ name: "a", truth: 2.5, scale: "identity" }, { estimates, errors }))).toMatchObject({
    mean: { value: 4, mcse: expect.closeTo(Math.sqrt(38 / 12), 12), n: 4 },
    median: { value: 3 },
    bias: { value: 1.5 },
    empirical_se: { value: expect.closeTo(Math.sqrt(38 / 3), 12) },
    rmse: { value: expect.closeTo(Math.sqrt(47 / 4), 12) },
    model_se: { value: expect.closeTo(Math.sqrt(18.04 / 4), 12), n: 4 },
    coverage: { value: 2 / 3, n: 3 },
  });
});

test("an interval for a positive term is formed on the log scale", () => {
  const covers = (truth) =>
    byName(
      measuresOf({ name: "sd", truth, scale: "log" }, { estimates: Float64Array.of(1), errors: Float64Array.of(0.5) }),
    ).coverage.value;
  expect([0.3, 0.4, 2.6, 2.7].map(covers)).toEqual([0, 1, 1, 0]);
});

test("each Monte Carlo standard error is the spread of its measure over repeated studies", () => {
  const random = generator(2);
  const studies = sequence(1000, () => {
    const [estimates, errors] = [() => 0.3 + random.normal(), () => 0.5 + 0.4 * random.uniform()].map((draw) =>
      Float64Array.from({ length: 200 }, draw),
    );
    return byName(measuresOf({ name: "a", truth: 0, scale: "identity" }, { estimates, errors }));
  });
  for (const measure of Object.keys(studies[0])) {
    const ratio = mean(studies.map((study) => study[measure].mcse)) / sd(studies.map((study) => study[measure].value));
    // An sd of 1,000 values has a relative error of 2.2%.
    expect(Math.abs(ratio - 1), measure).toBeLessThan(0.09);
  }
});

test("each paired difference is that of the measures, and its error is its spread over repeated studies", () => {
  const random = generator(3);
  const term = { name: "a", truth: 0, scale: "identity" };
  const studies = sequence(1000, () => {
    const shared = Float64Array.from({ length: 200 }, random.normal);
    return [1, 1.3].map((spread) => ({
      estimates: shared.map((value) => 0.2 + spread * value + 0.4 * random.normal()),
      errors: shared.map(() => 0.6 + 0.4 * random.uniform()),
    }));
  });
  for (const measure of ["mean", "bias", "empirical_se", "model_se", "rmse", "coverage"]) {
    const differences = studies.map(([a, b]) => pairedDifference(measure, [term, a], [term, b]));
    const [a, b] = studies[0].map((values) => byName(measuresOf(term, values))[measure].value);
    expect(differences[0].value, measure).toBeCloseTo(a - b, 12);
    const ratio = mean(differences.map(({ mcse }) => mcse)) / sd(differences.map(({ value }) => value));
    expect(Math.abs(ratio - 1), measure).toBeLessThan(0.09);
  }
});

test("a pair counts only where both methods have a value", () => {
  const [a, b] = [Float64Array.of(1, Number.NaN, 5, 9), Float64Array.of(0, 7, 2)];
  expect(pairedDifference("mean", [{}, { estimates: a }], [{}, { estimates: b }])).toMatchObject({
    value: 2,
    mcse: 1,
    n: 2,
  });
});

// From R's qchisq(0.95, freedom).
test.each([
  [1, 3.841459],
  [2, 5.991465],
  [3, 7.814728],
  [10, 18.307038],
])("with %d degrees of freedom, 5%% of χ² lies above %d", (freedom, x) => {
  expect(chiSquareTail(x, freedom)).toBeCloseTo(0.05, 7);
});
