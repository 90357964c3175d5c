import * as z from "zod";
import { positive, text } from "../../schema.ts";

const curve = z.strictObject({
  file: z.string(),
  method: text.optional(),
  scenario: z.int().min(1).default(1),
  replicate: z.int().min(1).default(1),
});

export const modelSchema = z.strictObject({
  type: z.literal("ou"),
  sigma: positive.optional(),
  alpha: positive.optional(),
  drift: text.optional(),
  effect: z.union([z.string(), curve]).optional(),
});

/** The constants that a method may estimate although the model gives them. */
export const UNKNOWNS = ["sigma", "alpha"] as const;

export type Unknown = (typeof UNKNOWNS)[number];
