/** What a script is given of each kind of model's data sets, and which of its terms ranef knows. */

import { SettingError } from "../../errors.ts";
import { numberColumns } from "../../kept.ts";
import { shortest } from "../../maths/shortest.ts";
import { UNKNOWNS } from "../../models/sde/schema.ts";
import { termOf } from "../../models/term.ts";
import type { NlmeData, NlmeDesign, NlmeSource } from "../../sources/nlme/data-sets.ts";
import { UNSIMULATED } from "../../sources/nlme/data-sets.ts";
import { writtenAt } from "../../sources/nlme/written.ts";
import type { SdeData, SdeDesign } from "../../sources/sde/data-sets.ts";
import { type AnySample, constantTerm, zStrideOf } from "../../sources/sde/sample.ts";
import { samplerWords } from "../../sources/sde/sampler.ts";
import { checkWhole, wholePaths } from "../../sources/sde/whole-paths.ts";
import type { DataSets } from "../../sources/source.ts";
import { type FitOptions, fittedModel } from "../conditional/fitted-model.ts";
import type { DensityGrid } from "../density/grid.ts";
import { estimating } from "../density/plan.ts";
import type { MethodPlan, Setting } from "../method.ts";
import type { Column } from "./protocol.ts";

/** One slot's data, or the status of a slot that has none. */
export type Given = Record<string, Column> | string;

export interface Feed {
  words: Record<string, number>;
  /** Of the source's random numbers. */
  key(): Uint32Array;
  at(place: number): Promise<Given>;
}

export interface Input extends Pick<MethodPlan, "terms" | "kept" | "model"> {
  /** Where it may return a density: the points at which that is kept. */
  grid?: DensityGrid;
  feed(data: DataSets): Feed;
}

interface Asked extends Pick<FitOptions, "model"> {
  input?: "paths" | "z";
}

/** As a reader of CSV would have it: numbers if all its cells are such, and otherwise text. */
function columnOf(cells: string[]): Column {
  const isNumeric = cells.every((cell) => `${Number(cell)}` === cell);
  return isNumeric ? Float64Array.from(cells, Number) : cells;
}

export function rowsInput({ model: own, input }: Asked, setting: Setting<NlmeDesign>): Input {
  if (input)
    throw new SettingError([...setting.path, "input"], "Only a study of type: ou has a choice of input.", "key");
  const { model } = fittedModel({ model: own, start: {}, censored: "likelihood" }, setting, false);
  return {
    model,
    terms: [...model.reportedTerms(true), termOf("derived", "loglik")],
    feed: (data: NlmeData) => ({
      words: { none: 1 },
      key: () => (data.slots[0].scenario as NlmeSource).key,
      async at(place: number): Promise<Given> {
        const { header, texts, rows, note } = await writtenAt(data, place);
        const all = [...rows];
        const column = (name: string, c: number): Column =>
          texts.includes(name)
            ? all.map((row) => (Number.isNaN(row[c]) ? "" : `${row[c]}`))
            : Float64Array.from(all, (row) => Number(row[c]));
        return note ? UNSIMULATED : Object.fromEntries(header.map((name, c) => [name, column(name, c)]));
      },
    }),
  };
}

export function pathsInput({ model, input = "paths" }: Asked, setting: Setting<SdeDesign>): Input {
  if (model)
    throw new SettingError([...setting.path, "model"], "Only a study of type: nlme has methods with a model.", "key");
  if (setting.design.bands) throw new SettingError(["bands"], "Bands cannot be drawn for a script's estimate.");
  const { sample: known, grid, keep } = estimating({}, setting);
  const sample = known as AnySample;
  if (input === "paths") checkWhole(sample, (problem) => new SettingError(setting.path, `${problem} Use input: z.`));
  return {
    grid,
    terms: UNKNOWNS.map((name) => ({ ...constantTerm(name), scale: "identity" })),
    kept: {
      curves: { replicates: keep.curves ?? 0, rows: grid.points, columns: numberColumns(["x", "density", "truth"]) },
    },
    feed: (data: SdeData) => ({
      words: samplerWords(sample, 1),
      key: () => sample.key,
      at: input === "paths" ? (place: number) => longTable(data, sample, place) : reduced(data, sample),
    }),
  };
}

async function longTable({ engine, replicates }: SdeData, sample: AnySample, place: number): Promise<Given> {
  const paths = await wholePaths(engine, sample, replicates[place]);
  const ids = columnOf(paths.map(({ id }) => id));
  const rows = paths.reduce((sum, { times }) => sum + times.length, 0);
  const [id, time, x] = [
    Array.isArray(ids) ? Array(rows) : new Float64Array(rows),
    new Float64Array(rows),
    new Float64Array(rows),
  ];
  let first = 0;
  for (const [j, { times, values }] of paths.entries()) {
    id.fill(ids[j] as number, first, first + times.length);
    time.set(times, first);
    x.set(values, first);
    first += times.length;
  }
  return { id, time, x };
}

/** Z at the horizon, as the built-in estimators get it. */
function reduced(data: SdeData, sample: AnySample): Feed["at"] {
  const { subjects, horizon, origin } = sample;
  if (sample.isReal) {
    const { z, noiseVariances } = sample.at(horizon);
    return async () => ({
      id: columnOf(sample.paths.map(({ id }) => id)),
      z: z.slice(),
      variance: noiseVariances.slice(),
    });
  }
  const sampler = data.sampler(sample, [horizon], false);
  const batches = new WeakMap<Uint32Array, { z: Float32Array; sds: ArrayLike<number> }>();
  return async (place) => {
    const { replicates } = data;
    const { faults } = await sampler.draw(replicates, false);
    const { z, sds } = batches.get(replicates) ?? {
      z: await sampler.workspace.readFloats("z", replicates.length * zStrideOf(sample)),
      sds: (await sampler.workspace.readRecords("constants", replicates.length)).noise_sd,
    };
    batches.set(replicates, { z, sds });
    const ofSubjects = (value: (j: number) => number): Float64Array =>
      new Float64Array(subjects).map((_, j) => value(j));
    return (
      faults.get(place) ?? {
        id: ofSubjects((j) => j + 1),
        z: ofSubjects((j) => z[place * zStrideOf(sample) + j] + origin),
        variance: new Float64Array(subjects).fill(shortest(sds[place]) ** 2),
      }
    );
  };
}
