import fc from "fast-check";
import { expect, test } from "vitest";
import { InputError } from "../../src/errors.ts";
import { timelineOf } from "../../src/models/nlme/odes/timeline.ts";
import { useEngine } from "../support/engines.ts";
import { sequence } from "../support/statistics.ts";
import { run, studyOf, writeFile } from "../support/studies.ts";

const cpu = useEngine("cpu");

const MODEL = {
  type: "nlme",
  odes: { depot: "-2 * depot", central: "2 * depot - k * central" },
  predict: "central",
  parameters: { k: { value: 0.2, sd: 0.3, distribution: "lognormal" } },
  error: { additive: 0.5 },
};
const METHODS = { quick: { type: "saem", sampler: "rwm", iterations: [10, 5], chains: 1, inference: false } };

/** Three subjects with these rows. A # stands for the subject. */
const fileOf = (header, ...rows) =>
  writeFile("pk.csv", [header, ...[1, 2, 3].flatMap((id) => rows.map((row) => row.replaceAll("#", id)))].join("\n"));
const studyWith = (file, data = {}, model = {}) => ({
  model: { ...MODEL, ...model },
  data: { file, ...data },
  methods: METHODS,
});

const CLEAN = ["ID,TIME,AMT,DV,EVID", "#,0,10,.,1", "#,2,.,7.#,0", "#,6,10,.,1", "#,9,.,8.#,0"];

test.each([
  ["no EVID, and zeros", ["ID,TIME,AMT,DV", "#,0,10,0", "#,2,0,7.#", "#,6,10,0", "#,9,0,8.#"]],
  [
    "MDV and CMT, with spaces",
    ["ID TIME AMT DV MDV CMT", "# 0 10 0 1 1", "# 2 0 7.# 0 2", "# 6 10 0 1 1", "# 9 0 8.# 0 2"],
  ],
  [
    "ADDL, and a state's name",
    ["id;time;amount;y;addl;ii;cmt", "#;0;10;;1;6;depot", "#;2;;7,#;;;central", "#;9;;8,#;;;central"],
  ],
  ["doses listed first", ["ID,TIME,AMT,DV", "#,0,10,.", "#,6,10,.", "#,9,.,8.#", "#,2,.,7.#"]],
  ["rows marked C", ["C,ID,TIME,AMT,DV", ".,#,0,10,.", ".,#,2,.,7.#", "C,#,3,.,99", ".,#,6,10,.", ".,#,9,.,8.#"]],
  [
    "columns named in the study",
    ["who,t,dose,c,L2", "#,0,10,.,1", "#,2,.,7.#,1", "#,6,10,.,1", "#,9,.,8.#,1"],
    { subject: "who", time: "t", amt: "dose", response: "c", ignore: ["L2"] },
  ],
])("a file with %s gives the clean file's fit", async (_, lines, data) => {
  const [clean, other] = [
    await run(cpu.engine, studyWith(fileOf(...CLEAN))),
    await run(cpu.engine, studyWith(fileOf(...lines), data)),
  ];
  expect(other.replicates).toEqual(clean.replicates);
});

const withColumn = (name, ...cells) =>
  fileOf(...CLEAN.map((line, i) => `${line},${i === 0 ? name : (cells[i - 1] ?? ".")}`));

test.each([
  [withColumn("SS", 3), /line 2, column "SS": SS may be 0, 1 or 2. 3 is not supported/],
  [withColumn("II", 12), /line 2, column "II": the file has II, and neither ADDL nor SS/],
  [fileOf("ID,TIME,AMT,DV,SS,RATE,II", "#,0,0,.,1,5,12", "#,2,.,7,.,.,."), /an II of 0 for a constant infusion/],
  [withColumn("SS", 1), /ADDL and SS need a positive II/],
  [withColumn("ADDL", 1.5), /ADDL is a whole number/],
  [withColumn("ADDL", 1e9), /a subject may have 10,000 doses/],
  [withColumn("RATE", -3), /RATE may be 0, positive, -1 or -2, not -3/],
  [withColumn("RATE", -2), /A RATE of -2 needs doses: \{ depot: \{ duration/],
  [withColumn("RATE", 0, 5), /line 3, column "RATE": this belongs to a dose/],
  [withColumn("CMT", 3), /there is no state 3. The states are 1 \(depot\), 2 \(central\)/],
  [withColumn("CMT", -1), /there is no state -1/],
  [withColumn("CMT", 1, 2, 1, 1), /observations have both 2 and 1 here, and the model has one response/],
  [withColumn("DVID", 0, 1, 0, 2), /observations have both 1 and 2/],
  [withColumn("MDV", 0), /both a dose and an observation/],
  [withColumn("CENS", 0, 2), /CENS may be 0, 1, -1. 2 is not supported/],
  [withColumn("CENS,LIMIT", "0,.", "1,9", "0,.", "0,."), /column "LIMIT": the response lies below 7.1, so its other/],
  [withColumn("ADM", 3), /there is no state 3.* routes: \{ 3: depot \}/],
  [withColumn("L2", 1), /column "L2": ranef does not support/],
  [withColumn("DATE", "1/2/2020"), /line 3, column "DATE": the date is missing/],
  [withColumn("DATE", "1/2/20", "1/2/20", "1/3/20", "1/3/20"), /not clear whether these dates add to TIME/],
  [withColumn("DATE", "1/2/20", "2/30/20", "1/3/20", "1/3/20"), /line 3, column "DATE": "2\/30\/20" is not a date/],
  [fileOf("ID,TIME,AMT,DV", "#,1/2/2020 8:00,10,.", "#,1/3/2020 8:00,.,7"), /may have the day or the month first/],
  [fileOf("ID,TIME,AMT,DV", "#,20:00,10,.", "#,8:00,.,7"), /line 3, column "TIME": .*back in time. Give the dates/],
  [fileOf("ID,TIME,AMT,DV", "#,8:00,10,.", "#,9:75,.,7"), /"9:75" is not a clock time/],
  [fileOf(...CLEAN, "#,10,.,BLQ,0"), /line 6, column "DV": a censored row needs its limit/],
  [fileOf(...CLEAN, "#,10,.,.,5"), /EVID may be 0, 1, 2, 3, 4. 5 is not supported/],
  [fileOf(...CLEAN, "#,10,5,1,0"), /this row has an amount, but its EVID is 0/],
  [fileOf(...CLEAN, "#,10,.,.,1"), /a dose needs an amount/],
  [fileOf(...CLEAN, "#,.,.,1,0"), /line 6, column "TIME": the time is missing/],
  [fileOf(...CLEAN, "#,8:30,.,1,0"), /"8:30" is not a number/],
  [fileOf(...CLEAN, "#,10,.,.,3", "#,1,.,1,0"), /subject 1 goes back in time/],
  [fileOf(...CLEAN, "#,0,10,.,1", "#,2,.,1,0"), /line 6, column "TIME": subject 1 goes back in time/],
  [withColumn("DVID", 0, 0, 0, 1), /observations have both 0 and 1/],
  [withColumn("DVID,CMT", "1,1", "1,1", "1,1", "1,2"), /column "CMT": observations have both 1 and 2/],
  [fileOf("ID,TIME,AMT,DV", "#,0,10,3", "#,2,.,7"), /both a dose and an observation/],
  [fileOf("ID,HOUR,AMT,DV", "#,0,10,.", "#,2,.,7"), /ODEs need the column of times/],
  [fileOf("ID,TIME,DOSE,DV", "#,0,10,.", "#,2,.,7"), /With no dose, depot and central would always be 0/],
])("unsupported or contradictory records %# are refused", (file, message) => {
  expect(() => studyOf(studyWith(file))).toThrow(message);
});

test.each([
  [
    { solver: "exact", odes: { depot: "-depot^2", central: "depot - k * central" } },
    /that of depot is not linear in depot/,
  ],
  [
    { solver: "exact", odes: { depot: "-t * depot", central: "depot - k * central" } },
    /that of depot depends on the time/,
  ],
  [
    { solver: "exact", odes: { depot: "ifelse(central > 1, -1, 0)", central: "depot - k * central" } },
    /not linear in central/,
  ],
  [{ initial: { centrl: 1 } }, /no state "centrl". Did you mean "central"/],
  [{ initial: { central: "depot" } }, /cannot depend on the state depot/],
  [{ doses: { central: { lag: 1 } } }, /No dose enters central/],
  [{ predict: "k" }, /No prediction uses these states/],
  [{ odes: { k: "-k" } }, /k is already a parameter/],
  [{ odes: undefined, predict: "k", solver: "exact" }, /solver is for a model with odes/],
  [{ responses: { a: { predict: "central", error: MODEL.error } } }, /With responses, each has its own predict/],
])("the model %j is refused", (model, message) => {
  expect(() => studyOf(studyWith(fileOf(...CLEAN), {}, model))).toThrow(message);
});

const planOf = (...args) => studyOf(studyWith(...args)).scenarios[0].plan;
const DIRECT = { odes: undefined, predict: "4 * exp(-k * TIME)" };

test.each([
  [{ filter: "STUDY == 3" }, /study.yaml:\d+:11: .* has no column "STUDY"/],
  [{ filter: 'DV == "blq"' }, /No row has "blq" in DV/],
  [{ filter: "TIME > 99" }, /No row of .* meets this/],
  [{ routes: { 1: "gut" } }, /There is no state "gut"/],
])("the data settings %j are refused", (data, message) => {
  expect(() => planOf(fileOf(...CLEAN), data)).toThrow(message);
});

test.each([
  [
    "controls named after their cases",
    ["#,1,3", "#,2,2", "C#,1,3", "C#,2,2"],
    6,
    /C1 and others like it are read as subjects/,
  ],
  ["a whole subject commented out", ["#,1,3", "#,2,2", "C9#,1,3"], 3, /3 rows marked as a comment/],
  ["identifiers that come back", ["#,1,3", "#,2,2", "9,#,2", "#,1,3"], 4, /Identifier 1 is read as one subject/],
  ["clock times", ["#,8:00,3", "#,9:30 PM,2"], 3, /TIME is read as hours/],
])("without ODEs, a file with %s is remarked on", (_, rows, subjects, note) => {
  const { description, notes } = planOf(fileOf("ID,TIME,DV", ...rows), {}, DIRECT);
  expect([description, notes]).toEqual([expect.stringMatching(`^${subjects} subjects`), [expect.stringMatching(note)]]);
});

test("columns that say more than the model reads are remarked on", () => {
  const file = fileOf("ID,TIME,DV,DVID,BLQ", "#,1,3,1,0", "#,2,2,2,1");
  expect(planOf(file, {}, DIRECT).notes).toEqual([
    expect.stringMatching(/cens: BLQ/),
    expect.stringMatching(/DVID 1 and 2 are fitted as one/),
  ]);
  expect(planOf(file, { cens: "BLQ" }, { ...DIRECT, predict: "k * DVID" }).notes).toEqual([]);
});

test("without ODEs, rows that MDV or EVID marks are left out and reported", () => {
  const file = fileOf("ID,TIME,DV,MDV", "#,0,0,1", "#,1,3.#,0", "#,2,2.#,0");
  const [{ plan }] = studyOf(studyWith(file, {}, { odes: undefined, predict: "4 * exp(-k * TIME)" })).scenarios;
  expect([plan.description, plan.notes]).toEqual([
    expect.stringContaining("6 rows"),
    [expect.stringMatching(/3 rows that MDV or EVID marks/)],
  ]);
});

test("a timeline is in order of time, starts with a reset, and has every observation and every dose up to the last row", () => {
  const entry = fc.record({
    time: fc.nat(20),
    addl: fc.option(fc.nat(5), { nil: undefined }),
    ii: fc.integer({ min: 1, max: 6 }),
  });
  const property = fc.property(
    fc.array(entry, { minLength: 1 }),
    fc.constantFrom("listed", "dose_first", "observation_first"),
    (rows, ties) => {
      const listed = rows.map(({ time, addl, ii }, row) => ({
        row,
        time,
        resets: false,
        kind: Number(addl === undefined),
        dose: addl === undefined ? undefined : { amt: 1, addl, ii },
      }));
      const timeline = timelineOf(listed, { ties });
      const timesOf = (entries) => entries.map(({ time }) => time);
      const sorted = (times) => times.toSorted((a, b) => a - b);
      const doses = rows.flatMap(({ time, addl = -1, ii }) => sequence(addl + 1, (n) => time + n * ii));
      expect(timeline[0]).toMatchObject({ resets: true, time: 0 });
      expect(timesOf(timeline)).toEqual(sorted(timesOf(timeline)));
      expect(timesOf(timeline.filter(({ dose }) => dose))).toEqual(
        sorted(doses.filter((time) => time <= Math.max(...timesOf(rows)))),
      );
      expect(timesOf(timeline.filter(({ kind }) => kind))).toEqual(sorted(timesOf(listed.filter(({ kind }) => kind))));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("any cells in NONMEM's columns are a study or an input error", () => {
  const row = fc.array(
    fc.constantFrom(".", ".", ".", "0", "0", "0", "1", "1", "2", "-1", "4", "0.5", "x", "<1", "8:00"),
    {
      minLength: 10,
      maxLength: 10,
    },
  );
  const outcomes = fc.sample(row, { seed: 1, numRuns: 400 }).map((cells) => {
    const lines = [...CLEAN.slice(1).map((line) => `${line},.,.,.,.,.,.`), `#,${cells}`];
    try {
      return studyOf(studyWith(fileOf(`${CLEAN[0]},CMT,RATE,ADDL,II,SS,CENS`, ...lines))).scenarios.length;
    } catch (error) {
      return error instanceof InputError ? 0 : error;
    }
  });
  expect(new Set(outcomes)).toEqual(new Set([0, 1]));
});
