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

const fitOf = async (...args) => (await run(cpu.engine, studyFor(...args))).replicates[0];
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
  ["two random intercepts", ROWS, "a + b", { a: { value: 4, sd: 1 }, b: { value: 4, sd: 1 } }],
  [
    "a product of two fixed effects",
    ROWS,
    "a + b * c * dose",
    { a: { value: 4, sd: 1 }, b: { value: 0.1 }, c: { value: 0.1 } },
  ],
  ["a fixed beside a random intercept", ROWS, "a + b", { a: { value: 4, sd: 1 }, b: { value: 4 } }],
  ["one row for each subject", ROWS.filter(({ dose }) => dose === 0), "a", { a: { value: 4, sd: 1 } }],
])(
  "an unidentifiable model, %s, keeps its fit, with null standard errors and the reason",
  async (_, rows, predict, parameters) => {
    const study = { ...studyFor(rows, { predict, parameters, error: { additive: 1 } }), replicates: 20 };
    for (const fit of (await run(cpu.engine, study)).replicates) {
      expect(fit).toMatchObject({
        status: "ok",
        a: expect.any(Number),
        se_a: null,
        se_sigma_additive: null,
        note: expect.stringMatching(/do not identify/),
      });
    }
  },
);

test("a fit that is stopped early says so", async () => {
  const study = { ...studyFor(ROWS), methods: { saem: { type: "saem", iterations: [0, 0] } } };
  Object.assign(study.model, {
    error: { additive: 0.25 },
    parameters: { Ymax: { value: 9, sd: 1 }, Xmax: { value: 180, sd: 35 }, B: { value: -1e-4 } },
  });
  expect((await run(cpu.engine, study)).replicates[0].note).toMatch(/stopped short of the maximum/);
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
  for (const { loglik_laplace } of await fitsBy(method)) expect(best.loglik_laplace - loglik_laplace).toBeLessThan(0.5);
});

test("rows that make the likelihood unbounded fail the fit, with the reason", async () => {
  const rows = ROWS.map((row) => ({ ...row, y: (row.y * row.dose) / 10 }));
  expect(await fitOf(rows, slope("b * dose", { additive: 1, proportional: 0.1 }))).toMatchObject({
    status: "likelihood unbounded",
    b: null,
    note: expect.stringMatching(/Leave out rows/),
  });
});
