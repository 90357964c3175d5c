import { readFileSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { open } from "../../src/index.ts";
import { useEngine } from "../support/engines.ts";
import { LINES } from "../support/examples.ts";
import { mean, sequence } from "../support/statistics.ts";
import { column, newFolder, runInto, tablesIn, where, writeRows } from "../support/studies.ts";
import { dataOf, scaleOf, svgOf, textsIn } from "./figure-files.ts";

const cpu = useEngine("cpu");
const [oneWay, decay] = [newFolder(), newFolder()];
const [SUBJECTS, EACH] = [10, 4];
const groups = sequence(SUBJECTS, (id) =>
  sequence(EACH, (n) => 5 + 2 * Math.sin(3 * id) + Math.cos(7 * id + 11 * n * n)),
);
const COVARIATES = sequence(10, (i) => `w${i}`);

beforeAll(async () => {
  await runInto(oneWay, cpu.engine, {
    model: { type: "nlme", predict: "a", parameters: { a: { value: 4, sd: 1 } }, error: { additive: 1 } },
    data: { file: writeRows(groups.flatMap((values, id) => values.map((y) => ({ id, y })))) },
    methods: { free: { type: "saem" }, held: { type: "saem", model: { fixed: ["a"] } } },
  });
  const covariates = Object.fromEntries(COVARIATES.map((name) => [name, 0.01]));
  await runInto(decay, cpu.engine, {
    replicates: 1,
    model: {
      ...{ type: "nlme", predict: "a * exp(-k * t)", error: { proportional: 0.1 } },
      parameters: {
        a: { value: 100, sd: 0.3, distribution: "lognormal", covariates },
        k: { value: 1, sd: 0.1, distribution: "lognormal" },
      },
    },
    design: {
      subjects: 30,
      columns: { t: [0, 2, 4, 6], ...Object.fromEntries(COVARIATES.map((name) => [name, "normal(0, 1)"])) },
    },
    methods: LINES.methods,
    keep: { fits: 1, predictive: 1, subjects: 1, traces: 1 },
  });
  for (const folder of [oneWay, decay]) await (await open(folder)).report();
});

/** Maximum likelihood in a balanced one-way layout has a closed form, about the grand mean or a given one. */
function exactFit(centre) {
  const within = mean(groups.flatMap((values) => values.map((y) => (y - mean(values)) ** 2))) * (EACH / (EACH - 1));
  const between = EACH * mean(groups.map((values) => (mean(values) - centre) ** 2));
  const loglik =
    (-SUBJECTS / 2) * (EACH * (Math.log(2 * Math.PI) + 1) + (EACH - 1) * Math.log(within) + Math.log(between));
  return { loglik, sigma: Math.sqrt(within), error: Math.sqrt(between / (SUBJECTS * EACH)) };
}

const numbersAfter = (text, name) =>
  text
    .match(new RegExp(`^${name} +(.*)$`, "m"))[1]
    .split(/ +/)
    .map(Number);

test("a fit's table has the exact estimates, relative errors and intervals", async () => {
  const text = await (await open(oneWay)).summary();
  const centre = mean(groups.flat());
  const { sigma, error } = exactFit(centre);
  const relative = 1 / Math.sqrt(2 * SUBJECTS * (EACH - 1));
  const expected = {
    a: [centre, error, (100 * error) / centre, centre - 1.96 * error, centre + 1.96 * error],
    sigma_additive: [
      sigma,
      sigma * relative,
      100 * relative,
      ...[-1.96, 1.96].map((z) => sigma * Math.exp(z * relative)),
    ],
  };
  expect(text).toMatch(/^term +free +SE +RSE % +lower 95% +upper 95% +held +SE/m);
  for (const [term, numbers] of Object.entries(expected))
    expect(
      numbersAfter(text, term)
        .slice(0, 5)
        .map((found, i) => found / numbers[i]),
    ).toEqual(Array(5).fill(expect.closeTo(1, 2)));
});

test("models stand side by side with the exact log-likelihood, AIC and BIC, to two decimals", async () => {
  const results = await open(oneWay);
  const text = await results.summary();
  for (const [method, centre, terms] of [
    ["free", mean(groups.flat()), 3],
    ["held", 4, 2],
  ]) {
    const { loglik } = exactFit(centre);
    const [found, , , aic, bic] = numbersAfter(text, method);
    const exact = [loglik, 2 * terms - 2 * loglik, Math.log(SUBJECTS) * terms - 2 * loglik];
    for (const [i, value] of [found, aic, bic].entries()) expect(Math.abs(value - exact[i])).toBeLessThan(0.011);
    expect(text).toMatch(new RegExp(`^${method}( +-?\\d+\\.\\d\\d){5}$`, "m"));
  }
  expect(await results.summary({ format: "latex" })).toContain("RSE \\% & lower 95\\%");
  expect(readFileSync(await results.report(), "utf8")).toContain('<th class="number">BIC</th>');
});

test("a quantile plot sets the sorted residuals against the normal scores of R's qqnorm", () => {
  const drawn = where(dataOf(oneWay, "quantiles"), { method: "free" });
  const residuals = column(where(tablesIn(oneWay).fits, { method: "free" }), "residual");
  expect(column(where(drawn, { of: "residual" }), "value")).toEqual(residuals.toSorted((a, b) => a - b));
  // Φ⁻¹(0.5 / 40), and for ten values Φ⁻¹(0.625 / 10.25).
  expect(where(drawn, { of: "residual" })[0].normal_quantile).toBeCloseTo(-2.241403, 5);
  expect(where(drawn, { of: "a" })[0].normal_quantile).toBeCloseTo(-1.546635, 5);
});

test("lognormal parameters are drawn against each other as logarithms", () => {
  const modes = column(tablesIn(decay).subjects, "mode_k");
  expect(column(where(dataOf(decay, "effects"), { term: "k", scale: "log" }), "value")).toEqual(modes.map(Math.log));
  expect(textsIn(svgOf(decay, "effects"))).toEqual(expect.arrayContaining(["log a", "log k"]));
});

test("concentrations that span decades get a log axis, and other responses do not", () => {
  for (const figure of ["fits", "predictions", "predictive-check"])
    expect(scaleOf(svgOf(decay, figure), "y"), figure).toBe("log");
  expect(scaleOf(svgOf(oneWay, "predictions"), "y")).toBe("linear");
});

test("every term has its trace", () => {
  const terms = ["a", "k", "sd_a", "sd_k", "sigma_proportional", ...COVARIATES.map((name) => `beta_a_${name}`)];
  expect(textsIn(svgOf(decay, "convergence"))).toEqual(expect.arrayContaining(terms));
});
