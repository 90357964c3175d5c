/** What a search and the kernels say to each other. */

import { WordLayout } from "../../../engine/shader.ts";
import type { TermLayout } from "../term-layout.ts";
import type { Theta } from "./coordinates.ts";

/** As in shaders/nlme/probe.wgsl. */
export interface Probe {
  theta: Theta;
  draws: number;
  round?: number;
  pilot?: number;
  searches?: number;
  leads?: boolean;
  describes?: boolean;
}

/** What one replicate's search asks next. With a `basis`, it asks for the information at its first probe too. */
export interface Question {
  entry: "integrate" | "pool";
  probes: Probe[];
  basis?: number[];
}

export interface Answer {
  sums: Float64Array[];
  information?: Float64Array;
}

/** One replicate's work, which waits for the kernels wherever it yields. */
export type Search<Result> = Generator<Question, Result, Answer>;

export const ENTRIES = ["pool", "integrate", "inform"] as const;
export type Entry = (typeof ENTRIES)[number];

/** The questions of many searches, as the kernels read them, and each probe's sums. */
export type Questions = Record<Entry | "bases", Float32Array>;
export type Answers = Record<Entry, Float64Array>;

/** What a search knows of the data and the device. */
export interface Sizes {
  subjects: number;
  rows: number;
  /** The most draws that a probe may have. */
  drawsAtOnce: number;
  /** A pooled fit takes one tile in so many. */
  poolingStride: number;
}

export const triangle = (i: number, j = 0): number => (i * (i + 1)) / 2 + j;

export type Layouts = ReturnType<typeof layoutsOf>;

export function layoutsOf({
  effects: P,
  parameters: { length: Q },
  responses: { length: R },
  sdTerms,
  size,
  pairs,
}: TermLayout) {
  return {
    probe: new WordLayout("PROBE", {
      ...{ PLACE: 1, DRAWS: 1, ROUND: 1, PILOT: 1, SEARCHES: 1, LEADS: 1, DESCRIBES: 1 },
      ...{ TERMS: size, FACTOR: pairs.length > 0 ? triangle(P) : 0 },
    }),
    integrate: new WordLayout("MARGINAL", {
      // Laplace's log-likelihood, what importance sampling adds to it, and the variance of that.
      ...{ LAPLACE: 1, CORRECTION: 1, NOISE: 1 },
      ...{ MEAN_SCORE: sdTerms, FACTOR_SCORE: triangle(P), ERROR_SCORE: 2 * R },
      // For each effect and each part of an error, how much of the data it bears on.
      EXPOSURES: P + 2 * R,
      SQUARED_MODES: P,
    }),
    inform: new WordLayout("INFORMATION", {
      ...{ MEAN_BLOCK: triangle(sdTerms), SPREAD_BLOCK: triangle(size - sdTerms) },
      // The sum over rows of the squared rounding error, in variances of the error.
      ROUNDING: 1,
    }),
    pool: new WordLayout("POOLED", {
      ...{ OBJECTIVE: 1, INTERCEPTS: Q, CURVATURES: Q },
      ...{ VARIANCES: R, KNEES: R, POOLED_ROWS: R },
    }),
  };
}

export function packProbe({ probe: { at, words } }: Layouts, into: number[], place: number, probe: Probe): void {
  const { theta, draws, round = 0, pilot = 0, searches = 0, leads = false, describes = false } = probe;
  into.push(place, draws, round, pilot, searches, Number(leads), Number(describes));
  for (const term of theta.terms) into.push(term);
  if (words > at.FACTOR) for (const [p, row] of theta.factor.entries()) into.push(...row.slice(0, p + 1));
}
