import type { Columns } from "../../kept.ts";
import { dot } from "../../maths/matrix.ts";
import type { SdeDesign } from "../../sources/sde/data-sets.ts";
import type { Fitter } from "./fitter.ts";

/** Resamples in a dispatch, which is few enough for any device. */
const RESAMPLES_AT_ONCE = 100;

/** Pointwise percentile intervals over resamples of the subjects. */
export async function bootstrapBand(
  fitter: Fitter,
  largestBatch: number,
  { resamples, level }: NonNullable<SdeDesign["bands"]>,
): Promise<Columns> {
  const curves: Float64Array[] = [];
  for (let done = 0; done < resamples; ) {
    const replicates = new Uint32Array(Math.min(largestBatch, RESAMPLES_AT_ONCE, resamples - done)).map(
      (_, i) => done + i + 1,
    );
    const { kept } = await fitter.fit({ replicates, resampled: true, keep: { curves: resamples } });
    curves.push(...kept.map(({ columns }) => columns.density as Float64Array));
    done += replicates.length;
  }
  if (curves.length === 0) return {};
  const sorted = Array.from(curves[0], (_, point) => Float64Array.from(curves, (curve) => curve[point]).sort());
  const quantiles = (share: number): Float64Array => {
    const weights = rankWeights(curves.length, share);
    return Float64Array.from(sorted, (values) => dot(weights, values));
  };
  return { lower: quantiles((1 - level) / 2), upper: quantiles((1 + level) / 2) };
}

/**
 * Harrell and Davis's (1982) weights of n sorted values in a quantile, which follow a beta density. A single order
 * statistic would give a band a kink wherever two resamples cross.
 */
function rankWeights(n: number, share: number): Float64Array {
  const [a, b] = [share * (n + 1), (1 - share) * (n + 1)];
  const logs = new Float64Array(n).map(
    (_, rank) => (a - 1) * Math.log(rank + 0.5) + (b - 1) * Math.log(n - rank - 0.5),
  );
  const peak = logs.reduce((most, each) => Math.max(most, each));
  const heights = logs.map((each) => Math.exp(each - peak));
  const total = heights.reduce((sum, each) => sum + each);
  return heights.map((height) => height / total);
}
