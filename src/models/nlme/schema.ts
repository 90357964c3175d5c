import * as z from "zod";
import { number, positive, text } from "../../schema.ts";

export const MOST_ROWS_PER_SUBJECT = 10_000;

const renamed = <T>(record: Record<string, T>, from: string, to: string): Record<string, T> =>
  Object.hasOwn(Object(record), from)
    ? Object.fromEntries(Object.entries(record).map(([key, value]) => [key === from ? to : key, value]))
    : record;

/** Values by the name of a column or a level. A record of zod's would silently drop one that is named __proto__. */
export const byLabel = <T extends z.ZodType>(value: T) =>
  z
    .preprocess(
      (record: Record<string, z.input<T>>) => renamed(record, "__proto__", "`__proto__`"),
      z.record(z.string(), value),
    )
    .transform((record) => renamed(record, "`__proto__`", "__proto__"));

const parameter = z.strictObject({
  value: number,
  lower: number.optional().describe("The least value that a fit may give it"),
  upper: number.optional().describe("The greatest value that a fit may give it"),
  sd: number.min(0).default(0),
  distribution: z.enum(["normal", "lognormal", "logitnormal", "probitnormal"]).default("normal"),
  shape: z.string().optional().describe("The law of its random effect in simulation, if that is not normal"),
  covariates: byLabel(z.union([number, byLabel(number)])).default({}),
});

const error = z.strictObject({
  additive: positive.optional(),
  proportional: positive.optional(),
  exponential: positive.optional(),
});

const limits = {
  lloq: number.optional().describe("Responses below this are censored"),
  uloq: number.optional().describe("Responses above this are censored"),
};

const response = z.strictObject({
  predict: text,
  error,
  ...limits,
  dvid: text.optional().describe("Its code in the data. By default, its place or its name"),
});

const formulas = z.record(z.string(), text);

/** These say how the data are read or made, so all methods share them. */
const dataKeys = {
  ...limits,
  t0: z
    .union([number, z.literal("first")])
    .optional()
    .describe("When the states have their initial values. By default 0, or a subject's first time if that is earlier"),
  ties: z
    .enum(["listed", "dose_first", "observation_first"])
    .optional()
    .describe("The order of a dose and an observation at one time"),
  interpolation: z.enum(["locf", "nocb"]).optional().describe("Whether a covariate holds from its row on, or up to it"),
};

const modelKeys = {
  predict: text.optional().describe("The prediction, as a formula"),
  error: error.optional(),
  responses: z
    .record(z.string().min(1), response)
    .optional()
    .describe("Several responses, in place of predict and error"),
  define: formulas.optional().describe("Named formulas"),
  odes: formulas.optional().describe("Each state's derivative"),
  initial: formulas.optional().describe("States' initial values. By default, 0"),
  doses: z
    .record(z.string(), z.strictObject({ lag: text, bioavailability: text, duration: text, rate: text }).partial())
    .optional()
    .describe("What becomes of doses into each state"),
  solver: z.enum(["auto", "exact", "adaptive"]).optional(),
  tolerance: z.number().min(1e-6).max(1e-2).optional().describe("The adaptive solver's relative error in a step"),
  steps: z
    .int()
    .min(10)
    .max(10_000)
    .optional()
    .describe("The most steps from one dose or row to the next, and cycles to a steady state"),
  parameters: z.record(z.string(), parameter),
  correlations: z.record(z.string(), z.number().gt(-1).lt(1)).optional(),
  fixed: z.array(z.string()).optional(),
};

export const modelSchema = z.strictObject({ type: z.literal("nlme"), ...modelKeys, ...dataKeys });

/** A method's own. Each key replaces the same key of the study's model. */
export const ownModelSchema = z.strictObject({ type: z.literal("nlme"), ...modelKeys }).partial();

export type ModelSettings = z.infer<typeof modelSchema>;
export type ResponseSettings = z.infer<typeof response>;
export type ParameterSettings = z.infer<typeof parameter>;
