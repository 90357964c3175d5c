import type { Keep, KeptTable } from "../../kept.ts";
import type { Fits } from "../fits.ts";
import type { Runner } from "../method.ts";

export interface Request {
  /** In increasing order. */
  replicates: Uint32Array;
  /** With real data: whether the replicates are bootstrap samples. */
  resampled: boolean;
  keep: Keep;
}

/** A runner that can fit resamples too. */
export interface Fitter extends Omit<Runner, "run"> {
  fit(request: Request): Promise<Fits>;
}

/** How many of the replicates have a table kept. */
export const keptOf = ({ replicates, keep }: Request, table: KeptTable): number =>
  replicates.findLastIndex((replicate) => replicate <= (keep[table] ?? 0)) + 1;
