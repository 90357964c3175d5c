import { counted, InputError } from "../errors.ts";
import { readManifest } from "../results/store/manifest.ts";
import { type CsvCell, csvLines } from "../results/tables/csv.ts";
import { completed, type Overrides } from "../study/study.ts";
import type { EngineChoice, EngineOptions } from "./engine-choice.ts";
import { defaultFolder, outline, type StudySource } from "./source.ts";

export interface SimulateOptions extends Omit<Overrides, "replicates">, EngineOptions {
  /** Both count from 1, and are 1 by default. */
  scenario?: number;
  replicate?: number;
  /** Told where some responses could not be simulated. */
  onNote?: (note: string) => void;
}

const CELLS_AT_ONCE = 100_000;

export async function* simulateWith(
  choice: EngineChoice,
  source: StudySource,
  options: SimulateOptions,
): AsyncGenerator<string> {
  const { scenario = 1, replicate = 1 } = options;
  const study = completed(outline(source, options).study);
  const { plan } = study.scenarios[scenario - 1] ?? {};
  if (!plan)
    throw new InputError(
      `There is no scenario ${scenario}: the study has ${counted(study.scenarios.length, "scenario")}.`,
    );
  const engine = await (await choice.settle(readManifest(defaultFolder(study))?.engine)).open();
  const { header, rows, note } = await plan.source.written(engine, replicate);
  if (note) options.onNote?.(note);
  let held: CsvCell[][] = [header];
  for (const row of rows) {
    if (held.push(row) * row.length < CELLS_AT_ONCE) continue;
    yield csvLines(held);
    held = [];
  }
  yield csvLines(held);
}
