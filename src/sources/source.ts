/** A source makes a scenario's data sets: simulated, read or resampled. It alone has the truth. */

import type * as z from "zod";
import type { DataTable } from "../data/table.ts";
import type { Engine } from "../engine/engine.ts";
import type { Columns, Keep, Kept, KeptTable } from "../kept.ts";
import type { Law } from "../models/laws/law.ts";
import type { Term } from "../models/term.ts";

/** One scenario's replicate, with as much of that scenario as the receiver planned. */
export interface Slot<Scenario> {
  scenario: Scenario;
  /** Counts from 1. */
  replicate: number;
}

/** The settings that every study has. */
export interface Common {
  seed: number;
  replicates: number;
  keep: Keep;
}

/** The sources of one kind of model. */
export interface SourceKind<Settings = unknown> {
  /** The keys that it adds to a study: `model`, `design`, `data`, `keep` and any more. */
  keys: z.ZodRawShape;
  /**
   * Checks one scenario, cheaply, and throws a SettingError for a mistake. `table` holds the real data, if any, and
   * `locate` finds a file that the study names.
   */
  plan(settings: Settings & Common, table: DataTable | undefined, locate: (file: string) => string): Source;
}

export interface Source<Design = unknown, Data extends DataSets = DataSets> {
  /** What a method may know of the data sets before it sees them. */
  design: Design;
  truth: Truth;
  /** Asked once the methods are planned: its size in a few words, and what the user should know of the results. */
  describe(): { description: string; notes: string[] };
  /** What its kernels and sizes depend on. Without this, its slots never share a batch with another scenario's. */
  shape?(): unknown;
  /** A table of the data themselves. */
  shown?: { table: KeptTable; kept: Kept; rows(engine: Engine, replicate: number): Promise<Columns> };
  open(engine: Engine): Data;
  written(engine: Engine, wanted: Wanted): AsyncGenerator<Written>;
}

export interface Truth {
  /** `fitted` is the model that the term belongs to. */
  of(term: Term, fitted: unknown): number | undefined;
  /** The law of the effects, where their density is what the methods estimate. */
  density?: Law;
}

/** A batch's data sets, on a device. */
export interface DataSets {
  readonly engine: Engine;
  /** The words that one slot takes in each binding, at most. */
  readonly words: Record<string, number>;
  prepare(): Promise<void>;
  draw(slots: Slot<Source>[]): Promise<void>;
  release(): void;
}

/** Some consecutive replicates' data. */
export interface Wanted {
  first: number;
  count: number;
  truth: boolean;
  /** Whether they must have one row for each observation. */
  isLong: boolean;
}

/** One replicate's data, as a file would hold them. NaN stands for a missing value. */
export interface Written {
  header: string[];
  /** The columns that are not numbers. */
  texts: string[];
  rows: Iterable<(string | number)[]>;
  note?: string;
}

/** Slots come in order of their replicates, so those among the first `kept` lead their batch. This is their number. */
export const countKept = (slots: { replicate: number }[], kept = 0): number =>
  slots.findLastIndex(({ replicate }) => replicate <= kept) + 1;

export const withScenarios = <A, B>(slots: Slot<A>[], own: (scenario: A) => B): Slot<B>[] =>
  slots.map(({ scenario, replicate }) => ({ scenario: own(scenario), replicate }));
