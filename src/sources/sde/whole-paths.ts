/** Paths themselves, which the estimators never need: for `ranef simulate` and for paths.arrow. */

import type { Path } from "../../data/trajectories.ts";
import type { Engine } from "../../engine/engine.ts";
import { InputError, SettingError } from "../../errors.ts";
import type { Columns, Kept } from "../../kept.ts";
import { shortest } from "../../maths/shortest.ts";
import type { Wanted, Written } from "../source.ts";
import type { AnySample, SimulatedSample } from "./sample.ts";
import { zStrideOf } from "./sample.ts";
import { Sampler } from "./sampler.ts";
import type { OuSettings } from "./schema.ts";
import { MOST_STEPPED } from "./simulated.ts";

/** paths.arrow is for figures, so it has so many subjects at so many times, at most. */
const [SHOWN_SUBJECTS, SHOWN_TIMES] = [250, 400];
/** WebGPU grants every device a binding of 128 MiB. */
const MOST_VALUES = 2 ** 25;

async function drawPaths(
  engine: Engine,
  sample: SimulatedSample & { thinning: number },
  replicate: number,
): Promise<(Path & { effect: number })[]> {
  const { subjects, steps, horizon, thinning } = sample;
  const [points, stride] = [Math.floor(steps / thinning) + 1, zStrideOf(sample)];
  // The origin sets the effects' last bits, and written paths never change.
  const sampler = new Sampler(engine, { ...sample, isStepped: true, origin: sample.effect.middle }, [horizon], false);
  const { workspace } = sampler;
  try {
    workspace.reserve("paths", points * stride);
    await sampler.draw(Uint32Array.of(replicate), false);
    const x = await workspace.readFloats("paths", points * stride);
    await workspace.dispatchOver("list_effects", stride / 4);
    const effects = await workspace.readFloats("paths", stride);
    const times = new Float64Array(points).map((_, n) => Number(((n * thinning * horizon) / steps).toPrecision(12)));
    return Array.from({ length: subjects }, (_, j) => ({
      id: `${j + 1}`,
      effect: effects[j],
      times,
      values: times.map((_, n) => x[n * stride + j]),
    }));
  } finally {
    workspace.release();
  }
}

export function keptPaths(sample: AnySample, kept: number): Kept {
  if ("steps" in sample && sample.steps > MOST_STEPPED)
    throw new SettingError(["keep", "paths"], `A path that is kept may have ${MOST_STEPPED} steps.`);
  const rows =
    Math.min(sample.subjects, SHOWN_SUBJECTS) * Math.min("steps" in sample ? sample.steps + 1 : Infinity, SHOWN_TIMES);
  return { replicates: kept, rows, columns: { subject: "text", time: "number", x: "number" } };
}

export async function pathRows(engine: Engine, sample: AnySample, replicate: number): Promise<Columns> {
  const gap = (count: number, most: number): number => Math.ceil(count / most);
  const paths =
    "paths" in sample
      ? sample.paths.filter((_, j) => j % gap(sample.subjects, SHOWN_SUBJECTS) === 0)
      : await drawPaths(
          engine,
          { ...sample, subjects: Math.min(sample.subjects, SHOWN_SUBJECTS), thinning: gap(sample.steps, SHOWN_TIMES) },
          replicate,
        );
  const thinned = (values: Float64Array): number[] => [
    ...values.filter((_, n) => n % gap(values.length - 1, SHOWN_TIMES) === 0),
  ];
  return {
    subject: paths.flatMap(({ id, times }) => thinned(times).map(() => id)),
    time: Float64Array.from(paths.flatMap(({ times }) => thinned(times))),
    x: Float64Array.from(paths.flatMap(({ values }) => thinned(values))),
  };
}

export function checkWhole(sample: AnySample, errorOf: (problem: string) => Error): void {
  if (!sample.isReal && (sample.steps > MOST_STEPPED || (sample.steps + 1) * zStrideOf(sample) > MOST_VALUES))
    throw errorOf(`Paths that are written out may have ${MOST_STEPPED} steps, and ${MOST_VALUES} values together.`);
}

export const wholePaths = async (engine: Engine, sample: AnySample, replicate: number): Promise<Path[]> =>
  sample.isReal ? sample.paths : drawPaths(engine, { ...sample, thinning: 1 }, replicate);

/** A long file where the study's `data` names the columns of one, and otherwise a wide one. */
export async function* writtenPaths(
  engine: Engine,
  sample: AnySample,
  { data = {} }: OuSettings,
  { first, count, truth, ...wanted }: Wanted,
): AsyncGenerator<Written> {
  if ("paths" in sample)
    throw new InputError("This study simulates nothing: every replicate has the data of its file.");
  checkWhole(sample, (problem) => new InputError(problem));
  const { subject = "id", time = "time", response = "x" } = data;
  const isLong = wanted.isLong || truth || (data.time !== undefined && data.response !== undefined);
  for (let replicate = first; replicate < first + count; replicate++) {
    const paths = await drawPaths(engine, { ...sample, thinning: 1 }, replicate);
    function* rows(): Generator<(string | number)[]> {
      for (const { id, times, values, effect } of paths) {
        const more = truth ? [shortest(effect)] : [];
        if (isLong) for (const [n, value] of values.entries()) yield [id, times[n], shortest(value), ...more];
        else yield [id, ...values.map(shortest)];
      }
    }
    const columns = isLong ? [time, response, ...(truth ? ["true_effect"] : [])] : Array.from(paths[0].times, String);
    yield { header: [subject, ...columns], texts: [], rows: rows() };
  }
}
