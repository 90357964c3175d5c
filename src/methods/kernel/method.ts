import * as z from "zod";
import { termOf } from "../../models/term.ts";
import { positive } from "../../schema.ts";
import type { SdeDesign } from "../../sources/sde/data-sets.ts";
import { horizonPlan } from "../density/horizon.ts";
import { densityKeys } from "../density/plan.ts";
import type { Method } from "../method.ts";

/** Nodes of the table for a usual sample. */
const USUAL_NODES = 1000;

const options = z.strictObject({
  type: z.literal("kernel"),
  kappa1: positive.default(1),
  kappa2: positive.default(0.25),
  ...densityKeys,
});

/** A kernel estimate of Z at the horizon, which leaves its noise in. */
export const kernel = {
  model: "ou",
  options,
  plan: ({ kappa1, kappa2, ...rest }, setting) =>
    horizonPlan(rest, setting, ({ subjects }) => ({
      file: "methods/kernel/kernel.wgsl",
      terms: [termOf("tuning", "h")],
      work: USUAL_NODES * (4 * subjects + 1500),
      steps: { find_bulk: 1, kernel_transform: 1, choose_bandwidth: 1 },
      sizes(constants) {
        const table_capacity = mostNodes(subjects, constants) + constants.MARGIN;
        return {
          records: { bulks: 1, tables: table_capacity, smoothed: table_capacity },
          options: { kappa1, kappa2, table_capacity },
        };
      },
      // The few resamples that chose a tiny bandwidth would make the bands all spikes.
      keepsTuning: true,
    })),
} satisfies Method<typeof options, SdeDesign>;

/** No N values span more than √(2N) sds. */
function mostNodes(subjects: number, constants: Record<string, number>): number {
  const { FENCE, LARGEST_SD, WIDEST_BULK, KERNEL_TAILS, KERNEL_REACH, BANDWIDTHS } = constants;
  const span = Math.max(Math.sqrt(2 * subjects), (2 * FENCE) / LARGEST_SD);
  const period = Math.min(span, WIDEST_BULK) + KERNEL_TAILS;
  return Math.ceil((KERNEL_REACH * 2 ** ((BANDWIDTHS - 1) / 4) * period) / (2 * Math.PI)) + 2;
}
