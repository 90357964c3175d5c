/** Paths themselves, which the estimators never need: for `ranef simulate` and for paths.arrow. */

import type { Path } from "../../data/trajectories.ts";
import type { Engine } from "../../engine/engine.ts";
import { Workspace } from "../../engine/workspace.ts";
import { InputError, SettingError } from "../../errors.ts";
import { type Columns, type Kept, type Simulated, shortest } from "../family.ts";
import { checkKeptRows } from "../schema.ts";
import { densityShader, NO_SETTINGS } from "./resolution.ts";
import { Sampler, zStrideOf } from "./sampler.ts";
import type { OuSettings } from "./schema.ts";
import { MOST_STEPPED } from "./simulated-source.ts";
import type { SimulatedSource, Source } from "./source.ts";

/** paths.arrow is for figures, so it has so many subjects at so many times, at most. */
const [SHOWN_SUBJECTS, SHOWN_TIMES] = [250, 400];
/** WebGPU grants every device a binding of 128 MiB. */
const MOST_VALUES = 2 ** 25;

async function drawPaths(
  engine: Engine,
  source: SimulatedSource & { thinning: number },
  replicate: number,
): Promise<Path[]> {
  const { subjects, steps, horizon, thinning } = source;
  const [points, stride] = [Math.floor(steps / thinning) + 1, zStrideOf(source)];
  const workspace = new Workspace(engine, densityShader(source, []));
  try {
    // The origin sets the effects' last bits, and written paths never change.
    const sampler = new Sampler(workspace, { ...source, origin: source.effect.middle }, [horizon], false);
    workspace.set("settings", { ...NO_SETTINGS, subjects, z_stride: stride, stops: 1, table_capacity: 0 });
    workspace.reserve("paths", points * stride);
    await sampler.draw(Uint32Array.of(replicate), false);
    const x = new Float32Array(await workspace.read("paths", points * stride));
    const times = new Float64Array(points).map((_, n) => Number(((n * thinning * horizon) / steps).toPrecision(12)));
    return Array.from({ length: subjects }, (_, j) => ({
      id: `${j + 1}`,
      times,
      values: times.map((_, n) => x[n * stride + j]),
    }));
  } finally {
    workspace.release();
  }
}

export function keptPaths(source: Source, kept: number, replicates: number): Kept {
  if ("steps" in source && source.steps > MOST_STEPPED)
    throw new SettingError(["keep", "paths"], `A path that is kept may have ${MOST_STEPPED} steps.`);
  const rows =
    Math.min(source.subjects, SHOWN_SUBJECTS) * Math.min("steps" in source ? source.steps + 1 : Infinity, SHOWN_TIMES);
  checkKeptRows("paths", Math.min(kept, replicates) * rows);
  return { replicates: kept, rows, columns: { subject: "text", time: "number", x: "number" } };
}

export async function pathRows(engine: Engine, source: Source, replicate: number): Promise<Columns> {
  const gap = (count: number, most: number): number => Math.ceil(count / most);
  const paths =
    "paths" in source
      ? source.paths.filter((_, j) => j % gap(source.subjects, SHOWN_SUBJECTS) === 0)
      : await drawPaths(
          engine,
          { ...source, subjects: Math.min(source.subjects, SHOWN_SUBJECTS), thinning: gap(source.steps, SHOWN_TIMES) },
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

/** A long file where the study's `data` names the columns of one, and otherwise a wide one. */
export async function simulatedData(
  engine: Engine,
  source: Source,
  { data = {} }: OuSettings,
  replicate: number,
): Promise<Simulated> {
  if ("paths" in source)
    throw new InputError("This study simulates nothing: every replicate has the data of its file.");
  if (source.steps > MOST_STEPPED || (source.steps + 1) * zStrideOf(source) > MOST_VALUES)
    throw new InputError(
      `Paths that are written out may have ${MOST_STEPPED} steps, and ${MOST_VALUES} values together.`,
    );
  const paths = await drawPaths(engine, { ...source, thinning: 1 }, replicate);
  const { subject = "id", time, response } = data;
  const isLong = time !== undefined && response !== undefined;
  function* rows(): Generator<(string | number)[]> {
    for (const { id, times, values } of paths) {
      if (isLong) for (const [n, value] of values.entries()) yield [id, times[n], shortest(value)];
      else yield [id, ...values.map(shortest)];
    }
  }
  return { header: [subject, ...(isLong ? [time, response] : Array.from(paths[0].times, String))], rows: rows() };
}
