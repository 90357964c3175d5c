import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseStudy } from "../../src/study/study.ts";
import { ranef } from "../support/command.ts";
import { onEachEngine } from "../support/engines.ts";
import { studyOf, writeFile } from "../support/studies.ts";

const caseFile = (name) => join(import.meta.dirname, "cases", `${name}.yaml`);

/** By subject and time. All are closed forms, but for the Hill term, which is SciPy's. */
const RIGHT = {
  pulse: { "1,42": [55.573] },
  "hill-after-washout": { "1,24": [99.948], "1,168": [100] },
  "late-short-infusion": { "1,17473": [8.201] },
  "long-gap": { "1,17521": [8.1873], "2,1": [8.1873] },
  "crossover-covariate": { "1,1": [8.1873, 4.0937] },
  "steady-state-ends-repeats": { "1,37": [2.4864] },
  "placebo-at-steady-state": { "1,2": [0], "2,2": [7.372] },
  "steady-state-2": { "1,14": [3.9926] },
  "constant-infusion": { "1,2": [3.3516] },
};

onEachEngine((on) => {
  test.each(Object.keys(RIGHT))("%s is simulated to 1e-3", async (name) => {
    const [{ plan }] = parseStudy(readFileSync(caseFile(name), "utf8"), caseFile(name)).scenarios;
    const lines = [];
    for await (const { rows } of plan.source.written(on.engine, { first: 1, count: 1 }))
      lines.push(...[...rows].map(String));
    for (const [start, values] of Object.entries(RIGHT[name])) {
      const found = lines.filter((line) => line.startsWith(`${start},`)).map((line) => Number(line.split(",").at(-1)));
      expect(found).toHaveLength(values.length);
      for (const [i, value] of values.entries()) expect(Math.abs(found[i] - value)).toBeLessThan(1e-3 * value + 1e-7);
    }
  });
});

test("a file with II, and neither ADDL nor SS, is refused", () => {
  const { status, stderr } = ranef("simulate", caseFile("interval-without-repeats"));
  expect([status, stderr]).toEqual([2, expect.stringMatching(/line 2, column "II": .* neither ADDL nor SS/)]);
});

const STUDY = readFileSync(caseFile("long-gap"), "utf8").replace(/^data:.*$/m, "");

const notesOf = (more, ...rows) => {
  const file = writeFile("pk.csv", ["ID,TIME,AMT,DV", ...rows].join("\n"));
  return studyOf(`${STUDY.replace("solver: adaptive", more)}\ndata: { file: ${file} }`).scenarios[0].plan.notes;
};

test("a subject with no dose is remarked on where the others have one", () => {
  expect(notesOf("", "a,0,9,.", "a,1,.,2", "b,1,.,3")).toEqual([expect.stringMatching(/no dose for 1 subject.*: b\./)]);
});

test("states that start two thousand years before the data are remarked on, unless that cannot matter", () => {
  const rows = ["a,2001,9,.", "a,2003,.,2", "b,2002,9,.", "b,2010,.,3"];
  expect(notesOf("initial: { central: 5 }", ...rows)).toEqual([expect.stringMatching(/time 0, .* 2001\. .*model.t0/)]);
  expect(notesOf("initial: { central: 5 }\n  t0: first", ...rows)).toEqual([]);
  expect(notesOf("", ...rows)).toEqual([]);
});

test("a design's interval without repeats is remarked on", () => {
  const study = studyOf(`${STUDY}\ndesign: { subjects: 2, columns: { time: [1] }, doses: { amt: 1, ii: 12 } }`);
  expect(study.scenarios[0].plan.notes).toContainEqual(expect.stringMatching(/neither addl nor ss/));
});
