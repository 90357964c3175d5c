import { countKept } from "../family.ts";
import type { Law } from "../laws/law.ts";
import type { Group, Setting } from "./fitter.ts";
import { curveRows, gridPoints } from "./tables.ts";

/** A law that ignores the data, to overlay on the estimates. */
export function fixedLawGroup(law: Law, copies: number, setting: Setting): Group {
  const { truth, grid } = setting;
  return {
    terms: Array(copies).fill(truth ? ["ise"] : []),
    pairs: 0,
    work: 1,
    async start() {
      const ise = truth
        ? Math.max(law.squaredNorm() - 2 * law.innerProduct(truth) + truth.squaredNorm(), 0)
        : Number.NaN;
      const columns = curveRows(
        setting,
        gridPoints(grid).map((x) => law.density(x)),
      )(0);
      return {
        largestBatch: Infinity,
        run: async ({ replicates, keep }) => {
          const kept = [...replicates.subarray(0, countKept(replicates, keep.curves))].map((replicate) => ({
            table: "curves" as const,
            replicate,
            columns,
          }));
          return Array(copies).fill({
            status: new Uint8Array(replicates.length),
            terms: { ise: new Float64Array(replicates.length).fill(ise) },
            kept,
          });
        },
        release() {},
      };
    },
  };
}
