import { quantile } from "../../maths/quantile.ts";
import { type Columns, countKept, type Job, type Outcome } from "../family.ts";
import type { Fitter, Keep } from "./fitter.ts";
import type { OuSettings } from "./schema.ts";

type Bands = NonNullable<OuSettings["bands"]>;

/** A fitter, and the places of its methods in the study. */
export interface Placed {
  fitter: Fitter;
  places: number[];
}

export class DensityJob implements Job {
  readonly dispatches = 1;
  readonly largestBatch: number;
  private readonly bandsOf = new Map<Fitter, Columns[]>();

  constructor(
    readonly fitters: Placed[],
    private readonly keep: Keep,
    private readonly paths: { replicates: number; rows(replicate: number): Promise<Columns> },
    private readonly bands?: Bands,
  ) {
    this.largestBatch = Math.min(...fitters.map(({ fitter }) => fitter.largestBatch));
  }

  async run(replicates: Uint32Array): Promise<Outcome[]> {
    const outcomes: Outcome[] = [];
    for (const { fitter, places } of this.fitters) {
      if (this.bands && !this.bandsOf.has(fitter)) this.bandsOf.set(fitter, await bootstrapBands(fitter, this.bands));
      for (const [method, outcome] of (await fitter.run({ replicates, resampled: false, keep: this.keep })).entries()) {
        const band = this.bandsOf.get(fitter)?.[method];
        for (const rows of outcome.kept) if (rows.table === "curves") rows.columns = { ...rows.columns, ...band };
        outcomes[places[method]] = outcome;
      }
    }
    for (const replicate of replicates.subarray(0, countKept(replicates, this.paths.replicates))) {
      const paths = { table: "paths" as const, replicate, columns: await this.paths.rows(replicate) };
      outcomes[0] = { ...outcomes[0], kept: [...outcomes[0].kept, paths] };
    }
    return outcomes;
  }

  release(): void {
    for (const { fitter } of this.fitters) fitter.release();
  }
}

/** Resamples in a dispatch, which is few enough for any device. */
const RESAMPLES_AT_ONCE = 100;

/** For each method, pointwise percentile intervals over resamples of the subjects, each with its own tuning. */
async function bootstrapBands(fitter: Fitter, { resamples, level }: Bands): Promise<Columns[]> {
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
    const quantiles = (share: number): Float64Array => Float64Array.from(sorted, (values) => quantile(values, share));
    return { lower: quantiles((1 - level) / 2), upper: quantiles((1 + level) / 2) };
  });
}
