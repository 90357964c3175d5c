import * as z from "zod";
import { densityLaw } from "../../models/laws/parse.ts";
import type { SdeDesign } from "../../sources/sde/data-sets.ts";
import type { Request } from "../density/fitter.ts";
import { keptOf } from "../density/fitter.ts";
import { curveRows, gridPoints } from "../density/grid.ts";
import { densityPlan, estimating } from "../density/plan.ts";
import type { Fits } from "../fits.ts";
import { emptyFits } from "../fits.ts";
import type { Method, MethodPlan, Setting } from "../method.ts";

const options = z.strictObject({ type: z.literal("law"), law: z.string() });

/** A law that ignores the data, to overlay on the estimates. */
export const law = { model: "ou", options, plan } satisfies Method<typeof options, SdeDesign>;

function plan(method: z.infer<typeof options>, setting: Setting<SdeDesign>): MethodPlan {
  const given = estimating({}, setting);
  const density = densityLaw(method.law, [...setting.path, "law"]);
  async function fit(request: Request): Promise<Fits> {
    const columns = curveRows(
      given.grid,
      gridPoints(given.grid).map((x) => density.density(x)),
    )(0);
    const kept = Array.from({ length: keptOf(request, "curves") }, (_, place) => ({
      table: "curves" as const,
      place,
      columns,
    }));
    return { ...emptyFits(request.replicates.length), kept, density };
  }
  return densityPlan(given, setting.design, {
    terms: [],
    work: 1,
    start: () => ({ words: { none: 1 }, async prepare() {}, fit, release() {} }),
  });
}
