import * as z from "zod";
import type { Common } from "../family.ts";
import { keepSchema, MOST_SUBJECTS, namedMethods, number, positive, text } from "../schema.ts";

/** The constants that a method estimates although the model gives them. */
const estimate = z.array(z.enum(["sigma", "alpha"])).default([]);

const selection = {
  select: z.enum(["adaptive", "oracle"]).default("adaptive"),
  kappa: positive.default(0.3),
  delta: positive.default(0.08),
  nonnegative: z.boolean().default(false),
  estimate,
};

const deconvolution = z.strictObject({
  type: z.literal("deconvolution"),
  ...selection,
  m: positive.optional(),
  s: positive.optional(),
});
const comte = z.strictObject({ type: z.literal("comte"), ...selection });
const kernel = z.strictObject({
  type: z.literal("kernel"),
  kappa1: positive.default(1),
  kappa2: positive.default(0.25),
  estimate,
});
const gaussian = z.strictObject({ type: z.literal("gaussian"), estimate });
const auto = z.strictObject({ type: z.literal("auto"), estimate });
const law = z.strictObject({ type: z.literal("law"), law: z.string() });

const curve = z.strictObject({
  file: z.string(),
  method: text.optional(),
  scenario: z.int().min(1).default(1),
  replicate: z.int().min(1).default(1),
});

export const ouShape = {
  model: z.strictObject({
    type: z.literal("ou"),
    sigma: positive.optional(),
    alpha: positive.optional(),
    drift: text.optional(),
    effect: z.union([z.string(), curve]).optional(),
  }),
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
  methods: namedMethods(z.discriminatedUnion("type", [deconvolution, comte, kernel, gaussian, auto, law])).prefault({
    auto: { type: "auto" },
  }),
  keep: keepSchema(["curves", "criterion", "surface", "paths"]),
  grid: z
    .strictObject({ from: number.optional(), to: number.optional(), points: z.int().min(2).max(100_000).default(201) })
    .prefault({}),
  bands: z
    .strictObject({ resamples: z.int().min(20).max(100_000).default(500), level: z.number().gt(0).lt(1).default(0.95) })
    .optional(),
};

export type OuSettings = z.infer<z.ZodObject<typeof ouShape>> & Common;
export type Method = OuSettings["methods"][string];
export type Deconvolution = Omit<z.infer<typeof deconvolution>, "type">;
export type HorizonMethod = z.infer<typeof kernel | typeof gaussian | typeof auto>;
export type Unknown = z.infer<typeof estimate>[number];
