import type { RecordLayout } from "../../engine/records.ts";
import type { Theta } from "./coordinates.ts";

/** As in shaders/methods/maximum/probe.wgsl. */
export interface Probe {
  theta: Theta;
  draws: number;
  round?: number;
  pilot?: number;
  searches?: number;
  leads?: boolean;
  scores?: boolean;
  describes?: boolean;
}

/** What one slot's search asks next. With a `basis`, it asks for the information at its first probe too. */
export interface Question {
  entry: "integrate" | "pool";
  probes: Probe[];
  basis?: number[];
}

export interface Answer {
  sums: Float64Array[];
  information?: Float64Array;
}

/** One slot's work, which waits for the kernels wherever it yields. */
export type Search<Result> = Generator<Question, Result, Answer>;

/** Where theta has moved far, each subject's mode is sought from so many more starts. */
export const SEARCHES = 3;

export const ENTRIES = ["pool", "integrate", "inform"] as const;
export type Entry = (typeof ENTRIES)[number];

/** The questions of many searches, as the kernels read them, and each probe's sums. */
export type Questions = Record<Entry | "bases", Float32Array>;
export type Answers = Record<Entry, Float64Array>;

/** What a search knows of the data and the device. */
export interface Sizes {
  subjects: number;
  rows: number;
  /** Whether draws are random, and not the nodes of a rule. */
  isSampled: boolean;
  /** The most draws that a probe may have. */
  drawsAtOnce: number;
  /** A pooled fit takes one tile in so many. */
  poolingStride: number;
  /** The layout of a probe, the length of each entry point's answer, and where each sum stands in its answer. */
  probe: Pick<RecordLayout, "at" | "words">;
  words: Record<Entry, number>;
  at: Record<string, number>;
}

export const triangle = (i: number, j = 0): number => (i * (i + 1)) / 2 + j;

export function packProbe({ at, words }: Sizes["probe"], into: number[], slot: number, probe: Probe): void {
  const { theta, draws, round = 0, pilot = 0, searches = 0, leads = false, scores = true, describes = false } = probe;
  const first = into.length;
  for (let i = 0; i < words; i++) into.push(0);
  into[first + at.slot] = slot;
  into[first + at.draws] = draws;
  into[first + at.round] = round;
  into[first + at.pilot] = pilot;
  into[first + at.searches] = searches;
  into[first + at.leads] = Number(leads);
  into[first + at.scores] = Number(scores);
  into[first + at.describes] = Number(describes);
  for (let t = 0; t < theta.terms.length; t++) into[first + at.terms + t] = theta.terms[t];
  if (words - at.factor === triangle(theta.factor.length))
    for (const [p, row] of theta.factor.entries())
      for (let s = 0; s <= p; s++) into[first + at.factor + triangle(p, s)] = row[s];
}
