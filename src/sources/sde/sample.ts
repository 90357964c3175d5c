/** The Z that a method gets, from a design to simulate or from real paths. */

import type { Path } from "../../data/trajectories.ts";
import type { Interval, Law } from "../../models/laws/law.ts";
import type { Constants } from "../../models/sde/constants.ts";
import type { Drift } from "../../models/sde/drift.ts";
import { SAME_TIME } from "../../models/sde/reduction.ts";
import type { Unknown } from "../../models/sde/schema.ts";
import type { Term } from "../../models/term.ts";
import { termOf } from "../../models/term.ts";

/** What an estimator may know of them. */
export interface Sample extends Constants {
  isReal: boolean;
  /** Whether whole paths must be stepped to simulate them. */
  isStepped: boolean;
  /** Whether subjects differ in their times. */
  ragged: boolean;
  /** Where σ is estimated and the noise is not white: its variance at the longest lag over that at the first. Else 1. */
  longRunShare: number;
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
  /** Operations for one replicate's Z at so many times. */
  work(times: number): number;
  description: string;
  notes: string[];
  /** Terms about the constants, with their values where those are the same in every replicate. */
  terms: (Term & { value?: number })[];
}

export interface SimulatedSample extends Sample {
  isReal: false;
  effect: Law;
  start: Law;
  drift?: Drift;
  steps: number;
  substeps: number;
  unknown: Unknown[];
  /** Where paths are wanted themselves, every so many observations are written. */
  thinning?: number;
}

export interface RealSample extends Sample {
  isReal: true;
  paths: Path[];
  /** The step near whose multiples Z gathers because X was rounded, or 0. */
  rounding: number;
  at(tau: number): { z: Float64Array; noiseVariances: Float64Array };
}

export type AnySample = SimulatedSample | RealSample;

/** The term of an estimated constant. */
export const constantTerm = (name: Unknown): Term => termOf("mean", undefined, [name]);

export const zStrideOf = ({ subjects }: Sample): number => 4 * Math.ceil(subjects / 4);

export const roundUpTo = (step: number, horizon: number) => (tau: number) =>
  Math.min(
    Math.max(Math.ceil(tau / step - Math.min((SAME_TIME * horizon) / step, 0.1)), 1),
    Math.round(horizon / step),
  ) * step;
