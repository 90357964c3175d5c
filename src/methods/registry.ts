import type { Family } from "./family.ts";
import { nlme } from "./nlme/plan.ts";
import { ou } from "./ou/plan.ts";

const FAMILIES = { ou, nlme };

export type ModelShape = (typeof FAMILIES)[keyof typeof FAMILIES]["shape"];

/** By the `type` of a study's model. */
export const MODEL_FAMILIES = new Map<string, Family>(Object.entries(FAMILIES));
