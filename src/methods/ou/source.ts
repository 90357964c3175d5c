/** Where a method's Z come from: a design to simulate, or real paths. */

import type { Path } from "../../data/trajectories.ts";
import type { Interval, Law } from "../laws/law.ts";
import type { Constants } from "./constants.ts";
import type { Drift } from "./drift.ts";
import type { Unknown } from "./schema.ts";

interface Sampling extends Constants {
  subjects: number;
  horizon: number;
  /** Z and x are measured from here in the kernels. */
  origin: number;
  key: Uint32Array;
  /** τ rounded up to an observation, where subjects share their times. */
  roundUp(tau: number): number;
  /** The noise variance of Z at τ. For ragged times, the one whose gain at the cut-off m is that of the whole sample. */
  noiseVariance(tau: number, m: number): number;
  /** An interval that holds the Z at τ: always for real data, and nearly always in simulation. */
  spread(tau: number): Interval;
  /** Where the density is worth showing. */
  bulk: Interval;
  description: string;
  notes: string[];
  /** Terms about the constants, with their values where those are the same in every replicate. */
  terms: { name: string; truth?: number; value?: number }[];
}

export interface SimulatedSource extends Sampling {
  effect: Law;
  start: Law;
  drift?: Drift;
  steps: number;
  substeps: number;
  unknown: Unknown[];
  /** Where paths are wanted themselves, every so many observations are written. */
  thinning?: number;
}

export interface RealSource extends Sampling {
  paths: Path[];
  ragged: boolean;
  /** Where σ is estimated and the noise is not white: its variance at the longest lag over that at the first. Else 1. */
  longRunShare: number;
  /** The step near whose multiples Z gathers because X was rounded, or 0. */
  rounding: number;
  at(tau: number): { z: Float64Array; noiseVariances: Float64Array };
}

export type Source = SimulatedSource | RealSource;

/** Whether whole paths must be stepped. */
export const needsPaths = (source: Source): boolean =>
  "effect" in source && (source.drift !== undefined || source.unknown.length > 0 || source.thinning !== undefined);

/** Times that differ by less than this share of the horizon are the same. Seconds since 1970 are good to 2e-7 only. */
export const SAME_TIME = 1e-5;

export const roundUpTo = (step: number, horizon: number) => (tau: number) =>
  Math.min(
    Math.max(Math.ceil(tau / step - Math.min((SAME_TIME * horizon) / step, 0.1)), 1),
    Math.round(horizon / step),
  ) * step;
