/** The keys that every study has, whatever its model. */

import * as z from "zod";
import { derivedSchema } from "../models/derived.ts";
import { number, positive, text } from "../schema.ts";
import { sweepSchema } from "./sweep.ts";

export const MOST_REPLICATES = 10_000_000;

const MEASURES = [
  "mean",
  "median",
  "bias",
  "empirical_se",
  "model_se",
  "rmse",
  "coverage",
  "relative_bias",
  "relative_rmse",
  "interval_width",
] as const;

const until = z.strictObject({
  term: text,
  measure: z.enum([...MEASURES, "power", "type_1_error", "rejection", "selection"]).default("mean"),
  mcse: positive.describe("The Monte Carlo standard error to get below"),
  relative: z.boolean().default(false).describe("Whether mcse is a share of the measure's value"),
  method: text.optional().describe("By default, every method that has the term"),
  minimum: z.int().min(10).max(MOST_REPLICATES).default(100).describe("Replicates before the first look"),
});

const level = z.number().gt(0).lt(1).default(0.05);

const ofTerm = {
  term: text,
  method: text.optional().describe("By default, every method that has a standard error for the term"),
  level,
};

const test = z.discriminatedUnion("type", [
  z.strictObject({
    type: z.literal("wald"),
    ...ofTerm,
    value: number.default(0).describe("The term's value under the null hypothesis"),
    alternative: z.enum(["two_sided", "less", "greater"]).optional(),
  }),
  z.strictObject({ type: z.literal("equivalence"), ...ofTerm, lower: number, upper: number }),
  z.strictObject({
    type: z.literal("selection"),
    by: z.enum(["aic", "bic"]),
    among: z.array(text).min(2),
    expect: text.optional().describe("The one method to report on. By default, each"),
  }),
  z.strictObject({ type: z.literal("lrt"), full: text, reduced: text, level }),
]);

export const FIGURE_TYPES = [
  "failures",
  "curve",
  "power",
  "nested-loop",
  "heat-map",
  "estimates",
  "zip",
  "agreement",
  "trajectories",
  "densities",
  "bands",
  "criterion",
  "fits",
  "predictions",
  "residuals",
  "quantiles",
  "effects",
  "predictive-check",
  "convergence",
  "autocorrelations",
] as const;

const names = z.array(text).min(1);
const labels = z.record(z.string(), text).optional();
const millimetres = z.number().min(30).max(500);
const scale = z.enum(["linear", "log"]);
const limits = z.tuple([number, number]).refine(([low, high]) => low < high, "The lower limit comes first.");

export const figureSchema = z
  .strictObject({
    type: z.enum(FIGURE_TYPES),
    measure: z.enum([...MEASURES, "rejection"]),
    terms: names,
    methods: names,
    where: z.record(z.string(), z.unknown()).describe("The level, or list of levels, to keep of some swept keys"),
    x: text.describe("A swept key, method or term"),
    y: text.describe("The same, for the rows of a heat map"),
    series: text.describe("The same, for the lines of a panel"),
    facets: names.describe("The same, for the panels"),
    against: text.describe("The method that the others are drawn against"),
    target: number.describe("Where to draw a line, such as the power to reach"),
    slope: z.boolean().describe("Whether to fit the slope on log axes"),
    ...{ x_scale: scale, y_scale: scale, x_limits: limits, y_limits: limits, x_label: text, y_label: text },
    columns: z.int().min(1).max(12).describe("Of panels"),
    width: millimetres.describe("In millimetres"),
    height: millimetres.describe("In millimetres"),
  })
  .partial()
  .required({ type: true });

export const reportSchema = z.strictObject({
  labels: z.strictObject({ methods: labels, terms: labels, keys: labels }).optional(),
  width: millimetres.optional().describe("Of every figure that does not give its own, in millimetres"),
  figures: z.record(z.string().min(1), figureSchema).optional().describe("More figures, by the names of their files"),
});

export type FigureSettings = z.infer<typeof figureSchema>;
export type ReportSettings = z.infer<typeof reportSchema>;

/** `test` is the test that its term names, if it names one. */
export type Until = z.infer<typeof until> & { test?: Test };
export type Test = z.infer<typeof test>;

export const COMMON = {
  name: text
    .pipe(z.string().regex(/^(?!\.)[^\\/:*?"<>|\p{Cc}]{1,100}$/u, "This must be usable as the name of a folder."))
    .optional()
    .describe("Names the result folder"),
  seed: z.int().default(1),
  replicates: z.int().min(1).max(MOST_REPLICATES).optional().describe("Of each scenario. With until, the most"),
  sweep: sweepSchema.optional().describe("Lists or ranges of values by a key's path, crossed into scenarios"),
  until: until.optional().describe("Replicates each scenario until a measure is precise enough"),
  derived: derivedSchema.optional(),
  tests: z.record(z.string().min(1), test).optional().describe("Tests whose power and type I error are reported"),
  report: reportSchema.optional().describe("Labels and figures, which change no result"),
};
