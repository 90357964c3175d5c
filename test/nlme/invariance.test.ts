/** A fit does not depend on how its problem is written. */

import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { onEachEngine, useEngine } from "../support/engines.ts";
import { expectMean, generator, sequence } from "../support/statistics.ts";
import { column, run, studyOf, writeRows } from "../support/studies.ts";

const cpu = useEngine("cpu");

const studyFor = (rows, model, start = {}) => ({
  model: { type: "nlme", ...model },
  data: { file: writeRows(rows) },
  keep: { fits: 0, predictive: 0, subjects: 0, traces: 0 },
  methods: { fit: { type: "saem", start } },
});

async function fitOf(engine, ...args) {
  const [fit] = (await run(engine, studyFor(...args))).replicates;
  expect(fit).toMatchObject({ status: "ok" });
  return fit;
}

function simulate(times, subject) {
  const random = generator(3);
  return sequence(24).flatMap((id) => {
    const [at, w] = [subject(random.normal), Math.round(10 * random.normal())];
    return times.slice(id % 3).map((t) => ({ id, w, t, y: at(t) }));
  });
}

/** `expected` gives each term from the first fit's. Their standard errors change by `factors`. */
function expectSame(after, before, expected, factors = {}) {
  for (const [term, value] of Object.entries(expected))
    expect(Math.abs(after[term] - value) / after[`se_${term}`], term).toBeLessThan(0.1);
  for (const [term, factor] of Object.entries(factors))
    expect(after[`se_${term}`] / before[`se_${term}`] / factor, `se_${term}`).toBeCloseTo(1, 1);
}

const property = (numRuns, ...args) => fc.assert(fc.asyncProperty(...args), { seed: 12, numRuns, endOnFailure: true });
const units = fc.constantFrom(1e-4, 0.3, 1, 60, 86_400);
const origins = fc.constantFrom(0, 45, -2015.1, 1e6, 1_700_000_123);

onEachEngine((on, engine) => {
  const runs = engine === "cpu" ? 12 : 2;

  test("a correlated random line follows any origin and unit of its time, its response and a covariate", async () => {
    const rows = simulate([0, 1, 2, 3, 4, 5, 6], (normal) => {
      const [a, b] = [10 + 2 * normal(), 1 + 0.4 * normal()];
      return (t) => a + b * t + 0.3 * normal();
    });
    const modelIn = (y, t) => ({
      predict: "a + b * t",
      parameters: { a: { value: 5 * y, sd: y, covariates: { w: 0 } }, b: { value: 0, sd: y / t } },
      correlations: { "a~b": 0 },
      error: { additive: y },
    });
    const before = await fitOf(on.engine, rows, modelIn(1, 1));
    await property(runs, units, units, origins, origins, origins, async (y, t, t0, y0, w0) => {
      const moved = rows.map((row) => ({ ...row, t: (row.t + t0) * t, y: (row.y + y0) * y, w: row.w + w0 }));
      const after = await fitOf(on.engine, moved, modelIn(y, t));
      const { a, b, sd_a, sd_b, cor_a_b, beta_a_w, sigma_additive } = before;
      const same = { b: (b * y) / t, sd_b: (sd_b * y) / t, beta_a_w: beta_a_w * y, sigma_additive: sigma_additive * y };
      const spread = Math.sqrt(sd_a ** 2 - 2 * t0 * cor_a_b * sd_a * sd_b + (t0 * sd_b) ** 2);
      expectSame(
        after,
        before,
        { ...same, a: (a + y0 - b * t0 - beta_a_w * w0) * y, sd_a: spread * y },
        { b: y / t, sd_b: y / t, beta_a_w: y },
      );
      expect(after.loglik + rows.length * Math.log(y)).toBeCloseTo(before.loglik, 1);
    });
  });

  test("so does a logistic curve on a baseline", async () => {
    const rows = simulate([0, 2, 4, 6, 8, 10, 12, 14, 16], (normal) => {
      const [low, middle] = [3 + 0.5 * normal(), 9 + normal()];
      return (t) => low + (10 - low) / (1 + Math.exp((middle - t) / 1.5)) + 0.3 * normal();
    });
    const modelIn = (t, t0, y0) => ({
      predict: "low + (high - low) / (1 + exp((middle - t) / width))",
      parameters: {
        low: { value: y0 + 2, sd: 1 },
        high: { value: y0 + 12 },
        middle: { value: (t0 + 7) * t, sd: t },
        width: { value: 2 * t, distribution: "lognormal" },
      },
      error: { additive: 1 },
    });
    const before = await fitOf(on.engine, rows, modelIn(1, 0, 0));
    await property(runs, units, origins, origins, async (t, t0, y0) => {
      const moved = rows.map((row) => ({ ...row, t: (row.t + t0) * t, y: row.y + y0 }));
      const after = await fitOf(on.engine, moved, modelIn(t, t0, y0));
      const { low, high, middle, width, sd_middle } = before;
      const expected = {
        low: low + y0,
        high: high + y0,
        middle: (middle + t0) * t,
        width: width * t,
        sd_middle: sd_middle * t,
      };
      expectSame(after, before, expected, { low: 1, middle: t, width: t });
      expect(after.loglik).toBeCloseTo(before.loglik, 1);
    });
  });

  test.each(["b * log(t / T)", "b * (t - T) + c * sin(t)", "b * (t - T) + c * (t > 2012)"])(
    "a + %s has one maximum for every origin T, with or without a covariate of both effects",
    async (rest) => {
      const rows = simulate([2008, 2009, 2010, 2011, 2012, 2013, 2014], (normal) => {
        const [a, b] = [10 + 2 * normal(), 1 + 0.4 * normal()];
        return (t) => a + b * (t - 2011) + 0.3 * normal();
      });
      for (const covariates of [{}, { covariates: { w: 0 } }]) {
        const effect = { value: 0, sd: 1, ...covariates };
        const modelAt = (origin) => ({
          predict: `a + ${rest.replace("T", origin)}`,
          parameters: { a: effect, b: effect, ...(rest.includes("c *") && { c: { value: 0 } }) },
          correlations: { "a~b": 0 },
          error: { additive: 1 },
        });
        const [near, far] = [await fitOf(on.engine, rows, modelAt(2011)), await fitOf(on.engine, rows, modelAt(1))];
        expectSame(far, near, { b: near.b, sd_b: near.sd_b }, { b: 1, sd_b: 1 });
        expect(far.loglik).toBeCloseTo(near.loglik, 1);
      }
    },
  );
});

describe("from values five times off, and sds and errors a hundred times off", () => {
  const lognormal = (value, sd) => ({ value, sd, distribution: "lognormal" });
  const rows = simulate([0.25, 0.5, 1, 2, 4, 6, 9, 12, 24], (normal) => {
    const [ka, V, CL] = [1.5 * Math.exp(0.5 * normal()), 30 * Math.exp(0.15 * normal()), 3 * Math.exp(0.3 * normal())];
    return (t) => ((300 * ka) / (V * ka - CL)) * (Math.exp((-CL / V) * t) - Math.exp(-ka * t)) * (1 + 0.1 * normal());
  });
  const factors = (size) => fc.constantFrom(1 / size, 1, size);

  test.each(["additive", "proportional", "exponential"])(
    "an oral dose with %s error has the same fit",
    async (kind) => {
      const parameters = { ka: lognormal(1.5, 0.4), V: lognormal(30, 0.2), CL: lognormal(3, 0.3) };
      const model = {
        predict: "300 * ka / (V * ka - CL) * (exp(-CL / V * t) - exp(-ka * t))",
        parameters,
        error: { [kind]: 0.2 },
      };
      const near = { ka: 1.5, V: 30, CL: 3, sd_ka: 0.4, sd_V: 0.2, sd_CL: 0.3, [`sigma_${kind}`]: 0.2 };
      const before = await fitOf(cpu.engine, rows, model);
      const starts = fc.record(
        Object.fromEntries(
          Object.entries(near).map(([term, value], i) => [
            term,
            factors(i < 3 ? 5 : 100).map((factor) => factor * value),
          ]),
        ),
      );
      await property(12, starts, async (start) => {
        const after = await fitOf(cpu.engine, rows, model, start);
        expectSame(after, before, Object.fromEntries(Object.keys(near).map((term) => [term, before[term]])), { CL: 1 });
      });
    },
  );
});

describe("origins that no parameter takes up", () => {
  const rows = simulate(
    sequence(9, (i) => 3 * i),
    (normal) => {
      const level = 5 + normal();
      return (t) => level + 2 * Math.sin(t / 4) + 0.2 * normal();
    },
  );
  const wave = (time) => ({
    predict: `level + height * sin(${time} / 4)`,
    parameters: { level: { value: 1, sd: 1 }, height: { value: 1 } },
    error: { additive: 1 },
  });
  const late = rows.map((row) => ({ ...row, t: row.t + 1_700_000_000 }));

  test("one that the formula subtracts is taken off exactly", async () => {
    const [before, after] = [
      await fitOf(cpu.engine, rows, wave("t")),
      await fitOf(cpu.engine, late, wave("(t - 1.7e9)")),
    ];
    expectSame(after, before, { height: before.height, sigma_additive: before.sigma_additive });
  });

  test("a column that float32 cannot hold is refused, with what to subtract", () => {
    expect(() => studyOf(studyFor(late, wave("t")))).toThrow(/t varies too little .* Subtract 17000000\d0 from it/);
  });

  test("a response that it cannot hold fails, with what to subtract", async () => {
    const model = {
      ...wave("t"),
      parameters: { level: { value: 1e6, sd: 1e-6, distribution: "lognormal" }, height: { value: 1 } },
    };
    const { replicates } = await run(
      cpu.engine,
      studyFor(
        rows.map((row) => ({ ...row, y: row.y + 1e6 })),
        model,
      ),
    );
    expect(replicates[0]).toMatchObject({
      status: "beyond float32",
      height: null,
      note: expect.stringMatching(/Subtract 10000\d0 from the response/),
    });
  });
});

test("responses of a million, at seconds since 1970, are simulated and fitted without bias", async () => {
  const parameters = { a: { value: 1e6 - 1.7e7, sd: 1 }, b: { value: 0.01 } };
  const { replicates } = await run(cpu.engine, {
    replicates: 200,
    model: { type: "nlme", predict: "a + b * t", parameters, error: { additive: 0.1 } },
    design: { subjects: 100, columns: { t: sequence(6, (i) => 1.7e9 + 10 * i) } },
    methods: { fit: { type: "saem" } },
  });
  expectMean(column(replicates, "b"), 0.01);
  // Maximum likelihood divides by 500 where there are 499 degrees of freedom.
  expectMean(
    column(replicates, "sigma_additive").map((sd) => sd * sd),
    (0.01 * 499) / 500,
  );
});
