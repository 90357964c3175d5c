import { availableParallelism } from "node:os";
import { counted } from "../errors.ts";
import { type Overrides, readStudy, workOf } from "../study/study.ts";
import { duration, formatTable } from "./format.ts";
import { levelsOf, MOST_PRINTED_ROWS, studyNotes } from "./summary.ts";

/** Of a plan's `work`, on one core of a server of 2021. */
const OPERATIONS_PER_SECOND = 2e10;

export function check(options: Overrides & { study: string }): void {
  const study = readStudy(options.study, options);
  const { name, axes, scenarios } = study;
  const rows = scenarios
    .slice(0, MOST_PRINTED_ROWS)
    .map((each) => [`${each.number}`, ...levelsOf(study, each), `${each.replicates}`, each.plan.description]);
  console.log(formatTable(["scenario", ...axes.map(({ key }) => key), "replicates", "size"], rows));

  const fits = scenarios.reduce((sum, { replicates, plan }) => sum + replicates * plan.methods.length, 0);
  const threads = availableParallelism();
  const time = duration(workOf(study) / OPERATIONS_PER_SECOND / threads);
  const methods = counted(scenarios[0].plan.methods.length, "method");
  console.log(`\n${name} is valid: ${counted(scenarios.length, "scenario")}, ${methods}, ${counted(fits, "fit")}.`);
  console.log(`Expect roughly ${time} on the cpu engine with ${counted(threads, "thread")}.`);
  for (const note of studyNotes(study)) console.error(note);
}
