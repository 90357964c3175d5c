import { join } from "node:path";
import { expect, test } from "vitest";
import { simulateTo } from "../../src/index.ts";
import { hasGpu } from "../support/engines.ts";
import { LINES } from "../support/examples.ts";
import { expectMean, pnorm } from "../support/statistics.ts";
import { column, newFolder, readRows, studyOf, where } from "../support/studies.ts";

/** Each law's mean, sd and distribution function. */
const LAWS = {
  "t(df = 4)": [0, Math.SQRT2, (x) => 0.5 + (x * (x * x + 6)) / (2 * (x * x + 4) ** 1.5)],
  "exponential(rate = 2)": [0.5, 0.5, (x) => -Math.expm1(-2 * x)],
  "laplace(1, 2)": [1, Math.sqrt(8), (x) => 0.5 - 0.5 * Math.sign(x - 1) * Math.expm1(-Math.abs(x - 1) / 2)],
  "weibull(2, 3)": [1.5 * Math.sqrt(Math.PI), 3 * Math.sqrt(1 - Math.PI / 4), (x) => -Math.expm1(-((x / 3) ** 2))],
  "beta(0.5, 1)": [1 / 3, Math.sqrt(4 / 45), Math.sqrt],
  "0.8 * normal(0, 1) + 0.2 * normal(5, 1)": [1, Math.sqrt(5), (x) => 0.8 * pnorm(x) + 0.2 * pnorm(x - 5)],
};

const withShape = (shape, more) => ({
  ...LINES,
  model: { ...LINES.model, parameters: { ...LINES.model.parameters, a: { value: 2, sd: 3, shape } }, ...more },
});

test.each(hasGpu ? ["cpu", "gpu"] : ["cpu"])(
  "on the %s, a law is drawn as a column, and standardised as a shape",
  async (engine) => {
    for (const [law, [mean, sd, distribution]] of Object.entries(LAWS)) {
      const file = join(newFolder(), "data.arrow");
      const design = { subjects: 10_000, columns: { t: [0, 1], w: law } };
      await simulateTo(file, { ...withShape(law), design }, { engine, truth: true });
      const rows = where(readRows(file), { t: 0 });
      for (const draws of [column(rows, "w"), column(rows, "true_a").map((a) => mean + (sd * (a - 2)) / 3)])
        for (const x of [-0.8, 0.2, 1.9].map((z) => mean + z * sd))
          expectMean(
            draws.map((draw) => Number(draw <= x)),
            distribution(x),
            `${law} under ${x}`,
          );
    }
  },
);

test.each([
  ["t(df = 2)", {}, /variance is 0 or infinite/],
  ["t(df = 4)", { correlations: { "a ~ b": 0.5 } }, /cannot be correlated/],
])("the shape %s with %j is refused", (shape, more, message) => {
  expect(() => studyOf(withShape(shape, more))).toThrow(message);
});
