/** A method takes a batch of data sets, and gives terms and a status for each. */

import type * as z from "zod";
import type { Workspace } from "../engine/workspace.ts";
import type { SettingPath } from "../errors.ts";
import type { Keep, Kept, KeptTable } from "../kept.ts";
import type { Term } from "../models/term.ts";
import type { DataSets, Slot, Truth } from "../sources/source.ts";
import type { Fits } from "./fits.ts";

export interface Method<Options extends z.ZodObject = z.ZodObject, Design = never> {
  /** The `type` of the models that it fits. */
  model: "nlme" | "ou" | "any";
  /** Its keys in a study file, with its `type`. */
  options: Options;
  /** An oracle declares this, and no other method is shown the truth. */
  needsTruth?: boolean;
  /** Checks it for one scenario, cheaply, and throws a SettingError for a mistake. */
  plan(options: z.output<Options>, setting: Setting<Design>): MethodPlan;
}

export interface Setting<Design> {
  name: string;
  path: SettingPath;
  design: Design;
  keep: Keep;
  /** The terms whose covariances the study needs, as columns named by `covarianceColumn`. */
  joint: string[];
  truth?: Truth;
  /** Finds a file that the study names at `path`, and makes its bytes part of this method's identity. */
  read(name: string, path: SettingPath): NamedFile;
}

export interface NamedFile {
  file: string;
  digest: string;
  hasChanged(): boolean;
}

export interface MethodPlan {
  terms: Term[];
  /** Set where only its fits show which of those terms it has, and which others. */
  isOpen?: boolean;
  /** The user's code that it runs, which nothing but a run may start. */
  runs?: string;
  /** Tables that are kept for no replicate are left out later. */
  kept?: Partial<Record<KeptTable, Kept>>;
  /** Tables that it would keep with other options, and what it lacks for that. */
  lacks?: Partial<Record<KeptTable, string>>;
  /** Arithmetic operations for one replicate, to within a small factor. */
  work: number;
  notes?: string[];
  /** A few words on its size. */
  description?: string;
  /** What it does to the data before it fits them, if anything. Likelihoods compare only where this is the same. */
  treatment?: string;
  /** How it finds a likelihood that it cannot find exactly. Two such compare only where this is the same. */
  approximation?: string;
  /** The model that its terms belong to. */
  model?: unknown;
  /** All that its runner takes from this plan, and not from each slot's. Slots share a batch only where it is equal. */
  shape?(): unknown;
  start(data: DataSets): Runner;
}

export interface Runner {
  /** The words that one slot takes in each binding, at most. */
  readonly words: Record<string, number>;
  /** How many long dispatches one batch makes, if more than one. */
  readonly dispatches?: number;
  prepare(): Promise<void>;
  /** Fits the data sets that were last drawn. A slot's results do not depend on what else is in the batch. */
  run(batch: Batch): Promise<Fits>;
  release(): void;
}

export interface Batch {
  slots: Slot<MethodPlan>[];
  onProgress(fraction: number): void;
  bookmark?: Bookmark;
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
}
