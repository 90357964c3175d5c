import fc from "fast-check";
import { expect, test } from "vitest";
import { SettingError } from "../../src/errors.ts";
import { parseLaw } from "../../src/models/laws/parse.ts";
import { largestGap, simpson } from "../support/statistics.ts";

const law = (text) => parseLaw(text, ["effect"]);

test.each([
  ["normal(1, 0.2)", 1 / (0.4 * Math.sqrt(Math.PI))],
  ["uniform(-1, 3)", 1 / 4],
  ["gamma(shape = 1, rate = 3)", 3 / 2],
  // Γ(2a − 1) / (Γ(a)² 2^(2a − 1)), with Γ(0.2) and Γ(0.6) from tables.
  ["gamma(shape = 0.6, scale = 1)", 4.590843712 / (1.489192249 ** 2 * 2 ** 0.2)],
  ["lognormal(0.5, 1.5)", Math.exp(1.5 ** 2 / 4 - 0.5) / (3 * Math.sqrt(Math.PI))],
  ["0.5 * uniform(0, 2) + 0.5 * uniform(1, 2)", 0.25 ** 2 + 0.75 ** 2],
])("the squared norm of %s has its closed form", (text, norm) => {
  expect(law(text).squaredNorm() / norm).toBeCloseTo(1, 7);
});

test.each([
  "lognormal(0, 0.05)",
  "lognormal(-1, 0.5)",
  "lognormal(-3, 1)",
  "0.3 * gamma(shape = 3, scale = 0.2) + 0.7 * normal(2, 0.1)",
])("the characteristic function of %s is the transform of its density", (text) => {
  const mixture = law(text);
  for (const u of [0, 0.7, 5, 20]) {
    // On the scale of log x, where the lognormal's peak and its tail are both resolved.
    const part = (wave) =>
      simpson((t) => mixture.density(Math.exp(t)) * wave(u * (Math.exp(t) - 1)) * Math.exp(t), -12, 4, 100_000);
    expect(largestGap(mixture.characteristic(u, 1), [part(Math.cos), part(Math.sin)])).toBeLessThan(1e-7);
  }
});

test("a mixture is the same however it is written", () => {
  const { canonical } = law("0.25 * gamma(shape = 2, scale = 0.5) + 0.75 * normal(mean = 0, sd = 1)");
  expect(law("normal(sd = 1, 0) * 3 / 4 + (1/4) * gamma(2, rate = 2)").canonical).toEqual(canonical);
});

test.each([
  ["gama(shape = 2, scale = 1)", /Did you mean "gamma"/],
  ["gamma(2, 3)", /Name this argument, as scale = … or rate/],
  ["normal(mean = 0, sdd = 1)", /Did you mean "sd"/],
  ["normal(0)", /Write normal\(mean = …, sd = …\)/],
  ["normal(0, -1)", /sd must be positive/],
  ["0.5 * normal(0, 1) + 0.6 * normal(1, 1)", /add up to 1, not 1.1/],
  ["2 * normal(0, 1) + -1 * normal(1, 1)", /not negative/],
])("%s is refused", (text, message) => {
  expect(() => law(text)).toThrow(message);
});

test("any text is a law whose weights add up to 1, or a mistake with a place", () => {
  const pieces = fc.constantFrom(
    "normal(0, 1)",
    "gamma(2, scale = 1)",
    "uniform(",
    "0.5",
    "0",
    "1",
    "*",
    "+",
    "/",
    "-",
    "(",
    ")",
    ",",
    "x",
  );
  const property = fc.property(fc.array(pieces, { maxLength: 7 }), (list) => {
    try {
      expect(law(list.join(" ")).records().at(-1).cumulative_weight).toBe(1);
    } catch (error) {
      expect(error).toBeInstanceOf(SettingError);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});
