import { join } from "node:path";
import { Dictionary, Int32, Table, tableToIPC, Utf8, vectorFromArray } from "apache-arrow";
import { expect, test } from "vitest";
import { ranef, studyFile } from "../support/command.ts";
import { readRows, writeFile } from "../support/studies.ts";

const lognormal = (value) => ({ value, sd: 0.3, distribution: "lognormal" });
const MODEL = {
  type: "nlme",
  odes: { central: "-CL / V * central" },
  predict: "central / V",
  parameters: { CL: lognormal(3), V: lognormal(30) },
  error: { proportional: 0.1 },
};
const METHODS = { fit: { type: "saem", sampler: "rwm", iterations: [10, 5], inference: false } };

const studyOn = (file, data = {}, model = {}) =>
  studyFile({ model: { ...MODEL, ...model }, data: { file, ...data }, methods: METHODS });
const caseFile = (name) => join(import.meta.dirname, "../data/saved", `pk-${name}.csv`);

function fitOf(...args) {
  const { cwd, stderr } = ranef("run", studyOn(...args), "--engine", "cpu", "--out", "out");
  expect(stderr).toMatch(/Computed 1 fit/);
  return readRows(join(cwd, "out", "replicates.arrow"));
}

test("files with comments, BLQ, clock times, dates or identifiers that come back give the clean file's fit", () => {
  const limit = { lloq: 0.5 };
  const clean = fitOf(caseFile("clean"), {}, limit);
  expect(clean[0].CL).toBeGreaterThan(1);
  for (const name of ["commented-row", "clock-times", "date-times"])
    expect(fitOf(caseFile(name), {}, limit), name).toEqual(clean);
  expect(fitOf(caseFile("blq")), "with no limit in the model").toEqual(clean);
  expect(fitOf(caseFile("reused-ids"), { split_ids: true }, limit)).toEqual(clean);
  const { status, stderr } = ranef("run", studyOn(caseFile("reused-ids")));
  expect([status, stderr]).toEqual([2, expect.stringMatching(/line 32, .*identifier 1 comes back.*split_ids: true/)]);
});

/** Two subjects with these rows. A % stands for the subject. */
const fileOf = (header, ...rows) =>
  writeFile("pk.csv", [header, ...[1, 2].flatMap((id) => rows.map((row) => row.replaceAll("%", id)))].join("\n"));

/** The rows of subject 1 as ranef has read them. */
function read(...args) {
  const { stdout, stderr } = ranef("simulate", studyOn(...args), "--engine", "cpu");
  return stdout ? stdout.split("\n").filter((line) => line.startsWith("1,")) : stderr;
}

const CLEAN = ["1,0,1,100,1,", "1,1.5,0,0,0,3", "1,26,0,0,0,2"];
const RESPONSE = { predict: MODEL.predict, error: MODEL.error };
const TWO_RESPONSES = ["ID,TIME,AMT,DV,DVID", "%,0,100,.,0", "%,1.5,.,3,2", "%,2,.,90,1", "%,26,.,2,2"];

test.each([
  [
    "a remark, an @ and a repeated header",
    [
      "ID,TIME,AMT,DV",
      "%,0,100,.",
      "C remark,,,",
      "C with no cells",
      "%,1.5,.,3",
      "@%,2,.,9",
      "%,26,.,2",
      "ID,TIME,AMT,DV",
    ],
  ],
  [
    "comments that start with any letter",
    ["ID,TIME,AMT,DV", "%,0,100,.", "x,1,.,9", "%,1.5,.,3", "%,26,.,2"],
    { comments: "@" },
  ],
  [
    "a filter on the response, a level and two columns",
    [
      "ID,TIME,AMT,DV,ARM,WT",
      "%,0,100,.,a,50",
      "%,1,.,-9,a,50",
      "%,1.5,.,3,a,.",
      "%,2,.,9,b,50",
      "%,26,.,2,a,50",
      "9%,x,.,5,a,1",
    ],
    { filter: '!(ARM == "b" | DV <= 0) & ID * WT != 91 & ID < 92' },
  ],
  ["a filter on the kind of response", TWO_RESPONSES, { filter: "DVID == 2" }],
  [
    "one response of two",
    TWO_RESPONSES,
    {},
    { predict: undefined, error: undefined, responses: { c: { ...RESPONSE, dvid: 2 } } },
  ],
  ["NONMEM's DATE", ["ID,DATE,TIME,AMT,DV", "%,3/1/21,22:30,100,.", "%,3/2/21,0:00,.,3", "%,3/3/21,0:30,.,2"]],
  [
    "DAT1 and hours of the day",
    ["ID,DAT1,TIME,AMT,DV", "%,1-3-2021,22.5,100,.", "%,2-3-2021,0,.,3", "%,3-3-2021,0.5,.,2"],
  ],
  [
    "zones, across a change of the clocks",
    ["ID,TIME,AMT,DV", "%,2021-03-28T01:00+01:00,100,.", "%,2021-03-28T03:30:00+02:00,.,3", "%,2021-03-29T02:00Z,.,2"],
  ],
])("a file with %s is read as the clean one", (_, lines, data, model) => {
  // Columns that the model does not use are written too, before the response.
  const used = (line) =>
    line
      .split(",")
      .toSpliced(5, lines[0].endsWith("ARM,WT") ? 2 : 0)
      .join();
  expect(read(fileOf(...lines), data, model).map(used)).toEqual(CLEAN);
});

test("ADM names a dose's state by its place, or as data.routes says", () => {
  const odes = { depot: "-depot", central: "depot - CL / V * central" };
  const file = fileOf("ID,TIME,AMT,Y,ADM", "%,0,100,.,2", "%,1,50,.,1", "%,2,.,3,.");
  expect(read(file, {}, { odes }).slice(0, 2)).toEqual(["1,0,1,100,2,", "1,1,1,50,1,"]);
  expect(read(file, { routes: { 1: "central", 2: "depot" } }, { odes }).slice(0, 2)).toEqual([
    "1,0,1,100,1,",
    "1,1,1,50,2,",
  ]);
});

test("censored cells take their limits from themselves or from a column", () => {
  const file = fileOf("ID,TIME,AMT,DV,LLOQ", "%,0,100,.,.", "%,1,.,> 50,1", "%,2,.,3,1", "%,3,.,<0.5,1", "%,4,.,BQL,2");
  expect(
    read(file)
      .slice(1)
      .map((line) => line.split(",").slice(-2).join()),
  ).toEqual(["50,-1", "3,0", "0.5,1", "2,1"]);
});

test("LIMIT is the other end of a censored row's interval", () => {
  const file = fileOf("ID,TIME,AMT,DV,CENS,LIMIT", "%,0,100,.,.,.", "%,1,.,50,-1,80", "%,2,.,3,0,0", "%,3,.,<0.5,.,0");
  expect(read(file).slice(1)).toEqual(["1,1,0,0,0,50,-1,80", "1,2,0,0,0,3,0,", "1,3,0,0,0,0.5,1,0"]);
});

test("a file with no responses is the design of a simulation", () => {
  const exact = { parameters: { CL: { value: 3, sd: 1e-9 }, V: { value: 30 } }, error: { additive: 1e-9 } };
  for (const file of [fileOf("ID,TIME,AMT", "%,0,90", "%,10,."), fileOf("ID,TIME,AMT,DV", "%,0,90,.", "%,10,.,.")]) {
    expect(Number(read(file, { resample: "simulate" }, exact)[1].split(",").at(-1))).toBeCloseTo(3 / Math.E, 5);
    expect(read(file)).toMatch(/resample: simulate/);
  }
});

const termsOn = (file, covariates, data) => {
  const model = {
    odes: undefined,
    predict: "a",
    parameters: { a: { value: 1, sd: 1, covariates } },
    error: { additive: 1 },
  };
  return Object.keys(fitOf(file, data, model)[0]).filter((name) => name.startsWith("beta_"));
};

test("levels such as 3+, a column named __proto__, and numbers that are levels are covariates", () => {
  const rows = ["1", "2", "3+", "10"].flatMap((level, i) =>
    [0, 1, 2, 3].map((j) => `${2 * i + (j >> 1)},${i + j},${level},${5 + 5 * (j >> 1)}`),
  );
  const file = writeFile("levels.csv", ["id,y,__proto__,site", ...rows].join("\n"));
  expect(termsOn(file, JSON.parse('{"__proto__": 0, "site": 0}'), { categorical: ["site"] })).toEqual(
    ["__proto___2", "__proto___3+", "__proto___10", "site_10"].map((name) => `beta_a_${name}`),
  );
});

test("an Arrow factor whose levels look like numbers is categorical", () => {
  const id = [1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 6];
  const dose = vectorFromArray(
    id.map((i) => ["5", "10", "20"][i % 3]),
    new Dictionary(new Utf8(), new Int32()),
  );
  const table = new Table({ id: vectorFromArray(id), y: vectorFromArray(id.map((i, j) => i + (j % 2))), dose });
  expect(termsOn(writeFile("levels.arrow", tableToIPC(table)), { dose: 0 })).toEqual([
    "beta_a_dose_10",
    "beta_a_dose_20",
  ]);
});
