/** The rows of one arm of a design: its observations of each response and, under ODEs, its doses. */

import { counted, SettingError, type SettingPath, suggestion } from "../../errors.ts";
import type { Outline } from "../../models/nlme/frame.ts";
import { type Entry, faultOfDose, timelineOf } from "../../models/nlme/odes/timeline.ts";
import { kindOf } from "../../models/nlme/responses.ts";
import { AS_MODELLED } from "../../models/nlme/row.ts";
import { MOST_ROWS_PER_SUBJECT } from "../../models/nlme/schema.ts";
import type { DoseSettings } from "./schema.ts";

export interface Listing {
  /** How many values its lists have. */
  length: number;
  times?: number[];
  dvids?: number[];
  doses?: DoseSettings | DoseSettings[];
  path: SettingPath;
  dosesPath: SettingPath;
}

/** Without a list of DVIDs, every response is observed at every row. */
export function entriesOf(listing: Listing, { states, responses, rules }: Outline): Entry[] {
  const { length, times, dvids, path, dosesPath } = listing;
  const observations = Array.from({ length }, (_, row) => {
    const kinds = dvids && responses.length > 1 ? [kindOf(dvids[row], responses)] : responses.map((_, i) => i + 1);
    if (kinds[0] === 0)
      throw new SettingError([...path, "columns", "dvid"], `${dvids?.[row]} is not the dvid of any response.`);
    return kinds.map((kind): Entry => ({ row, time: times?.[row] ?? 0, kind, resets: false }));
  }).flat();
  if (states.length === 0) {
    if (listing.doses) throw new SettingError(dosesPath, "Doses need a model with odes.", "key");
    return observations;
  }

  const doses = [listing.doses ?? []]
    .flat()
    .map(({ time, cmt: state = 1, dur = 0, addl = 0, ss = 0, ...rest }, i): Entry => {
      const own = Array.isArray(listing.doses) ? [...dosesPath, i] : dosesPath;
      const cmt = typeof state === "string" ? states.indexOf(state) + 1 : state;
      if (!states[cmt - 1])
        throw new SettingError([...own, "cmt"], `There is no state ${state}.${suggestion(`${state}`, states)}`);
      const dose = { ...rest, cmt, dur, addl, rate: rest.rate ?? (dur > 0 ? 0 : AS_MODELLED), ss: Number(ss) };
      const [key, problem] = faultOfDose(dose) ?? [];
      if (problem) throw new SettingError([...own, key as string], problem[0].toUpperCase() + problem.slice(1));
      // A dose has the covariates of the observation that comes before it, or after it, as the interpolation asks.
      const near = observations.filter((each) =>
        rules.interpolation === "nocb" ? each.time >= time : each.time <= time,
      );
      const [{ row }] = (near.length > 0 ? near : observations).toSorted(
        (a, b) => Math.abs(a.time - time) - Math.abs(b.time - time),
      );
      return { row, time, kind: 0, resets: false, dose };
    });
  const steady = doses.filter(({ dose }) => dose?.ss === 1).map(({ time }) => time);
  if (new Set(steady).size < steady.length)
    throw new SettingError(
      dosesPath,
      "A dose at steady state clears what came before, so give the second of two at one time ss: 2.",
      "key",
    );
  const timeline = timelineOf([...doses, ...observations], rules);
  if (timeline) return timeline;
  throw new SettingError(
    path,
    `A subject may have ${counted(MOST_ROWS_PER_SUBJECT, "dose")} and observations together.`,
  );
}
