/** Performance measures and their Monte Carlo standard errors, after Morris, White and Crowther (2019). */

import quickselect from "quickselect";
import { LINKS } from "../../maths/links.ts";
import { moments } from "../../maths/moments.ts";
import { boundColumns, errorColumn, type Term } from "../../models/term.ts";

/** What the measures of a term depend on. */
type Measured = Pick<Term, "scale" | "truth">;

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
  /** The ends of each replicate's interval, where the method gives them. */
  bounds?: Float64Array[];
}

/** `column` is undefined for one that the method lacks. */
export function valuesAmong(term: Pick<Term, "name">, column: (name: string) => Float64Array | undefined): Values {
  const bounds = boundColumns(term).flatMap((name) => column(name) ?? []);
  return {
    estimates: column(term.name) as Float64Array,
    errors: column(errorColumn(term)),
    bounds: bounds.length === 2 ? bounds : undefined,
  };
}

const Z_95 = 1.959963984540054;

/** These are the root of a mean over replicates. The others, but for the median, are such a mean. */
const ROOTS = ["empirical_se", "rmse", "relative_rmse", "model_se"];

/** How many standard errors each estimate lies from a value, on the scale of its interval. */
export function waldDistances(
  { scale = "identity" }: Measured,
  { estimates, errors }: Required<Omit<Values, "bounds">>,
  value: number,
  into = new Float64Array(estimates.length),
): Float64Array {
  const { apply, slope } = LINKS[scale];
  const centre = apply(value);
  for (let i = 0; i < into.length; i++) {
    const isKnown = Number.isFinite(estimates[i] + errors[i]);
    into[i] = isKnown ? Math.abs(apply(estimates[i]) - centre) / (errors[i] * slope(estimates[i])) : Number.NaN;
  }
  return into;
}

/** Turns each value into 1 where it is at most the bound and 0 where it is more. NaN stays. */
function within(values: Float64Array, bound: number): Float64Array {
  for (let i = 0; i < values.length; i++) if (!Number.isNaN(values[i])) values[i] = Number(values[i] <= bound);
  return values;
}

function squares(values: Float64Array, centre: number, factor: number, into: Float64Array): Float64Array {
  for (let i = 0; i < into.length; i++) into[i] = (values[i] - centre) * (values[i] - centre) * factor;
  return into;
}

/** Each replicate's part in a measure, which may be written `into` an array. Undefined where the term has no such measure. */
function partsOf(
  measure: string,
  term: Measured,
  { estimates, errors, bounds }: Values,
  into: Float64Array<ArrayBuffer>,
): Float64Array | undefined {
  const { truth, scale } = term;
  if (measure === "mean") return estimates;
  if (measure === "model_se") return errors && squares(errors, 0, 1, into);
  if (measure === "empirical_se") {
    const { mean, n } = moments(estimates);
    return squares(estimates, mean, n / (n - 1), into);
  }
  if (measure === "interval_width") {
    if (!bounds && !(errors && scale)) return undefined;
    const { apply, slope, inverse } = LINKS[scale ?? "identity"];
    for (let i = 0; i < into.length; i++) {
      const [centre, half] = [apply(estimates[i]), Z_95 * (errors?.[i] ?? 0) * slope(estimates[i])];
      into[i] = bounds ? bounds[1][i] - bounds[0][i] : inverse(centre + half) - inverse(centre - half);
    }
    return into;
  }
  if (truth === undefined) return undefined;
  if (measure === "relative_rmse") return truth === 0 ? undefined : squares(estimates, truth, truth ** -2, into);
  if (measure === "rmse") return squares(estimates, truth, 1, into);
  if (measure === "bias" || (measure === "relative_bias" && truth !== 0)) {
    const unit = measure === "bias" ? 1 : truth;
    for (let i = 0; i < into.length; i++) into[i] = (estimates[i] - truth) / unit;
    return into;
  }
  if (measure === "coverage" && bounds) {
    const [lower, upper] = bounds;
    for (let i = 0; i < into.length; i++)
      into[i] =
        Number.isNaN(lower[i]) || Number.isNaN(upper[i]) ? Number.NaN : Number(lower[i] <= truth && truth <= upper[i]);
    return into;
  }
  if (measure !== "coverage" || !errors || !scale || !Number.isFinite(LINKS[scale].apply(truth))) return undefined;
  return within(waldDistances(term, { estimates, errors }, truth, into), Z_95);
}

export function measuresOf(term: Measured, values: Values): Measure[] {
  const { estimates } = values;
  const scratch = new Float64Array(estimates.length);
  const { mean, sd, n } = moments(estimates);
  const measures: Measure[] = [
    { measure: "mean", value: mean, mcse: sd / Math.sqrt(n), n },
    { measure: "empirical_se", value: sd, mcse: sd / Math.sqrt(2 * (n - 1)), n },
  ];
  if (term.truth !== undefined) measures.push({ ...measures[0], measure: "bias", value: mean - term.truth });
  for (const measure of ["rmse", "model_se", "coverage", "relative_bias", "relative_rmse", "interval_width"]) {
    const parts = partsOf(measure, term, values, scratch);
    if (!parts) continue;
    const { mean, sd, n } = moments(parts);
    // The error of a root follows from that of the mean square, by the delta method.
    const mcse = sd === 0 ? 0 : sd / Math.sqrt(4 * n * mean);
    if (ROOTS.includes(measure)) measures.push({ measure, value: Math.sqrt(mean), mcse, n });
    else
      measures.push(
        measure === "coverage" ? proportion(measure, mean, n) : { measure, value: mean, mcse: sd / Math.sqrt(n), n },
      );
  }
  return [...measures, median(finite(estimates, scratch))];
}

/** From the mean of n zeros and ones. */
export function proportion(measure: string, mean: number, n: number): Measure {
  const value = Math.round(mean * n) / n;
  return { measure, value, mcse: Math.sqrt((value * (1 - value)) / n), n };
}

/** A measure of one method less that of another, over the replicates that both have. Undefined for a median. */
export function pairedDifference(measure: string, ...sides: [Measured, Values][]): Measure | undefined {
  const gaps = new Float64Array(Math.min(...sides.map(([, { estimates }]) => estimates.length)));
  const [a, b] = sides.map(([term, values], side) =>
    partsOf(measure, term, values, side === 0 ? gaps : new Float64Array(gaps.length)),
  );
  if (!a || !b) return undefined;
  const sums = [0, 0];
  let n = 0;
  for (let i = 0; i < gaps.length; i++) {
    if (!Number.isFinite(a[i] + b[i])) continue;
    sums[0] += a[i];
    sums[1] += b[i];
    n++;
  }
  const isRoot = ROOTS.includes(measure);
  const [first, second] = sums.map((sum) => (isRoot ? Math.sqrt(sum / n) : sum / n));
  const [slopeA, slopeB] = [first, second].map((value) => (!isRoot ? 1 : value > 0 ? 0.5 / value : 0));
  for (let i = 0; i < gaps.length; i++) gaps[i] = slopeA * a[i] - slopeB * b[i];
  const { mean, sd } = moments(gaps);
  return { measure, value: isRoot ? first - second : mean, mcse: sd / Math.sqrt(n), n };
}

export function finite(values: Float64Array, kept = new Float64Array(values.length)): Float64Array {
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
function median(values: Float64Array): Measure {
  const n = values.length;
  if (n < 2) return { measure: "median", value: values[0] ?? Number.NaN, mcse: Number.NaN, n };
  const outer = Math.max(0, Math.round((n + 1) / 2 - (Z_95 * Math.sqrt(n)) / 2) - 1);
  const [low, below, above, high] = atRanks(values, [outer, (n - 1) >> 1, n >> 1, n - 1 - outer]);
  return { measure: "median", value: (below + above) / 2, mcse: (high - low) / (2 * Z_95), n };
}
