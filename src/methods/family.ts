/** What a kind of model, with its estimators, offers the rest of ranef. */

import type * as z from "zod";
import type { DataTable } from "../data/table.ts";
import type { Engine } from "../engine/engine.ts";
import type { Workspace } from "../engine/workspace.ts";
import type { Scale } from "../maths/links.ts";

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

/** The settings that every study has. */
export interface Common {
  seed: number;
  replicates: number;
}

export interface Family<Settings = unknown> {
  /** The keys that it adds to a study: `model`, `design`, `data`, `methods`, `keep` and any more. */
  shape: z.ZodRawShape;
  /**
   * Checks one scenario, cheaply, and throws a SettingError for a mistake. `table` holds the real data, if any, and
   * `locate` finds a file that the study names.
   */
  plan(settings: Settings & Common, table: DataTable | undefined, locate: (file: string) => string): Plan;
}

export interface Term {
  name: string;
  /** Its value in the model that simulated the data. */
  truth?: number;
  /** Present where the term has a standard error, in the column `se_NAME`: the scale of its Wald interval. */
  scale?: Scale;
  /** Its value, where the method does not estimate it. */
  fixed?: number;
}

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

export interface MethodPlan {
  name: string;
  terms: Term[];
  kept: Partial<Record<KeptTable, Kept>>;
  /** What it does to the data before it fits them, if anything. Likelihoods compare only where this is the same. */
  treatment?: string;
  /** Arithmetic operations for one replicate, to within a small factor. */
  work: number;
}

/** The columns of replicates.arrow that a method fills. */
export const columnsOf = ({ terms }: Pick<MethodPlan, "terms">): string[] => [
  ...terms.map(({ name }) => name),
  ...terms.filter(({ scale }) => scale).map(({ name }) => `se_${name}`),
];

/** One replicate's data, as a file would hold them. NaN stands for a missing value. */
export interface Simulated {
  header: string[];
  rows: Iterable<(string | number)[]>;
  note?: string;
}

export interface Plan {
  methods: MethodPlan[];
  /** Its size in a few words. */
  description: string;
  /** Things that the user should know in reading the results. */
  notes: string[];
  /** Readies the methods at the given places. Their results do not depend on which others run. */
  start(engine: Engine, places: number[]): Promise<Job>;
  simulate(engine: Engine, replicate: number): Promise<Simulated>;
}

export interface Job {
  /** The most replicates that fit on the device at once. */
  largestBatch: number;
  /** How many long dispatches one batch makes. */
  dispatches: number;
  /** Runs replicates numbered from 1. Their results do not depend on what else is in the batch. `bookmarks` are by method. */
  run(replicates: Uint32Array, onProgress: (fraction: number) => void, bookmarks?: Bookmark[]): Promise<Outcome[]>;
  release(): void;
}

/** Lets one method's batch go on in another process. */
export interface Bookmark {
  /**
   * Begins a stage whose whole state is some bindings and a position, which the stage changes in place. Where the stage
   * was saved, this restores the bindings and returns the saved position. Otherwise it returns `start`.
   */
  resume<Position>(stage: string, workspace: Workspace, bindings: string[], start: Position): Position;
  /** Says that bindings and positions agree just now, and may be saved. */
  mark(): Promise<void>;
  /** Hands in the method's outcome ahead of the rest of the batch. */
  finish(outcome: Outcome): void;
}

/** Stored results hold places in this list, so it may only grow at its end. */
export const STATUSES = [
  "ok",
  "effects too widely spread",
  "no spread beyond the noise",
  "path unstable or overflowing",
  "steps too long to estimate the constants",
  "prediction undefined in simulation",
  "likelihood undefined at the start",
  "likelihood unbounded",
  "estimate not finite",
  "not converged",
  "beyond float32",
] as const;

export type Status = (typeof STATUSES)[number];

export const statusCode = (status: Status): number => STATUSES.indexOf(status);

/** One method's results for one batch. */
export interface Outcome {
  /** An index into STATUSES for each replicate. */
  status: Uint8Array;
  terms: Record<string, Float64Array>;
  /** The rows that single replicates add to the bulky tables. */
  kept: { table: KeptTable; replicate: number; columns: Columns }[];
  /** Remarks on single replicates, by their place in the batch. */
  notes?: Map<number, string>;
  /** Set where replicates failed because real data and the study do not fit each other. */
  mistake?: string;
}

/** How many of a batch's replicates, which come in order, are among the first `kept`. */
export const countKept = (replicates: Uint32Array, kept: number): number =>
  replicates.findLastIndex((replicate) => replicate <= kept) + 1;

/** The decimal of fewest digits that is read back as the same float32. Any other number is left as it is. */
export function shortest(value: number): number {
  if (Math.fround(value) !== value) return value;
  for (let digits = 6; digits < 9; digits++) {
    const decimal = Number(value.toPrecision(digits));
    if (Math.fround(decimal) === value) return decimal;
  }
  return Number(value.toPrecision(9));
}
