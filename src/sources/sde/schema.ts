import * as z from "zod";
import { keepSchema } from "../../kept.ts";
import { modelSchema } from "../../models/sde/schema.ts";
import { MOST_SUBJECTS, number, positive, text } from "../../schema.ts";
import type { Common } from "../source.ts";

export const ouKeys = {
  model: modelSchema,
  design: z
    .strictObject({
      subjects: z.int().min(2).max(MOST_SUBJECTS),
      horizon: positive,
      step: positive,
      start: z.union([number, z.string()]).default(0),
      substeps: z.int().min(1).max(1000).optional(),
    })
    .optional(),
  data: z
    .strictObject({
      file: z.string().optional(),
      sheet: z.union([z.int().min(1), z.string().min(1)]).optional(),
      start: number.optional(),
      subject: text.optional(),
      time: text.optional(),
      response: text.optional(),
    })
    .optional(),
  keep: keepSchema(["curves", "criterion", "surface", "paths"]),
  grid: z
    .strictObject({ from: number.optional(), to: number.optional(), points: z.int().min(2).max(100_000).default(201) })
    .prefault({}),
  bands: z
    .strictObject({ resamples: z.int().min(20).max(100_000).default(500), level: z.number().gt(0).lt(1).default(0.95) })
    .optional(),
};

export type OuSettings = z.infer<z.ZodObject<typeof ouKeys>> & Common;
