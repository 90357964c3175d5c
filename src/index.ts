/** ranef as a library. Each function loads its code when it is called, so that importing this costs nothing. */

import type { Check } from "./library/check.ts";
import type { SimulateOptions } from "./library/data-table.ts";
import { EngineChoice } from "./library/engine-choice.ts";
import type { Results } from "./library/results.ts";
import type { RunOptions, RunResults } from "./library/run.ts";
import type { StudySource } from "./library/source.ts";
import type { Submission, SubmitOptions } from "./library/submit.ts";
import type { Overrides } from "./study/study.ts";

export { InputError } from "./errors.ts";
export type { Status, SummaryOptions } from "./library/results.ts";
export type { ReportOptions } from "./report/options.ts";
export type { TableName } from "./results/tables/assemble.ts";
export type { ExportOptions } from "./results/tables/export.ts";
export type { Failure } from "./run/compute.ts";
export type { Progress } from "./run/progress.ts";
export type { Repeats } from "./run/repeats.ts";
export type { StudySettings } from "./study/settings.ts";
export type { Check, Results, RunOptions, RunResults, SimulateOptions, StudySource, Submission, SubmitOptions };

/**
 * Runs or resumes a study, given as a file's path or as its settings. If `signal` stops it, it still resolves, with
 * the tables of what was finished and with `run.complete` false.
 */
export async function run(study: StudySource, options: RunOptions = {}): Promise<RunResults> {
  const choice = new EngineChoice(options);
  try {
    return await (await import("./library/run.ts")).runWith(choice, study, options);
  } finally {
    await choice.close();
  }
}

/** Opens a result folder, finished or not. */
export async function open(folder: string): Promise<Results> {
  return (await import("./library/run.ts")).openResults(folder);
}

/** Writes a folder's tables from the work that it has stored, with no study file and no engine. */
export async function assemble(folder: string): Promise<RunResults> {
  return (await import("./library/run.ts")).assembleFolder(folder);
}

/** Validates every scenario, and predicts the study's size and, by trying a little of it, its time. */
export async function check(study: StudySource, options: Overrides & { threads?: number } = {}): Promise<Check> {
  return (await import("./library/check.ts")).checkStudy(study, options);
}

/** One replicate's data as CSV, in pieces. */
export async function* simulate(study: StudySource, options: SimulateOptions = {}): AsyncGenerator<string> {
  const choice = new EngineChoice(options);
  try {
    const [{ dataTableOf }, { csvOf }] = await loadSimulation();
    yield* csvOf(await dataTableOf(choice, study, options));
  } finally {
    await choice.close();
  }
}

/** Writes the same to a new file, whose name ends in .csv, .csv.gz, .arrow or .parquet. */
export async function simulateTo(file: string, study: StudySource, options: SimulateOptions = {}): Promise<void> {
  const choice = new EngineChoice(options);
  try {
    const [{ dataTableOf }, { checkNew, writeData }] = await loadSimulation();
    checkNew(file);
    await writeData(await dataTableOf(choice, study, options), file);
  } finally {
    await choice.close();
  }
}

const loadSimulation = () => Promise.all([import("./library/data-table.ts"), import("./library/simulate.ts")]);

/** Sends what a study lacks to Slurm, as job arrays and a job that assembles the tables. */
export async function submit(study: StudySource, options: SubmitOptions = {}): Promise<Submission> {
  return (await import("./library/submit.ts")).submitStudy(study, options);
}
