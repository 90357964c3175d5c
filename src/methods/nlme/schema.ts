import * as z from "zod";
import type { Common } from "../family.ts";
import { keepSchema, MOST_SUBJECTS, namedMethods, number, positive, text } from "../schema.ts";
import { mcmcOptions, saemOptions } from "./method-options.ts";

export const MOST_ROWS_PER_SUBJECT = 10_000;

const renamed = <T>(record: Record<string, T>, from: string, to: string): Record<string, T> =>
  Object.hasOwn(Object(record), from)
    ? Object.fromEntries(Object.entries(record).map(([key, value]) => [key === from ? to : key, value]))
    : record;

/** Values by the name of a column or a level. A record of zod's would silently drop one that is named __proto__. */
const byLabel = <T extends z.ZodType>(value: T) =>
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

const ownModel = {
  /** Each key replaces the same key of the study's model. */
  model: z
    .strictObject({ type: z.literal("nlme"), ...modelKeys })
    .partial()
    .optional(),
};

const saem = saemOptions.extend(ownModel);
const mcmc = mcmcOptions.extend(ownModel);

const subjects = z.int().min(1).max(MOST_SUBJECTS);
const columns = byLabel(
  z.union([z.array(number).min(1).max(MOST_ROWS_PER_SUBJECT), number, z.string().min(1)]),
).default({});

const dose = z.strictObject({
  time: number.default(0),
  amt: number.min(0),
  cmt: z.union([z.int(), z.string()]).optional().describe("A state's name or place. By default, the first"),
  rate: number.min(-2).optional(),
  dur: positive.optional(),
  addl: z.int().min(0).optional().describe("Further doses"),
  ii: number.min(0).default(0).describe("The time between doses"),
  ss: z
    .union([z.boolean(), z.int()])
    .optional()
    .describe("Whether it is given at steady state. With 2, that adds to the doses before"),
});
const doses = z.union([dose, z.array(dose).max(1000)]).optional();

/** The keys of `data` that name a column of NONMEM's convention. By default each is its own name. */
export const RECORD_KEYS = [
  "time",
  "amt",
  "evid",
  "mdv",
  "cmt",
  "rate",
  "dur",
  "addl",
  "ii",
  "ss",
  "cens",
  "dvid",
  "date",
  "adm",
  "limit",
  "lloq",
  "uloq",
] as const;
const recordKeys = Object.fromEntries(RECORD_KEYS.map((key) => [key, text.optional()]));

export const nlmeShape = {
  model: z.strictObject({ type: z.literal("nlme"), ...modelKeys, ...dataKeys }),
  design: z
    .strictObject({
      subjects: subjects.optional(),
      columns,
      doses,
      groups: z.record(z.string(), z.strictObject({ subjects: subjects.optional(), columns, doses })).optional(),
    })
    .optional(),
  data: z
    .strictObject({
      file: z.string().optional(),
      sheet: text.optional().describe("A workbook's sheet, by its name or its place from 1"),
      subject: text.optional().describe("By default, ID"),
      response: text.optional().describe("By default, DV or y"),
      ...(recordKeys as Record<(typeof RECORD_KEYS)[number], z.ZodOptional<typeof text>>),
      filter: z.string().min(1).optional().describe("A formula of the columns that a row must meet to be read"),
      comments: z
        .union([z.string().length(1), z.literal(false)])
        .optional()
        .describe("The character that starts a row to leave out. @ stands for any letter"),
      split_ids: z.boolean().optional().describe("Whether an identifier that comes back after others is a new subject"),
      date_order: z.enum(["mdy", "dmy", "ymd", "ydm"]).optional().describe("The order of a date's month, day and year"),
      routes: z.record(z.string(), z.string()).optional().describe("The state that doses enter, by their ADM"),
      categorical: z.array(text).optional().describe("Columns whose numbers are the levels of a factor"),
      ignore: z.array(text).optional().describe("Columns that have a name of NONMEM's but not its meaning"),
      resample: z.enum(["none", "bootstrap", "simulate"]).default("none"),
    })
    .optional(),
  methods: namedMethods(z.discriminatedUnion("type", [saem, mcmc])),
  keep: keepSchema(["traces", "subjects", "chains", "autocorrelations", "fits", "predictive"]),
};

export type NlmeSettings = z.infer<z.ZodObject<typeof nlmeShape>> & Common;
export type ModelSettings = NlmeSettings["model"];
export type DataSettings = Partial<NonNullable<NlmeSettings["data"]>>;
export type ResponseSettings = z.infer<typeof response>;
export type DoseSettings = z.infer<typeof dose>;
export type ParameterSettings = z.infer<typeof parameter>;
export type Saem = z.infer<typeof saem>;
export type Mcmc = z.infer<typeof mcmc>;
