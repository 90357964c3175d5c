import * as z from "zod";
import { remembered } from "../../collections.ts";
import { counted, SettingError } from "../../errors.ts";
import { positive } from "../../schema.ts";
import type { SdeDesign } from "../../sources/sde/data-sets.ts";
import type { Sample } from "../../sources/sde/sample.ts";
import { densityKeys, densityPlan, estimating } from "../density/plan.ts";
import type { Method, MethodPlan, Setting } from "../method.ts";
import { Family, TUNING } from "./family.ts";
import { Problem } from "./problem.ts";
import { KEPT_COLUMNS } from "./tables.ts";

const selection = {
  select: z.enum(["adaptive", "oracle"]).default("adaptive"),
  kappa: positive.default(0.3),
  delta: positive.default(0.08),
  nonnegative: z.boolean().default(false),
  ...densityKeys,
};

const options = z.strictObject({
  type: z.literal("deconvolution"),
  ...selection,
  m: positive.optional(),
  s: positive.optional(),
});
const comteOptions = z.strictObject({ type: z.literal("comte"), ...selection });

/** Dion's estimator. Its oracle and its table of criteria compare every pair with the truth, which no other rule looks at. */
export const deconvolution = { model: "ou", options, needsTruth: true, plan } satisfies Method<
  typeof options,
  SdeDesign
>;

/** Comte, Genon-Catalot and Samson's estimator is the member of the family with s = 1. */
export const comte = {
  ...deconvolution,
  options: comteOptions,
  plan: (method, setting) => plan({ ...method, s: 1 }, setting),
} satisfies Method<typeof comteOptions, SdeDesign>;

/** By sample and collection. A collection can be large, so it is built again when the scenario runs, and not held till then. */
const sizes = new WeakMap<Sample, Map<string, { pairs: number; work: number }>>();

function plan(method: Omit<z.infer<typeof options>, "type">, setting: Setting<SdeDesign>): MethodPlan {
  const { path, design } = setting;
  const truth = setting.truth?.density;
  if (method.select === "oracle" && !truth)
    throw new SettingError([...path, "select"], "The oracle needs the true law, as model.effect.");
  const given = estimating(method, setting);
  const { sample, grid, keep } = given;
  const collection = `${method.delta} ${method.m} ${method.s}`;
  const problemOf = (isProjected: boolean): Problem => new Problem(given, truth, method, isProjected, path);
  const { pairs, work } = remembered(
    remembered(sizes, sample, () => new Map()),
    `${collection} ${method.nonnegative}`,
    () => {
      const { pairs, work } = problemOf(method.nonnegative);
      return { pairs: pairs.length, work };
    },
  );
  return densityPlan(given, design, {
    terms: [...TUNING, ...sample.terms],
    kept: {
      criterion: { replicates: keep.criterion ?? 0, rows: pairs, columns: KEPT_COLUMNS.criterion },
      surface: { replicates: keep.surface ?? 0, rows: pairs * grid.points, columns: KEPT_COLUMNS.surface },
    },
    work,
    description: counted(pairs, "pair"),
    start: (data) => Family.of(data, given, collection, problemOf).join(method),
  });
}
