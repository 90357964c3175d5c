import type { Measure } from "./measures.ts";
import { REJECTIONS } from "./rejections.ts";

/** Fewer replicates cannot show a rate of 5%. */
export const FEWEST_FOR_A_RATE = 20;

export const isFromHandful = ({ measure, n }: Measure): boolean =>
  n < FEWEST_FOR_A_RATE && (measure === "coverage" || REJECTIONS.includes(measure));

/** A measure as tables and figures give it: a rate from a handful of replicates has no value. */
export const unlessHandful = (measure: Measure): Measure =>
  isFromHandful(measure) ? { ...measure, value: Number.NaN, mcse: Number.NaN } : measure;
