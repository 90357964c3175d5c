import { expect, test } from "vitest";
import { useEngine } from "../support/engines.ts";
import { generator, sequence } from "../support/statistics.ts";
import { run, studyOf, writeRows } from "../support/studies.ts";

const cpu = useEngine("cpu");
const random = generator(11);

const ROWS = sequence(25).flatMap((i) => {
  const [top, knee, soil] = [9 + random.normal(), 180 + 40 * random.normal(), Math.round(80 + 20 * random.normal())];
  return [0, 50, 100, 150, 200, 250].map((dose) => ({
    site: `site ${i}`,
    dose,
    soil,
    y: top - 1e-4 * Math.min(dose - knee, 0) ** 2 + 0.3 * random.normal(),
  }));
});

const plateau = ({ shift = 0, y = 1, dose = 1 } = {}) => ({
  predict: "Ymax + B * min(dose - Xmax, 0)^2",
  parameters: {
    Ymax: { value: 8 * y + shift, sd: 2 * y },
    Xmax: { value: 150 * dose, sd: 50 * dose },
    B: { value: (-2e-4 * y) / dose ** 2 },
  },
  error: { additive: y },
});

const studyFor = (rows, model = plateau()) => ({
  model: { type: "nlme", ...model },
  data: { file: writeRows(rows), subject: "site", response: "y" },
  methods: { saem: { type: "saem" } },
});

const rowOf = async (...args) => (await run(cpu.engine, studyFor(...args))).replicates[0];

async function fitOf(...args) {
  const fit = await rowOf(...args);
  expect(fit.status).toBe("ok");
  return fit;
}

const edited = (line, change) => ROWS.map((row, i) => (i + 2 === line ? { ...row, ...change } : row));

test.each([{ shift: 1000 }, { y: 1e6 }, { y: 1e-6 }, { dose: 1e6 }, { dose: 1e-6 }])(
  "the change %j changes the fit only as it should",
  async (change) => {
    const { shift = 0, y = 1, dose = 1 } = change;
    const before = await fitOf(ROWS);
    const after = await fitOf(
      ROWS.map((row) => ({ ...row, y: row.y * y + shift, dose: row.dose * dose })),
      plateau(change),
    );
    after.Ymax -= shift;
    for (const [term, unit] of Object.entries({
      Ymax: y,
      Xmax: dose,
      B: y / dose ** 2,
      sd_Ymax: y,
      sd_Xmax: dose,
      sigma_additive: y,
    })) {
      expect(Math.abs(after[term] / unit - before[term]), term).toBeLessThan(0.15 * before[`se_${term}`]);
      expect(after[`se_${term}`] / unit / before[`se_${term}`], term).toBeCloseTo(1, 1);
    }
    expect(after.loglik + ROWS.length * Math.log(y)).toBeCloseTo(before.loglik, 0);
  },
);

test("neither the order of rows nor the subjects' names change a bit", async () => {
  const shuffled = ROWS.map((row) => ({ ...row, site: [...row.site].reverse().join("") })).sort(
    () => random.uniform() - 0.5,
  );
  expect(await fitOf(shuffled)).toEqual(await fitOf(ROWS));
});

test("a subject with only missing responses is left out and reported", async () => {
  const rows = [...ROWS, { site: "fallow", dose: 0, soil: "NA", y: "NA" }];
  expect(await fitOf(rows)).toEqual(await fitOf(ROWS));
  expect(studyOf(studyFor(rows)).scenarios[0].plan.notes).toContain("Left out 1 subject with no response: fallow.");
});

test("a subject with one row is fitted, and is shrunk more than the rest", async () => {
  const { replicates, subjects } = await run(
    cpu.engine,
    studyFor([...ROWS, { site: "lone", dose: 250, soil: 80, y: 9 }]),
  );
  expect(replicates[0]).toMatchObject({ status: "ok", note: null });
  expect(subjects.toSorted((a, b) => b.shrinkage_Xmax - a.shrinkage_Xmax)[0].subject).toBe("lone");
});

test("a covariate that is written on only one of a subject's rows holds for all of them", async () => {
  const model = plateau();
  model.parameters.Xmax.covariates = { soil: 0 };
  expect(
    await fitOf(
      ROWS.map((row) => ({ ...row, soil: row.dose === 0 ? row.soil : "" })),
      model,
    ),
  ).toEqual(await fitOf(ROWS, model));
});

const withSoil = () => ({
  ...plateau(),
  parameters: { ...plateau().parameters, Xmax: { value: 150, sd: 50, covariates: { soil: 0 } } },
});
const slope = (predict, error) => ({ predict, parameters: { b: { value: 1, sd: 1 } }, error });

test.each([
  ["a single subject", ROWS.slice(0, 6), plateau(), /line 2, column "site": site 0 is the only subject/],
  [
    "a missing covariate",
    ROWS.map((row) => ({ ...row, soil: row.site === "site 3" ? "NA" : row.soil })),
    withSoil(),
    /line 2\d, column "soil": subject site 3 has no value/,
  ],
  [
    "a covariate that varies",
    edited(9, { soil: 1 }),
    withSoil(),
    /column "soil": subject site 1 has ".*" here and ".*" on line/,
  ],
  ["a missing dose", edited(9, { dose: "" }), plateau(), /line 9, column "dose": subject site 1 has no value/],
  ["a word among numbers", edited(9, { dose: "5O" }), plateau(), /line 9, column "dose": "5O" is not a number/],
  [
    "log(0) at the start",
    ROWS,
    slope("b * log(dose)", { additive: 1 }),
    /line \d+, subject site \d+: the prediction has no finite value/,
  ],
  [
    "proportional error at a prediction of 0",
    ROWS,
    slope("b * dose", { proportional: 1 }),
    /line \d+, subject site \d+: the prediction is 0/,
  ],
  [
    "exponential error of a negative response",
    edited(9, { y: -1 }),
    slope("b", { exponential: 1 }),
    /line 9, subject site 1: the response is not positive/,
  ],
  ["an unused parameter", ROWS, slope("dose", { additive: 1 }), /does not depend on b/],
])("%s gets a message that names the place", async (_, rows, model, message) => {
  await expect(async () => fitOf(rows, model)).rejects.toThrow(message);
});

test.each([
  [
    "two random intercepts",
    ROWS,
    "a + b",
    { a: { value: 4, sd: 1 }, b: { value: 4, sd: 1 } },
    ["a", "b", "sd_a", "sd_b"],
  ],
  [
    "a product of two fixed effects",
    ROWS,
    "a + b * c * dose",
    { a: { value: 4, sd: 1 }, b: { value: 0.1 }, c: { value: 0.1 } },
    ["b", "c"],
  ],
  ["a fixed beside a random intercept", ROWS, "a + b", { a: { value: 4, sd: 1 }, b: { value: 4 } }, ["a", "b"]],
  [
    "one row for each subject",
    ROWS.filter(({ dose }) => dose === 0),
    "a",
    { a: { value: 4, sd: 1 } },
    ["sd_a", "sigma_additive"],
  ],
])(
  "in a model with %s, only the terms that the data do not identify are null",
  async (_, rows, predict, parameters, unknown) => {
    const study = { ...studyFor(rows, { predict, parameters, error: { additive: 1 } }), replicates: 20 };
    for (const fit of (await run(cpu.engine, study)).replicates) {
      expect(fit).toMatchObject({ status: "ok", note: `the data do not identify ${unknown.join(", ")}` });
      for (const term of [...Object.keys(parameters), "sd_a", "sigma_additive"])
        for (const name of [term, `se_${term}`])
          expect(fit[name], name).toEqual(unknown.includes(term) ? null : expect.any(Number));
    }
  },
);

test("a fit that is stopped short is taken on to the maximum or, if it may not be, is not converged", async () => {
  const short = { type: "saem", sampler: "rwm", iterations: [2, 0], inference: false };
  const methods = { whole: { type: "saem" }, recovered: short, stopped: { ...short, refine: "never" } };
  const [whole, recovered, stopped] = (await run(cpu.engine, { ...studyFor(ROWS), methods })).replicates;
  expect(recovered.status).toBe("ok");
  expect(Math.abs(recovered.Xmax - whole.Xmax)).toBeLessThan(0.1 * whole.se_Xmax);
  expect(stopped).toMatchObject({ status: "not converged", Xmax: expect.any(Number) });
});

test("one method's bad start fails that method alone", async () => {
  const model = {
    predict: "a + log(dose + c)",
    parameters: { a: { value: 4, sd: 1 }, c: { value: 30 } },
    error: { additive: 1 },
  };
  const methods = { good: { type: "saem" }, bad: { type: "saem", start: { c: -5 } } };
  const { replicates } = await run(cpu.engine, { ...studyFor(ROWS, model), methods });
  expect(replicates).toMatchObject([
    { status: "ok", c: expect.any(Number) },
    { status: "likelihood undefined at the start", c: null, note: expect.stringMatching(/line \d+/) },
  ]);
});

test.each([
  ["few chains", { chains: 2 }],
  ["a start near 0", { start: { sd_Ymax: 1e-6, sd_Xmax: 1e-4 } }],
])("with %s, no sd is caught at 0", async (_, method) => {
  const rows = sequence(20).flatMap((site) => {
    const [level, rise] = [10 + 2 * random.normal(), 1 + 0.5 * random.normal()];
    return [0, 1, 2, 3].map((dose) => ({ site, dose, y: level + rise * dose + random.normal() }));
  });
  const model = {
    predict: "Ymax + Xmax * dose",
    parameters: { Ymax: { value: 10, sd: 2 }, Xmax: { value: 1, sd: 0.3 } },
    error: { additive: 1 },
  };
  const fitsBy = async (saem) =>
    (await run(cpu.engine, { ...studyFor(rows, model), replicates: 50, methods: { saem: { type: "saem", ...saem } } }))
      .replicates;
  const [best] = await fitsBy({ chains: 100 });
  for (const fit of await fitsBy({ ...method, refine: "never" }))
    expect(fit).toMatchObject({ status: "ok", loglik_laplace: expect.closeTo(best.loglik_laplace, 0) });
});

test("rows that make the likelihood unbounded fail the fit, with the reason", async () => {
  const rows = ROWS.map((row) => ({ ...row, y: (row.y * row.dose) / 10 }));
  expect(await rowOf(rows, slope("b * dose", { additive: 1, proportional: 0.1 }))).toMatchObject({
    status: "likelihood unbounded",
    b: null,
    note: expect.stringMatching(/Leave out rows/),
  });
});

test("four correlated effects in few subjects keep their likelihood at a singular covariance", async () => {
  const pairs = ["a~b", "a~c", "a~d", "b~c", "b~d", "c~d"];
  const { replicates } = await run(cpu.engine, {
    replicates: 40,
    model: {
      type: "nlme",
      predict: "a + b * t + c * t^2 + d * x",
      parameters: {
        a: { value: 10, sd: 2 },
        b: { value: 1, sd: 0.2 },
        c: { value: 0.1, sd: 0.02 },
        d: { value: 1, sd: 0.1 },
      },
      correlations: Object.fromEntries(pairs.map((pair) => [pair, 0.2])),
      error: { additive: 1 },
    },
    design: { subjects: 15, columns: { t: sequence(8), x: [0, 1, 1, 0, 1, 0, 0, 1] } },
    methods: { fit: { type: "saem" } },
  });
  for (const fit of replicates) {
    expect(fit).toMatchObject({ status: "ok", se_sigma_additive: expect.any(Number) });
    // Laplace's approximation is exact for a linear model.
    expect(fit.loglik).toBeCloseTo(fit.loglik_laplace, 1);
  }
});
