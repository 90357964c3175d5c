/** The points at which estimates of a density are kept. */

import type { Workspace } from "../../engine/workspace.ts";
import { SettingError } from "../../errors.ts";
import type { Columns } from "../../kept.ts";
import type { SdeDesign } from "../../sources/sde/data-sets.ts";
import type { Sample } from "../../sources/sde/sample.ts";

export interface DensityGrid {
  from: number;
  to: number;
  points: number;
}

export function gridOf({ grid }: SdeDesign, { bulk: [low, high] }: Sample): DensityGrid {
  const margin = 0.1 * (high - low);
  const { from = low - margin, to = high + margin, points } = grid;
  if (from >= to) throw new SettingError(["grid"], `The grid must run upwards, not from ${from} to ${to}.`);
  return { from, to, points };
}

export function gridPoints({ from, to, points }: DensityGrid): Float64Array {
  // Twelve digits turn 0.30000000000000004 back into the 0.3 that a user will filter by.
  const scale = 10 ** (12 - Math.ceil(Math.log10(Math.max(Math.abs(from), Math.abs(to)))));
  return Float64Array.from(
    { length: points },
    (_, i) => Math.round((from + ((to - from) * i) / (points - 1)) * scale) / scale,
  );
}

/** Gives one slot's rows of curves.arrow, from the densities of several. */
export function curveRows(grid: DensityGrid, densities: Float32Array | Float64Array): (place: number) => Columns {
  const x = gridPoints(grid);
  return (place) => ({ x, density: new Float64Array(densities.subarray(place * x.length, (place + 1) * x.length)) });
}

/** Sets the `grid` of shaders/methods/density/grid.wgsl, with room for so many curves. */
export function setGrid(
  workspace: Workspace,
  { from, to, points }: DensityGrid,
  origin: number,
  curves: number,
  whole = false,
): void {
  workspace.set("grid", {
    start: from - origin,
    step: (to - from) / (points - 1),
    points,
    whole_surface: Number(whole),
  });
  workspace.reserve("densities", curves * points);
}
