import { type Columns, countKept, type Job, type Outcome } from "../family.ts";
import { type Bands, bootstrapBands } from "./bands.ts";
import type { Fitter, Keep } from "./fitter.ts";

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
