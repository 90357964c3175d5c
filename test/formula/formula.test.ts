import fc from "fast-check";
import { expect, test } from "vitest";
import { SettingError } from "../../src/errors.ts";
import { build } from "../../src/formula/build.ts";
import { derivative, domain } from "../../src/formula/calculus.ts";
import { asCondition, asNumber, emitNodes } from "../../src/formula/emit.ts";
import { Graph } from "../../src/formula/graph.ts";
import { canonical, parseFormula } from "../../src/formula/parse.ts";
import { onEachEngine, runKernel } from "../support/engines.ts";
import { normalDensity, sequence, simpson } from "../support/statistics.ts";

const parse = (text) => parseFormula(text, ["predict"]);

test.each([
  ["a*x^2+1", "(a*(x^2))+1"],
  ["-x**2", "-(x^2)"],
  ["2^-x^2", "2^(-(x^2))"],
  ["a/b/c - d - e", "(((a/b)/c)-d)-e"],
  ["-a*b", "(-a)*b"],
  ["!a < b & c || d", "((!(a<b))&c)|d"],
  ["if (x < 1) a else b + c", "ifelse(x<1, a, b+c)"],
  ["x < 1 ? a : x < 2 ? b : c", "ifelse(x<1, a, ifelse(x<2, b, c))"],
  ["`soil.nitrogen` − 1e-3", "soil.nitrogen - .001"],
])("%s is %s", (text, bracketed) => {
  expect(canonical(parse(text))).toBe(canonical(parse(bracketed)));
});

test.each([
  ["a + * b", 4, /Expected a number, a name or \(, but found "\*"/],
  ["exp(a", 5, /Expected "\)", but the formula ends/],
  ["2 x", 2, /Expected an operator/],
  ["a < x < b", 6, /cannot be chained/],
])("%s is refused at offset %d", (text, offset, message) => {
  expect(() => parse(text)).toThrow(expect.objectContaining({ offset, message: expect.stringMatching(message) }));
});

test("formulas past the limits of depth and length are refused, and overflow no stack", () => {
  for (const text of [
    "(".repeat(4000),
    "-".repeat(4000),
    "x^".repeat(4000),
    `${"x+".repeat(4000)}x`,
    "x".repeat(20_000),
  ]) {
    expect(() => parse(text)).toThrow(/A formula may/);
  }
});

test("any text is a formula or a mistake with a place inside it", () => {
  const pieces = fc.constantFrom(..."x 1 . e + - * / ^ ( ) , = < ! & ? : ` ' if else min é".split(" "), " ");
  const property = fc.property(
    fc.array(pieces).map((list) => list.join("")),
    (text) => {
      try {
        expect(canonical(parse(text))).not.toBe("");
      } catch (error) {
        expect(error).toBeInstanceOf(SettingError);
        expect(error.offset).toBeLessThanOrEqual(text.length);
      }
    },
  );
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

/** The value, derivative and domain of a formula in x, from its generated WGSL. */
async function evaluate(engine, text, points) {
  const g = new Graph();
  const x = g.input("input[i]");
  const value = build(g, parse(text), { valueFor: () => x });
  const [slope, defined] = [derivative(g, value, x), domain(g, value)];
  const body = `${emitNodes([value, slope, defined])}
    output[i] = ${asNumber(value)}; output[count + i] = ${asNumber(slope)}; output[2u * count + i] = f32(${asCondition(defined)});`;
  const output = await runKernel(engine, { files: ["formula/functions.wgsl"], body, input: points, words: 3 });
  return points.map((_, i) => ({
    value: output[i],
    slope: output[points.length + i],
    defined: output[2 * points.length + i] === 1,
  }));
}

const { abs, cos, exp, floor, log, log10, max, min, sin, sqrt, tan, tanh } = Math;

const expit = (x) => 1 / (1 + exp(-x));
const pnorm = (x) => (x > 0 ? 1 - pnorm(-x) : x < -40 ? 0 : simpson(normalDensity, x - 9 / max(1, -x / 3), x, 400));

/** Every order of magnitude of float32, of either sign, and the surroundings of 1/2 and 1. */
const SIZES = [...sequence(600, (i) => 10 ** (i / 7.9 - 37.6)), ...sequence(48, (i) => 1 + (-0.7) ** i)];
const EVERYWHERE = SIZES.flatMap((x) => [x, -x, x / 2])
  .map(Math.fround)
  .filter((x) => abs(x) > 2 ** -126);

/** A formula, its value and its derivative, and the largest x at which it is checked. */
const ELEMENTARY = [
  ["exp(x)", exp, exp],
  ["log(x)", log, (x) => 1 / x],
  ["log2(x)", Math.log2, (x) => Math.LOG2E / x],
  ["log10(x)", log10, (x) => Math.LOG10E / x],
  ["sqrt(x)", sqrt, (x) => 0.5 / sqrt(x)],
  ["abs(x)", abs, Math.sign],
  ["floor(x)", floor, () => 0],
  ["1 / x", (x) => 1 / x, (x) => -1 / x ** 2],
  ["x^3", (x) => x ** 3, (x) => 3 * x ** 2],
  ["x^-3", (x) => x ** -3, (x) => -3 * x ** -4],
  ["x^17", (x) => x ** 17, (x) => 17 * x ** 16],
  ["x^0.1", (x) => x ** 0.1, (x) => 0.1 * x ** -0.9],
  ["x^1.2", (x) => x ** 1.2, (x) => 1.2 * x ** 0.2],
  ["x^-1.5", (x) => x ** -1.5, (x) => -1.5 * x ** -2.5],
  ["x^100000", (x) => x ** 1e5, (x) => 1e5 * x ** 99_999],
  ["1.5^x", (x) => 1.5 ** x, (x) => log(1.5) * 1.5 ** x],
  ["tanh(x)", tanh, (x) => Math.cosh(x) ** -2, 1e38],
  ["expit(x)", expit, (x) => expit(x) * expit(-x)],
  ["logit(x)", (x) => log(x / (1 - x)), (x) => 1 / (x * (1 - x))],
  ["pnorm(x)", pnorm, normalDensity],
  ["sin(x)", sin, cos, 1e7],
  ["cos(x)", cos, (x) => -sin(x), 1e7],
  ["tan(x)", tan, (x) => cos(x) ** -2, 1e7],
];

onEachEngine((on) => {
  test.each(ELEMENTARY)(
    "%s and its derivative are within 1e-4 of float64 wherever float32 holds them",
    async (text, f, slopeOf, limit = Infinity) => {
      const points = EVERYWHERE.filter((x) => abs(x) < limit);
      // Near a zero that is not at 0, the rounding of an intermediate value is all that is left.
      const least = /^(sin|cos|logit)/.test(text) ? (x) => (abs(x) > 0.4 ? 4e-7 : 1e-37) : () => 1e-37;
      const isOff = (found, exact, x) => abs(exact) < 1e38 && !(abs(found - exact) <= 1e-4 * abs(exact) + least(x));
      const wrong = (await evaluate(on.engine, text, points))
        .map((found, i) => ({ x: points[i], ...found }))
        .filter(({ x, value, slope, defined }) => {
          if (Number.isNaN(f(x))) return defined;
          return abs(f(x)) < 1e38 && (!defined || isOff(value, f(x), x) || isOff(slope, slopeOf(x), x));
        });
      expect(wrong.slice(0, 5)).toEqual([]);
    },
  );

  test("a power of a subnormal number is about 0, and the logarithm of an overflow is no number", async () => {
    const [{ value, slope, defined }] = await evaluate(on.engine, "x^1.5", [1e-42]);
    expect([value, slope, defined]).toEqual([0, expect.closeTo(0, 15), true]);
    expect((await evaluate(on.engine, "log(exp(x))", [100]))[0].value).toBeGreaterThan(99);
  });

  test.each([
    ["x^3 - 2/x^2 + x^0.5 + x^1.7 + 2^x + x^x", (x) => x ** 3 - 2 / x ** 2 + x ** 0.5 + x ** 1.7 + 2 ** x + x ** x],
    ["exp(-x) * log(x) + log10(x) / sqrt(1 + x)", (x) => exp(-x) * log(x) + log10(x) / sqrt(1 + x)],
    [
      "sin(40 * x) / 40 + cos(x) * tan(x / 4) + tanh(x - 1)",
      (x) => sin(40 * x) / 40 + cos(x) * tan(x / 4) + tanh(x - 1),
    ],
    [
      "min(x, 1, 3 - x) + max(x^2, 2) + abs(1 - x) + floor(x)",
      (x) => min(x, 1, 3 - x) + max(x * x, 2) + abs(1 - x) + floor(x),
    ],
    ["expit(x) + logit(x / 3)", (x) => 1 / (1 + exp(-x)) + log(x / (3 - x))],
    ["(x > 1) * x^2 + ifelse(x <= 2 & !(x == 0.25), -x, 3)", (x) => (x > 1 ? x * x : 0) + (x <= 2 ? -x : 3)],
  ])("%s and its derivative agree with JavaScript", async (text, f) => {
    const points = [0.375, 0.75, 1.25, 2.625];
    for (const [i, { value, slope }] of (await evaluate(on.engine, text, points)).entries()) {
      const x = points[i];
      expect(abs(value - f(x))).toBeLessThan(1e-5 * (1 + abs(f(x))));
      const difference = (f(x + 1e-6) - f(x - 1e-6)) / 2e-6;
      expect(abs(slope - difference)).toBeLessThan(1e-4 * (1 + abs(difference)));
    }
  });

  test("0 to a positive power is 0, with a derivative of 0 in the exponent", async () => {
    expect(await evaluate(on.engine, "0^x", [1.5])).toEqual([{ value: 0, slope: expect.closeTo(0), defined: true }]);
  });

  test.each([
    ["log(x)", [false, false, true]],
    ["sqrt(x)", [false, true, true]],
    ["x^1.5", [false, true, true]],
    ["x^(x - x + 2)", [true, true, true]],
    ["ifelse(x > 0, log(x), 0)", [true, true, true]],
    ["max(log(x), 0)", [false, false, true]],
  ])("%s at -1, 0 and 1 is defined: %j", async (text, expected) => {
    expect((await evaluate(on.engine, text, [-1, 0, 1])).map(({ defined }) => defined)).toEqual(expected);
  });
});
