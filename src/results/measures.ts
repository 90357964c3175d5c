/** Performance measures and their Monte Carlo standard errors, after Morris, White and Crowther (2019). */

import quickselect from "quickselect";
import { LINKS } from "../maths/links.ts";
import type { Term } from "../methods/family.ts";

export interface Measure {
  measure: string;
  /** NaN where there are too few replicates to tell. */
  value: number;
  mcse: number;
  n: number;
}

/** A term's values by replicate. NaN marks a replicate that lacks one. */
export interface Values {
  estimates: Float64Array;
  errors?: Float64Array;
}

/** A measure that is the mean over replicates of some quantity, or the root of that mean. */
interface Average {
  at(replicate: number): number;
  isRoot: boolean;
}

const Z_95 = 1.959963984540054;

/** How many standard errors an estimate lies from a value, on the scale of its interval. */
export function waldStatistic(
  { scale = "identity" }: Term,
  value: number,
): (estimate: number, error: number) => number {
  const link = LINKS[scale];
  const centre = link.apply(value);
  return (estimate, error) => (link.apply(estimate) - centre) / (error * link.slope(estimate));
}

/** Undefined where the term lacks what the measure needs. */
function averageOf(measure: string, term: Term, { estimates, errors }: Values): Average | undefined {
  const { truth, scale } = term;
  if (measure === "mean") return { at: (i) => estimates[i], isRoot: false };
  if (measure === "model_se") return errors && { at: (i) => errors[i] ** 2, isRoot: true };
  if (measure === "empirical_se") {
    const { mean, n } = moments((i) => estimates[i], estimates.length);
    return { at: (i) => ((estimates[i] - mean) ** 2 * n) / (n - 1), isRoot: true };
  }
  if (truth === undefined) return undefined;
  if (measure === "bias") return { at: (i) => estimates[i] - truth, isRoot: false };
  if (measure === "rmse") return { at: (i) => (estimates[i] - truth) ** 2, isRoot: true };
  if (measure !== "coverage" || !errors || !scale || !Number.isFinite(LINKS[scale].apply(truth))) return undefined;
  const statistic = waldStatistic(term, truth);
  const covers = (i: number): number =>
    Number.isFinite(estimates[i] + errors[i])
      ? Number(Math.abs(statistic(estimates[i], errors[i])) <= Z_95)
      : Number.NaN;
  return { at: covers, isRoot: false };
}

export function measuresOf(term: Term, values: Values): Measure[] {
  const { estimates } = values;
  const { mean, sd, n } = moments((i) => estimates[i], estimates.length);
  const measures: Measure[] = [
    { measure: "mean", value: mean, mcse: sd / Math.sqrt(n), n },
    { measure: "empirical_se", value: sd, mcse: sd / Math.sqrt(2 * (n - 1)), n },
  ];
  if (term.truth !== undefined) measures.push({ ...measures[0], measure: "bias", value: mean - term.truth });
  for (const measure of ["rmse", "model_se", "coverage"]) {
    const average = averageOf(measure, term, values);
    if (!average) continue;
    const { mean, sd, n } = moments(average.at, estimates.length);
    // The error of a root follows from that of the mean square, by the delta method.
    const mcse = sd === 0 ? 0 : sd / Math.sqrt(4 * n * mean);
    measures.push(average.isRoot ? { measure, value: Math.sqrt(mean), mcse, n } : proportion(measure, mean, n));
  }
  return [...measures, median(estimates)];
}

/** From the mean of n zeros and ones. */
export function proportion(measure: string, mean: number, n: number): Measure {
  const value = Math.round(mean * n) / n;
  return { measure, value, mcse: Math.sqrt((value * (1 - value)) / n), n };
}

/** A measure of one method less that of another, over the replicates that both have. Undefined for a median. */
export function pairedDifference(measure: string, ...sides: [Term, Values][]): Measure | undefined {
  const [a, b] = sides.map(([term, values]) => averageOf(measure, term, values));
  if (!a || !b) return undefined;
  const length = Math.min(...sides.map(([, { estimates }]) => estimates.length));
  const [x, y] = [a, b].map(({ at }) => new Float64Array(length).map((_, i) => at(i)));
  const [[valueA, slopeA], [valueB, slopeB]] = [a, b].map(({ isRoot }, side) => {
    const own = side === 0 ? x : y;
    const { mean } = moments((i) => (Number.isFinite(x[i] + y[i]) ? own[i] : Number.NaN), length);
    return isRoot ? [Math.sqrt(mean), mean > 0 ? 0.5 / Math.sqrt(mean) : 0] : [mean, 1];
  });
  const { sd, n } = moments((i) => slopeA * x[i] - slopeB * y[i], length);
  return { measure, value: valueA - valueB, mcse: sd / Math.sqrt(n), n };
}

/** Of the finite values among `at(0)` to `at(length - 1)`. */
export function moments(at: (i: number) => number, length: number): { mean: number; sd: number; n: number } {
  // Summing differences from the first value makes the mean of equal values exact.
  let [n, first, sum, squares] = [0, Number.NaN, 0, 0];
  for (let i = 0; i < length; i++) {
    const value = at(i);
    if (!Number.isFinite(value)) continue;
    if (n++ === 0) first = value;
    sum += value - first;
  }
  const mean = first + sum / n;
  for (let i = 0; i < length; i++) {
    const value = at(i);
    if (Number.isFinite(value)) squares += (value - mean) ** 2;
  }
  return { mean, sd: n > 1 ? Math.sqrt(squares / (n - 1)) : Number.NaN, n };
}

export function finite(values: Float64Array): Float64Array {
  const kept = new Float64Array(values.length);
  let n = 0;
  for (let i = 0; i < values.length; i++) if (Number.isFinite(values[i])) kept[n++] = values[i];
  return kept.subarray(0, n);
}

/** The values of some increasing ranks, from 0. It reorders `values`. */
export function atRanks(values: Float64Array, ranks: number[]): number[] {
  let from = 0;
  return ranks.map((rank) => {
    quickselect(values as unknown as number[], rank, from);
    from = rank;
    return values[rank];
  });
}

/** Its error is McKean and Schrader's: the width of the distribution-free 95% interval, over 2 × 1.96. */
function median(estimates: Float64Array): Measure {
  const values = finite(estimates);
  const n = values.length;
  if (n < 2) return { measure: "median", value: values[0] ?? Number.NaN, mcse: Number.NaN, n };
  const outer = Math.max(0, Math.round((n + 1) / 2 - (Z_95 * Math.sqrt(n)) / 2) - 1);
  const [low, below, above, high] = atRanks(values, [outer, (n - 1) >> 1, n >> 1, n - 1 - outer]);
  return { measure: "median", value: (below + above) / 2, mcse: (high - low) / (2 * Z_95), n };
}
