import * as z from "zod";
import type { SdeDesign } from "../../sources/sde/data-sets.ts";
import { horizonPlan, MOMENTS } from "../density/horizon.ts";
import { densityKeys } from "../density/plan.ts";
import type { Method } from "../method.ts";

const options = z.strictObject({ type: z.literal("gaussian"), ...densityKeys });

/** The normal law of maximum likelihood. */
export const gaussian = {
  model: "ou",
  options,
  plan: (method, setting) =>
    horizonPlan(method, setting, ({ subjects, isReal }) => ({
      file: "methods/gaussian/gaussian.wgsl",
      terms: MOMENTS,
      work: subjects * (isReal ? 6000 : 200),
      steps: { fit_gaussian: 1, summarise: 1 },
      sizes: () => ({ records: { normals: 1, normal_counts: 1 } }),
    })),
} satisfies Method<typeof options, SdeDesign>;
