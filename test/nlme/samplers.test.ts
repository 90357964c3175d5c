import { expect, test } from "vitest";
import { onEachEngine } from "../support/engines.ts";
import {
  correlation,
  dot,
  expectMean,
  invert,
  mean,
  normalDensity,
  sd,
  sequence,
  simpson,
} from "../support/statistics.ts";
import { column, run, where, writeRows } from "../support/studies.ts";

const SAMPLERS = ["rwm", "tuned", "mala", "laplace"];
const SUBJECTS = 200;

/** Many subjects with the same data give independent chains on one conditional law. */
async function chainsOf(engine, rows, model, method) {
  const data = {
    file: writeRows(sequence(SUBJECTS).flatMap((id) => rows.map((row) => ({ id, ...row })))),
    subject: "id",
    response: "y",
  };
  const tables = await run(engine, {
    model: { type: "nlme", ...model },
    data,
    methods: { mcmc: { type: "mcmc", draws: 300, ...method } },
    keep: { chains: 1 },
  });
  const chains = sequence(SUBJECTS, (i) => tables.chains.slice(300 * i, 300 * (i + 1)));
  return {
    ...tables,
    chains,
    expectMoment: (f, expected) =>
      expectMean(
        chains.map((chain) => mean(chain.map(f))),
        expected,
        `${f}`,
      ),
  };
}

const LINEAR_ROWS = [
  { t: 0, y: 2.5 },
  { t: 1, y: 1 },
  { t: 2, y: 4 },
];
const LINEAR = {
  predict: "a + b * t",
  parameters: { a: { value: 1, sd: 2 }, b: { value: -1, sd: 0.5 } },
  correlations: { "a~b": 0.6 },
  error: { additive: 1.5 },
};

function linearConditional() {
  const prior = invert([
    [4, 0.6],
    [0.6, 0.25],
  ]).inverse;
  const X = [
    [1, 1, 1],
    [0, 1, 2],
  ];
  const covariance = invert(prior.map((line, i) => line.map((value, j) => value + dot(X[i], X[j]) / 2.25))).inverse;
  const pull = prior.map((line, i) => dot(line, [1, -1]) + dot(X[i], column(LINEAR_ROWS, "y")) / 2.25);
  return { covariance, centre: covariance.map((line) => dot(line, pull)) };
}

onEachEngine((on) => {
  test.each(SAMPLERS)("%s leaves the conditional law of a linear model invariant", async (sampler) => {
    const { expectMoment } = await chainsOf(on.engine, LINEAR_ROWS, LINEAR, { sampler });
    const { centre, covariance } = linearConditional();
    expectMoment(({ a }) => a, centre[0]);
    expectMoment(({ b }) => b, centre[1]);
    expectMoment(({ a }) => (a - centre[0]) ** 2, covariance[0][0]);
    expectMoment(({ b }) => (b - centre[1]) ** 2, covariance[1][1]);
    expectMoment(({ a, b }) => (a - centre[0]) * (b - centre[1]), covariance[0][1]);
  });

  test.each(SAMPLERS)(
    "%s leaves the conditional law of a nonlinear model with proportional error invariant",
    async (sampler) => {
      const rows = [
        { t: 1, y: 6 },
        { t: 2, y: 2 },
      ];
      const model = {
        predict: "10 / (1 + k * t)",
        parameters: { k: { value: 1, sd: 0.5, distribution: "lognormal" } },
        error: { proportional: 0.4 },
      };
      const given = (x) =>
        rows.map(({ t, y }) => normalDensity(y, 10 / (1 + Math.exp(x) * t), 4 / (1 + Math.exp(x) * t)));
      const integral = (f) => simpson((x) => f(x) * given(x)[0] * given(x)[1] * normalDensity(x, 0, 0.5), -4, 4, 2000);
      const { expectMoment } = await chainsOf(on.engine, rows, model, { sampler });
      for (const f of [(x) => x, (x) => x * x, (x) => 1 / (1 + Math.exp(8 * x + 4))]) {
        expectMoment(({ k }) => f(Math.log(k)), integral(f) / integral(() => 1));
      }
    },
  );

  test("diagnostics are those of the kept chains", async () => {
    const { chains, subjects, autocorrelations, replicates } = await chainsOf(on.engine, LINEAR_ROWS, LINEAR, {
      sampler: "tuned",
    });
    const a = column(chains[0], "a");
    const jumps = a.slice(1).map((value, i) => value - a[i]);
    expect(subjects[0].subject).toBe(chains[0][0].subject);
    expect(subjects[0].mjsd_a / mean(jumps.map((jump) => jump ** 2))).toBeCloseTo(1, 4);
    expect(Math.abs(subjects[0].acceptance - mean(jumps.map((jump) => Number(jump !== 0))))).toBeLessThanOrEqual(
      1 / 299,
    );
    expect(Math.abs(subjects[0].acf1_a - correlation(a.slice(1), a.slice(0, -1)))).toBeLessThan(0.03);
    expect(where(autocorrelations, { lag: 1 })[0].a).toBe(replicates[0].acf1_a);
    // The variance of 200 chain means has a relative error of 10%.
    expect(mean(column(subjects, "var_mean_a")) / sd(chains.map((chain) => mean(column(chain, "a")))) ** 2).toBeCloseTo(
      1,
      0.1,
    );
  });

  test("on a linear model Laplace's proposal is exact, and SAEM's conditional estimates have their closed form", async () => {
    const { replicates } = await chainsOf(on.engine, LINEAR_ROWS, LINEAR, { sampler: "laplace" });
    expect(replicates[0].acceptance).toBe(1);

    const data = {
      file: writeRows(sequence(40).flatMap((id) => LINEAR_ROWS.map((row) => ({ id, ...row })))),
      subject: "id",
      response: "y",
    };
    const methods = { saem: { type: "saem", iterations: [0, 0] } };
    const { subjects, replicates: fits } = await run(on.engine, { model: { type: "nlme", ...LINEAR }, data, methods });
    const { centre, covariance } = linearConditional();
    expect(subjects[0]).toMatchObject({ mode_a: expect.closeTo(centre[0], 4), mode_b: expect.closeTo(centre[1], 4) });
    expect(subjects[0].mean_a).toBeCloseTo(centre[0], 4);
    expect(subjects[0].shrinkage_b).toBeCloseTo(covariance[1][1] / 0.25, 4);
    expect(fits[0].shrinkage_a).toBeCloseTo(1 - (centre[0] - 1) ** 2 / 4, 4);
    const marginal = invert(
      LINEAR_ROWS.map(({ t }, i) =>
        LINEAR_ROWS.map(({ t: s }, j) => 4 + 0.6 * (t + s) + 0.25 * t * s + (i === j ? 2.25 : 0)),
      ),
    );
    const residuals = LINEAR_ROWS.map(({ t, y }) => y - 1 + t);
    const exact =
      -20 *
      (3 * Math.log(2 * Math.PI) +
        marginal.logDeterminant +
        dot(
          residuals,
          marginal.inverse.map((line) => dot(line, residuals)),
        ));
    expect(fits[0].loglik_laplace).toBeCloseTo(exact, 2);
  });
});
