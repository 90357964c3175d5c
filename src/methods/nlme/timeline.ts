/** Puts a subject's doses and observations in the order in which they happen. Designs and data files share this. */

import { counted } from "../../errors.ts";
import type { Field } from "./frame.ts";
import { MOST_ROWS_PER_SUBJECT, type ModelSettings } from "./schema.ts";

/** Codes for a dose's rate, as in shaders/ode/doses.wgsl. */
export const [MODELLED_RATE, MODELLED_DURATION, AS_MODELLED] = [-1, -2, -3];

/** A dose in NONMEM's terms. `cmt` counts from 1. */
export interface Dose {
  amt: number;
  cmt: number;
  rate: number;
  dur: number;
  addl: number;
  ii: number;
  ss: number;
}

export interface Entry {
  /** The row of the file, or of the design, that its covariates come from. */
  row: number;
  time: number;
  /** Which response it observes, from 1, or 0 for none. */
  kind: number;
  resets: boolean;
  dose?: Dose;
  /** Whether ranef added it: a repeat of a dose, or the start. */
  isImplied?: boolean;
  /** For a repeat, the dose that it repeats. */
  original?: Dose;
}

export type Rules = Pick<ModelSettings, "ties" | "interpolation" | "t0">;

/** The key of a dose that is wrong and why, if one is. */
export function faultOfDose({ amt, rate, dur, addl, ii, ss }: Dose): [keyof Dose, string] | undefined {
  if (ss !== 0 && ss !== 1)
    return [
      "ss",
      `SS may be 0 or 1. ${ss} is not supported. If the column means something else, list it under data.ignore.`,
    ];
  if (ss === 1 && amt === 0)
    return ["ss", "a constant infusion at steady state is not supported. Give it an AMT and an II."];
  if (!(amt >= 0)) return ["amt", "a dose needs an amount of 0 or more."];
  if (rate < 0 && ![MODELLED_RATE, MODELLED_DURATION, AS_MODELLED].includes(rate))
    return ["rate", `RATE may be 0, positive, -1 or -2, not ${rate}.`];
  if (dur < 0) return ["dur", "a duration cannot be negative."];
  if (dur > 0 && rate !== 0) return ["dur", "an infusion has a rate or a duration, not both."];
  if (!Number.isInteger(addl) || addl < 0) return ["addl", `ADDL is a whole number of further doses, not ${addl}.`];
  if (addl >= MOST_ROWS_PER_SUBJECT)
    return ["addl", `a subject may have ${counted(MOST_ROWS_PER_SUBJECT, "dose")} and other rows.`];
  if (ii < 0 || (ii === 0 && addl + ss > 0)) return ["ii", "ADDL and SS need a positive II, the time between doses."];
  return undefined;
}

/** Undefined if it has too many rows. A reset begins a new stretch, whose times may start again. */
export function timelineOf(listed: Entry[], rules: Rules): Entry[] | undefined {
  if (listed.reduce((sum, { dose }) => sum + 1 + (dose?.addl ?? 0), 0) > MOST_ROWS_PER_SUBJECT) return undefined;
  const starts = listed.flatMap(({ resets }, i) => (resets || i === 0 ? [i] : []));
  const entries = starts.flatMap((start, i) => inOrder(listed.slice(start, starts[i + 1]), rules));
  const [first] = entries;
  if (rules.t0 !== "first" && first.time > (rules.t0 ?? 0) && !first.resets && !first.dose?.ss)
    entries.unshift({ row: first.row, time: rules.t0 ?? 0, kind: 0, resets: true, isImplied: true });
  entries[0] = { ...entries[0], resets: true };
  return entries;
}

function inOrder(stretch: Entry[], { ties = "listed", interpolation }: Rules): Entry[] {
  const repeats = stretch.flatMap(({ dose, ...entry }) =>
    Array.from({ length: dose?.addl ?? 0 }, (_, n): Entry => {
      // Twelve digits make the third dose at intervals of 0.1 fall on an observation at 0.3.
      const time = Number((entry.time + (n + 1) * (dose as Dose).ii).toPrecision(12));
      return { ...entry, time, resets: false, isImplied: true, original: dose, dose: { ...(dose as Dose), ss: 0 } };
    }),
  );
  const rank = ({ dose, resets, isImplied }: Entry): number => {
    if (resets) return -2;
    if (ties === "listed") return isImplied ? -1 : 0;
    return dose ? (ties === "dose_first" || dose.ss ? -1 : 1) : 0;
  };
  // Repeats that fall after the last row cannot matter.
  const last = stretch.reduce((most, { time }) => Math.max(most, time), -Infinity);
  const entries = [...stretch, ...repeats.filter(({ time }) => time <= last)].sort(
    (a, b) => a.time - b.time || rank(a) - rank(b),
  );
  let row = -1;
  for (const entry of interpolation === "nocb" ? entries.toReversed() : entries) {
    if (entry.isImplied && row >= 0) entry.row = row;
    row = entry.row;
  }
  return entries;
}

/** The fields of shaders/nlme/row.wgsl that come from timelines, one after another. */
export function fieldsOf(timelines: Entry[][]): Partial<Record<Field, number[]>> {
  const all = (value: (entry: Entry) => number): number[] => timelines.flatMap((entries) => entries.map(value));
  const elapsed = (entries: Entry[]): number[] => {
    let origin = (entries.find(({ isImplied }) => !isImplied) as Entry).time;
    return entries.map(({ time, resets, isImplied }) => {
      if (resets && !isImplied) origin = time;
      return time - origin;
    });
  };
  const records = (entries: Entry[]): number[] => {
    const places = new Map(entries.map(({ dose }, j) => [dose, j]));
    return entries.map(({ original }, j) => (original ? (places.get(original) as number) : j));
  };
  return {
    record: timelines.flatMap(records),
    kind: all(({ kind }) => kind),
    time: timelines.flatMap(elapsed),
    clock: all(({ time }) => time),
    resets: all(({ resets, dose }) => Number(resets || dose?.ss === 1)),
    amount: all(({ dose }) => dose?.amt ?? 0),
    target: all(({ dose }) => (dose?.cmt ?? 1) - 1),
    rate: all(({ dose }) => dose?.rate ?? 0),
    duration: all(({ dose }) => dose?.dur ?? 0),
    interval: all(({ dose }) => (dose?.ss ? dose.ii : 0)),
  };
}

/** What a frame's doses ask of a model. The sets hold states, from 0. */
export interface Dosing {
  /** The states that doses enter, by their code for the rate: 0 for a bolus, 1 for an infusion, or a negative one. */
  targets: Map<number, Set<number>>;
  /** Whether any row is a dose, even of 0. */
  hasDoses: boolean;
  hasSteadyState: boolean;
  /** States that get a dose at the very time of an observation, where programs disagree on which comes first. */
  tied: Set<number>;
}

export function dosingOf(timelines: Entry[][], isListed: boolean): Dosing {
  const dosing: Dosing = { targets: new Map(), hasDoses: false, hasSteadyState: false, tied: new Set() };
  for (const entries of timelines) {
    for (const [i, { dose, time, isImplied }] of entries.entries()) {
      dosing.hasDoses ||= dose !== undefined;
      if (!dose?.amt) continue;
      const code = dose.rate < 0 ? dose.rate : Number(dose.rate + dose.dur > 0);
      dosing.targets.set(code, (dosing.targets.get(code) ?? new Set()).add(dose.cmt - 1));
      dosing.hasSteadyState ||= dose.ss === 1;
      const isTied = (other?: Entry): boolean => other?.time === time && other.kind > 0;
      if (code !== 1 && (isTied(entries[i - 1]) || ((isImplied || !isListed) && isTied(entries[i + 1]))))
        dosing.tied.add(dose.cmt - 1);
    }
  }
  return dosing;
}
