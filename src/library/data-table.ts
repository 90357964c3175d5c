/** The data sets that a study's methods get, as one table whose rows come a few at a time. */

import { counted, InputError } from "../errors.ts";
import { readManifest } from "../results/store/manifest.ts";
import type { Written } from "../sources/source.ts";
import type { Scenario } from "../study/plan.ts";
import { completed, type Overrides } from "../study/study.ts";
import type { EngineChoice, EngineOptions } from "./engine-choice.ts";
import { defaultFolder, outline, type StudySource } from "./source.ts";

export interface SimulateOptions extends Overrides, EngineOptions {
  /** Both count from 1. Without `replicates` they are 1 by default. */
  scenario?: number;
  replicate?: number;
  /** Writes so many replicates of each scenario, or of the one named, with the columns `scenario` and `replicate`. */
  replicates?: number;
  /** Adds each subject's true parameters, and each row's true prediction. */
  truth?: boolean;
  /** Told where some responses could not be simulated. */
  onNote?: (note: string) => void;
}

export type Row = (string | number)[];

export interface DataTable {
  /** Whether each column holds text. */
  columns: Map<string, boolean>;
  blocks(): AsyncGenerator<Row[]>;
}

const CELLS_AT_ONCE = 100_000;
const KEYS = ["scenario", "replicate"];

export async function dataTableOf(
  choice: EngineChoice,
  source: StudySource,
  options: SimulateOptions,
): Promise<DataTable> {
  const { scenario, replicate, replicates, truth = false, onNote } = options;
  if (replicates && replicate) throw new InputError("Give either one replicate or a number of replicates, not both.");
  const study = completed(outline(source, { ...options, replicates: undefined }).study);
  if (scenario && scenario > study.scenarios.length)
    throw new InputError(
      `There is no scenario ${scenario}: the study has ${counted(study.scenarios.length, "scenario")}.`,
    );
  const scenarios = replicates && !scenario ? study.scenarios : [study.scenarios[(scenario ?? 1) - 1]];
  const engine = await (await choice.settle(readManifest(defaultFolder(study))?.engine)).open();
  const first = replicate ?? 1;
  const setsOf = ({ plan }: Scenario, count: number): AsyncGenerator<Written> =>
    plan.source.written(engine, { first, count, truth, isLong: Boolean(replicates) });

  // Scenarios may differ in their columns, and a file must name them all before its first row.
  const columns = new Map(replicates ? KEYS.map((name) => [name, false]) : []);
  for (const each of scenarios) {
    for await (const { header, texts } of setsOf(each, 1)) {
      const repeated = header.find((name, c) => header.indexOf(name) < c || (replicates && KEYS.includes(name)));
      if (repeated) throw new InputError(`The file would have two columns named ${repeated}. Rename the study's own.`);
      for (const name of header) columns.set(name, columns.get(name) || texts.includes(name));
    }
  }

  async function* blocks(): AsyncGenerator<Row[]> {
    let [held, hasNoted] = [[] as Row[], false];
    for (const each of scenarios) {
      let number = first;
      for await (const { header, rows, note } of setsOf(each, replicates ?? 1)) {
        if (note && !hasNoted) onNote?.(replicates ? `Scenario ${each.number}, replicate ${number}: ${note}` : note);
        hasNoted ||= Boolean(note);
        const keys = replicates ? [each.number, number++] : [];
        const places = [...columns.keys()].slice(keys.length).map((name) => header.indexOf(name));
        for (const row of rows) {
          if (held.push([...keys, ...places.map((c) => row[c] ?? Number.NaN)]) * columns.size < CELLS_AT_ONCE) continue;
          yield held;
          held = [];
        }
      }
    }
    yield held;
  }
  return { columns, blocks };
}
