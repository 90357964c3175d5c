import { z } from "zod";
import type { Common } from "../family.ts";
import { keepSchema, MOST_SUBJECTS, namedMethods, number, positive, text } from "../schema.ts";

const deconvolution = z.strictObject({
  type: z.literal("deconvolution"),
  select: z.enum(["adaptive", "oracle"]).default("adaptive"),
  kappa: positive.default(0.3),
  delta: positive.default(0.08),
});

export const ouShape = {
  model: z.strictObject({ type: z.literal("ou"), sigma: positive, alpha: positive, effect: z.string().optional() }),
  design: z.strictObject({ subjects: z.int().min(1).max(MOST_SUBJECTS), horizon: positive, step: positive }).optional(),
  data: z
    .strictObject({
      file: z.string().optional(),
      start: number.optional(),
      subject: text.optional(),
      time: text.optional(),
      response: text.optional(),
    })
    .optional(),
  methods: namedMethods(deconvolution),
  keep: keepSchema(["curves", "criterion", "surface"]),
  grid: z
    .strictObject({ from: number.optional(), to: number.optional(), points: z.int().min(2).max(100_000).default(201) })
    .prefault({}),
};

export type OuSettings = z.infer<z.ZodObject<typeof ouShape>> & Common;

export type Deconvolution = z.infer<typeof deconvolution>;
