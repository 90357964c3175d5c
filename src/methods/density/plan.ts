/** What all estimators of the density share: the constants that they may estimate, their curves, and bands about those. */

import * as z from "zod";
import { largestBatch } from "../../engine/engine.ts";
import type { Columns, Keep } from "../../kept.ts";
import { checkKeptRows, numberColumns } from "../../kept.ts";
import type { Unknown } from "../../models/sde/schema.ts";
import { UNKNOWNS } from "../../models/sde/schema.ts";
import type { SdeData, SdeDesign } from "../../sources/sde/data-sets.ts";
import type { Sample } from "../../sources/sde/sample.ts";
import type { Fits } from "../fits.ts";
import type { MethodPlan, Setting } from "../method.ts";
import { bootstrapBand } from "./bands.ts";
import type { Fitter } from "./fitter.ts";
import type { DensityGrid } from "./grid.ts";
import { gridOf } from "./grid.ts";

export const densityKeys = {
  estimate: z.array(z.enum(UNKNOWNS)).default([]).describe("The constants to estimate although the model gives them"),
};

/** What an estimator is given. */
export interface Estimating {
  sample: Sample;
  grid: DensityGrid;
  keep: Keep;
}

export function estimating(
  { estimate = [] }: { estimate?: Unknown[] },
  { design, keep, path }: Setting<SdeDesign>,
): Estimating {
  const sample = design.sample(estimate, [...path, "estimate"]);
  // The density is the point of fitting real data, so it is kept unasked.
  const unasked = Number(sample.isReal);
  return { sample, grid: gridOf(design, sample), keep: { curves: unasked, criterion: unasked, ...keep } };
}

/** Completes an estimator's plan. */
export function densityPlan(
  { grid, keep }: Estimating,
  { bands, replicates }: SdeDesign,
  plan: Omit<MethodPlan, "start"> & { start(data: SdeData): Fitter },
): MethodPlan {
  if (bands) checkKeptRows("curves", bands.resamples * grid.points);
  const columns = numberColumns(["x", "density", "truth", ...(bands ? ["lower", "upper"] : [])]);
  return {
    ...plan,
    kept: { curves: { replicates: keep.curves ?? 0, rows: grid.points, columns }, ...plan.kept },
    work: plan.work * (1 + (bands?.resamples ?? 0) / replicates),
    start(data: SdeData) {
      const fitter = plan.start(data);
      let band: Columns | undefined;
      return Object.assign(fitter, {
        async run(): Promise<Fits> {
          band ??= bands
            ? await bootstrapBand(fitter, largestBatch(data.engine, Object.values(fitter.words)), bands)
            : {};
          const fits = await fitter.fit({ replicates: data.replicates, resampled: false, keep });
          for (const rows of fits.kept) if (rows.table === "curves") rows.columns = { ...rows.columns, ...band };
          return fits;
        },
      });
    },
  };
}
