/** The keys that every study has, whatever its model. */

import * as z from "zod";
import { number, positive, text } from "../schema.ts";
import { sweepSchema } from "./sweep.ts";

export const MOST_REPLICATES = 10_000_000;

const MEASURES = ["mean", "median", "bias", "empirical_se", "model_se", "rmse", "coverage"] as const;

const until = z.strictObject({
  term: text,
  measure: z.enum([...MEASURES, "power", "type_1_error", "rejection"]).default("mean"),
  mcse: positive.describe("The Monte Carlo standard error to get below"),
  relative: z.boolean().default(false).describe("Whether mcse is a share of the measure's value"),
  method: text.optional().describe("By default, every method that has the term"),
  minimum: z.int().min(10).max(MOST_REPLICATES).default(100).describe("Replicates before the first look"),
});

const level = z.number().gt(0).lt(1).default(0.05);

const test = z.discriminatedUnion("type", [
  z.strictObject({
    type: z.literal("wald"),
    term: text,
    value: number.default(0).describe("The term's value under the null hypothesis"),
    method: text.optional().describe("By default, every method that has a standard error for the term"),
    level,
  }),
  z.strictObject({ type: z.literal("lrt"), full: text, reduced: text, level }),
]);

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
  tests: z.record(z.string().min(1), test).optional().describe("Tests whose power and type I error are reported"),
};
