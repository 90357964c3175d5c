import { z } from "zod";
import type { Common } from "../family.ts";
import { keepSchema, MOST_SUBJECTS, namedMethods, number, positive, text } from "../schema.ts";

export const MOST_ROWS_PER_SUBJECT = 10_000;

const parameter = z.strictObject({
  value: number,
  sd: number.min(0).default(0),
  distribution: z.enum(["normal", "lognormal", "logitnormal", "probitnormal"]).default("normal"),
  covariates: z.record(z.string(), z.union([number, z.record(z.string(), number)])).default({}),
});

const modelKeys = {
  predict: text,
  define: z.record(z.string(), text).optional(),
  parameters: z.record(z.string(), parameter),
  error: z.strictObject({
    additive: positive.optional(),
    proportional: positive.optional(),
    exponential: positive.optional(),
  }),
  correlations: z.record(z.string(), z.number().gt(-1).lt(1)).optional(),
  fixed: z.array(z.string()).optional(),
};

const fitKeys = {
  /** Each key replaces the same key of the study's model. */
  model: z
    .strictObject({ type: z.literal("nlme"), ...modelKeys })
    .partial()
    .optional(),
  start: z.record(z.string(), number).default({}),
};

const saem = z.strictObject({
  type: z.literal("saem"),
  ...fitKeys,
  sampler: z.enum(["laplace", "mala", "rwm"]).default("laplace"),
  iterations: z.tuple([z.int().min(0).max(100_000), z.int().min(0).max(100_000)]).default([300, 100]),
  chains: z.int().min(1).max(1000).optional(),
  batch: z.number().gt(0).max(1).default(1),
  annealing: z.number().min(0).max(1).optional(),
  accelerate: z.boolean().optional(),
  inference: z.boolean().default(true),
  draws: z.int().min(16).max(100_000).default(256),
});

const mcmc = z.strictObject({
  type: z.literal("mcmc"),
  ...fitKeys,
  sampler: z.enum(["laplace", "mala", "rwm", "tuned"]).default("laplace"),
  draws: z.int().min(10).max(100_000).default(2000),
  burn_in: z.int().min(0).max(100_000).default(500),
  lags: z.int().min(1).max(1000).default(50),
});

const subjects = z.int().min(1).max(MOST_SUBJECTS);
const columns = z
  .record(z.string(), z.union([z.array(number).min(1).max(MOST_ROWS_PER_SUBJECT), number, z.string().min(1)]))
  .default({});

export const nlmeShape = {
  model: z.strictObject({ type: z.literal("nlme"), ...modelKeys }),
  design: z
    .strictObject({
      subjects: subjects.optional(),
      columns,
      groups: z.record(z.string(), z.strictObject({ subjects: subjects.optional(), columns })).optional(),
    })
    .optional(),
  data: z
    .strictObject({
      file: z.string().optional(),
      subject: text,
      response: text,
      resample: z.enum(["none", "bootstrap", "simulate"]).default("none"),
    })
    .optional(),
  methods: namedMethods(z.discriminatedUnion("type", [saem, mcmc])),
  keep: keepSchema(["traces", "subjects", "chains", "autocorrelations"]),
};

export type NlmeSettings = z.infer<z.ZodObject<typeof nlmeShape>> & Common;
export type ModelSettings = NlmeSettings["model"];
export type ParameterSettings = z.infer<typeof parameter>;
export type Saem = z.infer<typeof saem>;
export type Mcmc = z.infer<typeof mcmc>;
