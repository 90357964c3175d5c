/** Hands each slot of a batch to a script, as many at once as there are workers. */

import { setMaxListeners } from "node:events";
import { crc32 } from "node:zlib";
import type { Curve } from "../../models/laws/curve.ts";
import { countKept } from "../../sources/source.ts";
import { gridPoints } from "../density/grid.ts";
import { emptyFits, type Fits, fail } from "../fits.ts";
import type { Batch } from "../method.ts";
import type { Feed, Input } from "./inputs.ts";
import type { Request } from "./protocol.ts";
import { curveOn, record } from "./returned.ts";
import type { Outcome } from "./worker.ts";

export interface Caller {
  /** How many calls it makes at once. */
  width: number;
  ask(request: Omit<Request, "options">, signal: AbortSignal): Promise<Outcome>;
}

/** How often a batch looks whether the run has been stopped. */
const LOOK_MS = 100;
/** R's seeds are 32-bit integers with a sign. */
const SEEDS = 2 ** 31 - 1;

export async function runScript(input: Input, feed: Feed, caller: Caller, { slots, onProgress }: Batch): Promise<Fits> {
  const fits = emptyFits(slots.length);
  const outcomes: Outcome[] = [];
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const pending = new Set<Promise<unknown>>();
  let done = 0;
  const looking = setInterval(() => {
    try {
      onProgress(done / slots.length);
    } catch (error) {
      stopping.abort(error);
    }
  }, LOOK_MS);
  try {
    for (const [place, { replicate }] of slots.entries()) {
      stopping.signal.throwIfAborted();
      const columns = await feed.at(place);
      if (typeof columns === "string") {
        fail(fits, place, columns);
        continue;
      }
      const seed = (crc32(feed.key()) + replicate) % SEEDS;
      const call: Promise<unknown> = caller
        .ask({ columns, replicate, seed }, stopping.signal)
        .then((outcome) => {
          outcomes[place] = outcome;
          done++;
        })
        .catch((error) => stopping.abort(error))
        .finally(() => pending.delete(call));
      // The next data sets are made ready while the workers are busy.
      if (pending.add(call).size >= 2 * caller.width) await Promise.race(pending);
    }
    await Promise.all(pending);
    stopping.signal.throwIfAborted();
  } finally {
    clearInterval(looking);
    stopping.abort();
  }

  // In order, so that the columns' order does not depend on which worker was first.
  const curves: (Curve | undefined)[] = slots.map(
    (_, place) => outcomes[place] && record(fits, place, outcomes[place], Boolean(input.grid)),
  );
  if (!input.grid || !curves.some(Boolean)) return fits;
  const x = gridPoints(input.grid);
  for (const [place, curve] of curves.slice(0, countKept(slots, input.kept?.curves?.replicates)).entries())
    if (curve) fits.kept.push({ table: "curves", place, columns: curveOn(x, curve) });
  return { ...fits, density: curves };
}
