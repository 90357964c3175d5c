import type { Family } from "./family.ts";
import { nlme } from "./nlme/plan.ts";
import { ou } from "./ou/plan.ts";

/** By the `type` of a study's model. */
export const MODEL_FAMILIES = new Map<string, Family>([
  ["ou", ou],
  ["nlme", nlme],
]);
