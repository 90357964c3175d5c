/** Pieces of the study file's schema that all families share. */

import * as z from "zod";
import { SettingError } from "../errors.ts";
import type { KeptTable } from "./family.ts";

/** Kernels square their inputs in float32, which ends near 1e±38. */
const [SMALLEST, LARGEST] = [1e-18, 1e18];

export const MOST_SUBJECTS = 1_000_000;
const MOST_METHODS = 100;
const MOST_KEPT_ROWS = 50_000_000;

export const number = z.number().min(-LARGEST).max(LARGEST);
export const positive = z.number().positive({ abort: true }).min(SMALLEST).max(LARGEST);

/** YAML reads a name such as 2014 as a number. */
export const text = z.union([z.string().min(1), z.number().transform(String)]);

export function namedMethods<T extends z.ZodType>(method: T) {
  return z
    .record(z.string().min(1), method)
    .refine(
      (methods) => Object.keys(methods).length >= 1 && Object.keys(methods).length <= MOST_METHODS,
      `Name between 1 and ${MOST_METHODS} methods.`,
    );
}

export function keepSchema<const T extends KeptTable>(tables: T[]) {
  const counts = Object.fromEntries(tables.map((table) => [table, z.int().min(0).optional()]));
  return z.strictObject(counts as Record<T, z.ZodOptional<z.ZodInt>>).default({} as never);
}

export function checkKeptRows(table: KeptTable, rows: number): void {
  if (rows <= MOST_KEPT_ROWS) return;
  const [wanted, most] = [rows, MOST_KEPT_ROWS].map((count) => count.toLocaleString("en-US"));
  throw new SettingError(["keep", table], `This would keep ${wanted} rows for one scenario, and the limit is ${most}.`);
}
