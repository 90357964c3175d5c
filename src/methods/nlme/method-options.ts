import * as z from "zod";
import { number } from "../schema.ts";

const fitKeys = {
  start: z.record(z.string(), number).default({}).describe("Starting values by term"),
  censored: z
    .enum(["likelihood", "omit", "limit", "half"])
    .default("likelihood")
    .describe("How censored rows are fitted"),
};

export const saemOptions = z.strictObject({
  type: z.literal("saem"),
  ...fitKeys,
  sampler: z.enum(["laplace", "mala", "rwm"]).default("laplace"),
  iterations: z.tuple([z.int().min(0).max(100_000), z.int().min(0).max(100_000)]).optional(),
  chains: z.int().min(1).max(1000).optional(),
  batch: z.number().gt(0).max(1).default(1),
  annealing: z.number().min(0).max(1).optional(),
  accelerate: z.boolean().optional(),
  refine: z
    .enum(["always", "if_needed", "never"])
    .optional()
    .describe("When Newton's method takes SAEM's estimate on to the maximum"),
  inference: z.boolean().default(true),
  draws: z.int().min(16).max(100_000).default(256),
});

export const mcmcOptions = z.strictObject({
  type: z.literal("mcmc"),
  ...fitKeys,
  sampler: z.enum(["laplace", "mala", "rwm", "tuned"]).default("laplace"),
  draws: z.int().min(10).max(100_000).default(2000),
  burn_in: z.int().min(0).max(100_000).default(500),
  lags: z.int().min(1).max(1000).default(50),
});
