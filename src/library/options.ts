/** Checks the options of programs that have no compiler to do it. */

import * as z from "zod";
import { MOST_SHARDS } from "../run/shards.ts";
import { MOST_REPLICATES } from "../study/schema.ts";
import { validate } from "../study/validate.ts";

const count = (most: number) => z.int().min(1).max(most);
const names = z.array(z.string());

const OPTIONS = z
  .object({
    ...{
      out: z.string(),
      data: z.string(),
      engine: z.enum(["auto", "gpu", "cpu"]),
      card: z.string(),
      threads: count(1024),
      cpus: count(1024),
    },
    ...{
      replicates: count(MOST_REPLICATES),
      replicate: count(MOST_REPLICATES),
      scenario: count(Number.MAX_SAFE_INTEGER),
      shards: count(MOST_SHARDS),
    },
    shard: z
      .object({ index: count(MOST_SHARDS), count: count(MOST_SHARDS) })
      .refine(({ index, count }) => index <= count, "Its index is past its count."),
    ...{ terms: names, measures: names, methods: names, tables: names, sbatch: names, against: z.string() },
  })
  .partial();

export function checkOptions(options: object, formats?: string[]): void {
  validate(formats ? OPTIONS.extend({ format: z.enum(formats).optional() }) : OPTIONS, options);
}
