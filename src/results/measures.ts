/** Performance measures and their Monte Carlo standard errors, after Morris, White and Crowther (2019). */

import quickselect from "quickselect";
import type { Link, Term } from "../methods/family.ts";

export interface Measure {
  measure: string;
  /** NaN where there are too few replicates to tell. */
  value: number;
  mcse: number;
  n: number;
}

const Z_95 = 1.959963984540054;

/** `estimates` and `errors` hold NaN for a replicate that lacks them. */
export function measuresOf({ truth, link }: Term, estimates: Float64Array, errors?: Float64Array): Measure[] {
  const usable = finite(estimates);
  const { mean, sd, n } = moments(usable);
  const meanError = sd / Math.sqrt(n);
  const measures: Measure[] = [
    { measure: "mean", value: mean, mcse: meanError, n },
    { measure: "empirical_se", value: sd, mcse: sd / Math.sqrt(2 * (n - 1)), n },
  ];
  if (truth !== undefined) {
    measures.push({ measure: "bias", value: mean - truth, mcse: meanError, n });
    measures.push(
      rootMeanSquare(
        "rmse",
        usable.map((estimate) => estimate - truth),
      ),
    );
  }
  if (errors) measures.push(rootMeanSquare("model_se", finite(errors)));
  if (errors && link && truth !== undefined && Number.isFinite(link.apply(truth)))
    measures.push(coverage(estimates, errors, truth, link));
  return [...measures, median(usable)];
}

function finite(values: Float64Array): Float64Array {
  const kept = new Float64Array(values.length);
  let n = 0;
  for (let i = 0; i < values.length; i++) if (Number.isFinite(values[i])) kept[n++] = values[i];
  return kept.subarray(0, n);
}

function moments(values: Float64Array): { mean: number; sd: number; n: number } {
  const n = values.length;
  // Summing differences from the first value makes the mean of equal values exact.
  let [sum, squares] = [0, 0];
  for (let i = 0; i < n; i++) sum += values[i] - values[0];
  const mean = values[0] + sum / n;
  for (let i = 0; i < n; i++) squares += (values[i] - mean) ** 2;
  return { mean, sd: n > 1 ? Math.sqrt(squares / (n - 1)) : Number.NaN, n };
}

/** Its error follows from that of the mean square, by the delta method. */
function rootMeanSquare(measure: string, values: Float64Array): Measure {
  const { mean, sd, n } = moments(values.map((value) => value * value));
  return { measure, value: Math.sqrt(mean), mcse: sd === 0 ? 0 : sd / Math.sqrt(4 * n * mean), n };
}

function coverage(estimates: Float64Array, errors: Float64Array, truth: number, link: Link): Measure {
  let [covered, n] = [0, 0];
  for (let i = 0; i < estimates.length; i++) {
    if (!Number.isFinite(estimates[i] + errors[i])) continue;
    n++;
    if (Math.abs(link.apply(estimates[i]) - link.apply(truth)) <= Z_95 * errors[i] * link.slope(estimates[i]))
      covered++;
  }
  const value = covered / n;
  return { measure: "coverage", value, mcse: Math.sqrt((value * (1 - value)) / n), n };
}

/** Its error is McKean and Schrader's: the width of the distribution-free 95% interval, over 2 × 1.96. */
function median(values: Float64Array): Measure {
  const n = values.length;
  if (n < 2) return { measure: "median", value: values[0] ?? Number.NaN, mcse: Number.NaN, n };
  const outer = Math.max(0, Math.round((n + 1) / 2 - (Z_95 * Math.sqrt(n)) / 2) - 1);
  let from = 0;
  const [low, below, above, high] = [outer, (n - 1) >> 1, n >> 1, n - 1 - outer].map((rank) => {
    quickselect(values as unknown as number[], rank, from);
    from = rank;
    return values[rank];
  });
  return { measure: "median", value: (below + above) / 2, mcse: (high - low) / (2 * Z_95), n };
}
