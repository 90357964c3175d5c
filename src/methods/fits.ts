import { mapValues } from "../collections.ts";
import type { Workspace } from "../engine/workspace.ts";
import type { Columns, KeptTable } from "../kept.ts";
import type { Curve } from "../models/laws/curve.ts";
import type { Law } from "../models/laws/law.ts";

export const OK = "ok";
/** The one failure that keeps its values, which no measure uses. */
export const NOT_CONVERGED = "not converged";
export const NOT_FINITE = "estimate not finite";

/** One method's results for one batch. Maps and kept rows go by a slot's place in the batch. */
export interface Fits {
  size: number;
  /** NaN stands for null, and so does a column that is absent. */
  terms: Record<string, Float64Array>;
  /** The status of each slot that is not ok. */
  failures: Map<number, string>;
  notes: Map<number, string>;
  kept: { table: KeptTable; place: number; columns: Columns }[];
  /** An estimate of a density, which is yet to meet the truth. */
  density?: Law | DeviceDensity | (Curve | undefined)[];
  /** Set where slots failed because real data and the study do not fit each other. */
  mistake?: string;
}

/** The shader `file` describes it, from what the workspace holds, with x measured from the origin. */
export interface DeviceDensity {
  workspace: Workspace;
  file: string;
  origin: number;
}

/** No slot has a value yet, and none has failed. */
export const emptyFits = (size: number, columns: string[] = []): Fits => ({
  size,
  terms: Object.fromEntries(columns.map((name) => [name, new Float64Array(size).fill(Number.NaN)])),
  failures: new Map(),
  notes: new Map(),
  kept: [],
});

/** Gives a slot a status, and takes away any values that it had. */
export function fail(fits: Fits, place: number, status: string, note?: string): void {
  fits.failures.set(place, status);
  if (note) fits.notes.set(place, note);
  for (const column of Object.values(fits.terms)) column[place] = Number.NaN;
}

/** The fits of some slots, as a batch of their own. */
export function fitsAt({ terms, failures, notes, kept, mistake }: Fits, places: number[]): Fits {
  const own = new Map(places.map((place, i) => [place, i]));
  const among = (texts: Map<number, string>): Map<number, string> =>
    new Map(places.flatMap((place, i) => (texts.has(place) ? [[i, texts.get(place) as string]] : [])));
  return {
    size: places.length,
    terms: mapValues(terms, (column) => Float64Array.from(places, (place) => column[place])),
    failures: among(failures),
    notes: among(notes),
    kept: kept.flatMap((rows) => (own.has(rows.place) ? { ...rows, place: own.get(rows.place) as number } : [])),
    mistake,
  };
}
