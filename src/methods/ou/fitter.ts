/** What each kind of density estimator offers the job that runs them all. */

import type { Engine } from "../../engine/engine.ts";
import type { Workspace } from "../../engine/workspace.ts";
import { type Outcome, type Status, statusCode } from "../family.ts";
import type { Law } from "../laws/law.ts";
import type { KEPT_COLUMNS } from "./tables.ts";

export type Keep = Record<keyof typeof KEPT_COLUMNS, number>;

export interface DensityGrid {
  from: number;
  to: number;
  points: number;
}

export interface Request {
  replicates: Uint32Array;
  /** With real data: whether the replicates are bootstrap samples. */
  resampled: boolean;
  keep: Keep;
}

/** Runs methods that share their Z and their transforms. */
export interface Fitter {
  largestBatch: number;
  /** An outcome for each of its methods, in order. */
  run(request: Request): Promise<Outcome[]>;
  release(): void;
}

/** Methods that one fitter will run, once they are checked. */
export interface Group {
  /** The terms of each method. */
  terms: string[][];
  pairs: number;
  work: number;
  start(engine: Engine): Promise<Fitter>;
}

/** What all methods of a scenario have in common. */
export interface Setting {
  truth?: Law;
  grid: DensityGrid;
}

export function failedOutcome(replicates: number, status: Status, terms: string[]): Outcome {
  const nulls = terms.map((name) => [name, new Float64Array(replicates).fill(Number.NaN)]);
  return {
    status: new Uint8Array(replicates).fill(statusCode(status)),
    terms: Object.fromEntries(nulls),
    kept: [],
    notes: new Map(),
  };
}

/** Sets the `grid` of shaders/ou/grid.wgsl, with room for so many curves. */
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
