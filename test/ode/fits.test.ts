import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { hasGpu, useEngine } from "../support/engines.ts";
import { expectMean, median } from "../support/statistics.ts";
import { column, hasShared, reference, run, sharedData, writeRows } from "../support/studies.ts";

const cpu = useEngine("cpu");

const lognormal = (value, sd = 0) => ({ value, sd, distribution: "lognormal" });
const ORAL = { depot: "-ka * depot", central: "ka * depot - CL / V * central" };

describe.skipIf(!hasShared)("theophylline as an ODE with dose records", () => {
  async function fitsOf(engine, solver, method, replicates) {
    const [, ...lines] = readFileSync(sharedData("theo.csv"), "utf8")
      .trim()
      .split("\n")
      .map((line) => line.split(","));
    const rows = lines.flatMap(([ID, dose, TIME, DV], i) => [
      ...(ID === lines[i - 1]?.[0] ? [] : [{ ID, TIME: 0, AMT: dose, DV: ".", EVID: 1 }]),
      { ID, TIME, AMT: ".", DV, EVID: 0 },
    ]);
    const { model, ...expected } = reference("nlme").find(({ name }) => name === "theophylline");
    const study = {
      replicates,
      model: { ...model, predict: "central / V", odes: ORAL, solver },
      data: { file: writeRows(rows) },
      methods: { saem: { type: "saem", ...method } },
      keep: { predictive: 0, fits: Number(engine.name === "gpu") },
    };
    return { fits: (await run(engine, study)).replicates, ...expected };
  }

  function expectReference({ fits, terms, loglik }) {
    for (const [term, { ml, se }] of Object.entries(terms)) {
      const [estimate, error] = [term, `se_${term}`].map((name) => median(column(fits, name)));
      expect(Math.abs(estimate - ml) / se, term).toBeLessThan(term.startsWith("sd_") ? 0.5 : 0.3);
      expect(Math.abs(error / se - 1), `se_${term}`).toBeLessThan(term.startsWith("sd_") ? 0.3 : 0.15);
    }
    expect(Math.abs(median(column(fits, "loglik")) - loglik)).toBeLessThan(0.5);
  }

  test.each([
    ["exact", {}],
    ["adaptive", {}],
    ["adaptive", { sampler: "mala", chains: 5 }],
  ])("by the %s solver with %j, it meets the reference", async (solver, method) => {
    expectReference(await fitsOf(cpu.engine, solver, method, 4));
  });

  describe.skipIf(!hasGpu)("on the gpu engine", () => {
    const gpu = useEngine("gpu");
    test("it meets the reference", async () => {
      expectReference(await fitsOf(gpu.engine, "exact", { chains: 4, iterations: [100, 100] }, 2));
    });
  });
});

/** From reference.R. */
const NLMIXR2 = JSON.parse(readFileSync(new URL("nlmixr2.json", import.meta.url), "utf8"));

const MODELS = {
  michaelis: {
    odes: { depot: "-ka * depot", central: "ka * depot - Vmax * central / (Km * V + central)" },
    parameters: { ka: lognormal(1, 0.5), V: lognormal(25, 0.5), Vmax: lognormal(25, 0.5), Km: lognormal(5) },
    error: { proportional: 0.3 },
  },
  censored: {
    odes: ORAL,
    parameters: { ka: lognormal(1, 0.5), V: lognormal(25, 0.5), CL: lognormal(3, 0.5) },
    error: { additive: 0.5 },
  },
};

const studyFor = (name, method, more = {}) => ({
  model: { type: "nlme", predict: "central / V", ...MODELS[name], ...more },
  data: { file: join(import.meta.dirname, `${name}.csv`) },
  keep: { fits: 0, predictive: 0 },
  methods: { saem: { type: "saem", ...method } },
});

test.each(Object.keys(MODELS))("the %s fit is within half a standard error of nlmixr2's", async (name) => {
  const [fit] = (await run(cpu.engine, studyFor(name, { chains: 4 }))).replicates;
  // nlmixr2 gives no standard error for an sd, so there ours serves as the yardstick.
  for (const [term, { estimate, se = fit[`se_${term}`] }] of Object.entries(NLMIXR2[name]))
    expect(Math.abs(fit[term] - estimate) / se, term).toBeLessThan(0.5);
  expect(fit.failed_solves).toBeLessThan(0.001);
});

test("proposals whose solve fails are counted, and a fit where that is common says so", async () => {
  const method = { sampler: "rwm", chains: 1, iterations: [20, 0], inference: false };
  const parameters = { ...MODELS.censored.parameters, ka: lognormal(1, 2) };
  const { replicates, outcomes } = await run(
    cpu.engine,
    studyFor("censored", method, { solver: "adaptive", steps: 15, parameters }),
  );
  expect(replicates[0].status).toBe("ok");
  expect(replicates[0].failed_solves).toBeGreaterThan(0.02);
  expect(outcomes.at(-1).note).toMatch(/ODEs could not be solved for over 2% of the proposals/);
  await expect(
    run(cpu.engine, studyFor("censored", { ...method, start: { ka: 500 } }, { solver: "adaptive", steps: 15 })),
  ).rejects.toThrow(/censored.csv, line \d+, subject \d+: the ODEs cannot be solved at the starting values/);
});

test.each(["proportional", "exponential"])(
  "censored rows before the drug arrives, where the prediction is 0, do not bias a lag under %s error",
  async (kind) => {
    const parameters = { ka: lognormal(1.5), V: lognormal(30, 0.2), CL: lognormal(3, 0.3), tlag: lognormal(0.4, 0.3) };
    const { replicates } = await run(cpu.engine, {
      replicates: 12,
      model: {
        type: "nlme",
        odes: ORAL,
        doses: { depot: { lag: "tlag" } },
        predict: "central / V",
        parameters,
        error: { [kind]: 0.15 },
        lloq: 0.05,
      },
      design: { subjects: 32, doses: { amt: 100 }, columns: { time: [0, 0.25, 0.5, 1, 2, 8] } },
      methods: { saem: { type: "saem", chains: 1, iterations: [200, 50], inference: false, start: { tlag: 0.1 } } },
    });
    expect(new Set(column(replicates, "failed_solves"))).toEqual(new Set([0]));
    expectMean(column(replicates, "tlag"), 0.4);
    expectMean(column(replicates, `sigma_${kind}`), 0.15);
  },
);

test("a state that is spent before the next dose does not keep the adaptive solver from a steady state", async () => {
  const parameters = { ka: lognormal(2, 0.3), V: lognormal(30, 0.3), CL: lognormal(3, 0.3) };
  const { replicates } = await run(cpu.engine, {
    replicates: 2,
    model: {
      type: "nlme",
      odes: ORAL,
      solver: "adaptive",
      predict: "central / V",
      parameters,
      error: { proportional: 0.1 },
    },
    design: { subjects: 40, doses: { amt: 100, ss: 1, ii: 24 }, columns: { time: [1, 4, 20] } },
    methods: { saem: { type: "saem", sampler: "rwm", chains: 1, iterations: [20, 0], inference: false } },
  });
  for (const fit of replicates) expect(fit).toMatchObject({ status: "ok", failed_solves: expect.closeTo(0, 3) });
});
