/** The bulky tables, which are kept for the first replicates alone. */

import * as z from "zod";
import { SettingError } from "./errors.ts";

export const KEPT_TABLES = [
  "curves",
  "criterion",
  "surface",
  "traces",
  "subjects",
  "chains",
  "autocorrelations",
  "paths",
  "fits",
  "predictive",
] as const;

export type KeptTable = (typeof KEPT_TABLES)[number];

export type ColumnType = "integer" | "number" | "text";

/** NaN stands for null. */
export type Column = Int32Array | Float64Array | string[];

export type Columns = Record<string, Column>;

/** What one method adds to a bulky table. */
export interface Kept {
  /** It is kept for so many of the first replicates, each of which has about so many rows. */
  replicates: number;
  rows: number;
  /** After `replicate`. */
  columns: Record<string, ColumnType>;
}

/** For how many of a scenario's first replicates each table is kept. */
export type Keep = Partial<Record<KeptTable, number>>;

export const numberColumns = (names: string[]): Record<string, ColumnType> =>
  Object.fromEntries(names.map((name) => [name, "number"]));

export function keepSchema<const T extends KeptTable>(tables: T[]) {
  const counts = Object.fromEntries(tables.map((table) => [table, z.int().min(0).optional()]));
  return z.strictObject(counts as Record<T, z.ZodOptional<z.ZodInt>>).default({} as never);
}

const MOST_KEPT_ROWS = 50_000_000;

export function checkKeptRows(table: KeptTable, rows: number): void {
  if (rows <= MOST_KEPT_ROWS) return;
  const [wanted, most] = [rows, MOST_KEPT_ROWS].map((count) => count.toLocaleString("en-US"));
  throw new SettingError(["keep", table], `This would keep ${wanted} rows for one scenario, and the limit is ${most}.`);
}
