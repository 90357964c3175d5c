import * as z from "zod";
import { Shader } from "../../engine/shader.ts";
import type { SdeDesign } from "../../sources/sde/data-sets.ts";
import type { Sample } from "../../sources/sde/sample.ts";
import { zStrideOf } from "../../sources/sde/sample.ts";
import type { HorizonEstimator } from "../density/horizon.ts";
import { horizonPlan, MOMENTS } from "../density/horizon.ts";
import { densityKeys } from "../density/plan.ts";
import type { Method } from "../method.ts";

const FILE = "methods/mixture/mixture.wgsl";

const USUAL_BINS = 1000;

const options = z.strictObject({ type: z.literal("auto"), ...densityKeys });

/** An average of mixtures of normal laws, fitted with the noise known. */
export const auto = {
  model: "ou",
  options,
  plan: (method, setting) => horizonPlan(method, setting, estimatorFor),
} satisfies Method<typeof options, SdeDesign>;

function estimatorFor(sample: Sample): HorizonEstimator {
  const { subjects } = sample;
  const { MOST_NORMALS, NORMALS_ROOM, PARTS } = Shader.of([FILE]).constants;
  const most_components = Math.min(Math.max(2, Math.round(3.3 * Math.log10(subjects))), MOST_NORMALS);
  // Stopping EM early is part of how it smooths, and more subjects need less of that.
  const iterations = Math.min(Math.max(10, Math.round(0.8 * Math.sqrt(subjects))), 200);
  return {
    file: FILE,
    terms: MOMENTS,
    work:
      (sample.isReal ? subjects : Math.min(subjects, USUAL_BINS)) * most_components ** 2 * (50 * iterations + 200) +
      1000 * subjects,
    steps: { find_bulk: 1, part_subjects: 1, fit_mixture: most_components, average_fits: 1, summarise: 1 },
    sizes: () => ({
      records: {
        bulks: 1,
        parts: PARTS,
        points: 6 * zStrideOf(sample),
        normals: NORMALS_ROOM,
        normal_counts: 1,
        log_likelihoods: 1,
      },
      options: { most_components, iterations },
    }),
    // Z averages over a whole path, so its noise is that of long lags. Too much would be deconvolved into false modes.
    noiseShare: sample.longRunShare,
  };
}
