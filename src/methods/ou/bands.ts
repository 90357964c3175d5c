import type { Columns } from "../family.ts";
import type { Fitter } from "./fitter.ts";
import type { OuSettings } from "./schema.ts";

export type Bands = NonNullable<OuSettings["bands"]>;

/** Resamples in a dispatch, which is few enough for any device. */
const RESAMPLES_AT_ONCE = 100;

/** For each method, pointwise percentile intervals over resamples of the subjects. */
export async function bootstrapBands(fitter: Fitter, { resamples, level }: Bands): Promise<Columns[]> {
  const curves: Float64Array[][] = [];
  const keep = { curves: resamples, criterion: 0, surface: 0 };
  for (let done = 0; done < resamples; ) {
    const replicates = new Uint32Array(Math.min(fitter.largestBatch, RESAMPLES_AT_ONCE, resamples - done)).map(
      (_, i) => done + i + 1,
    );
    for (const [method, { kept }] of (await fitter.run({ replicates, resampled: true, keep })).entries()) {
      curves[method] ??= [];
      curves[method].push(...kept.map(({ columns }) => columns.density as Float64Array));
    }
    done += replicates.length;
  }
  return curves.map((own): Columns => {
    if (own.length === 0) return {};
    const sorted = Array.from(own[0], (_, point) => Float64Array.from(own, (curve) => curve[point]).sort());
    const quantiles = (share: number): Float64Array => {
      const weights = rankWeights(own.length, share);
      return Float64Array.from(sorted, (values) => values.reduce((sum, value, rank) => sum + weights[rank] * value, 0));
    };
    return { lower: quantiles((1 - level) / 2), upper: quantiles((1 + level) / 2) };
  });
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
