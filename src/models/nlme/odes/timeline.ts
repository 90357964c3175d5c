/** Puts a subject's doses and observations in the order in which they happen. Designs and data files share this. */

import { counted } from "../../../errors.ts";
import type { Field } from "../row.ts";
import { AS_MODELLED, MODELLED_DURATION, MODELLED_RATE } from "../row.ts";
import { MOST_ROWS_PER_SUBJECT, type ModelSettings } from "../schema.ts";

/** Calendar years and timestamps are beyond this. */
const LARGE_TIME = 1000;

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
  /** Whether it is a repeat that a later dose at steady state has called off. It stays, since each row takes a draw. */
  isCancelled?: boolean;
}

export type Rules = Pick<ModelSettings, "ties" | "interpolation" | "t0">;

/** NONMEM's record of an infusion that has run for ever, and ends at the record's time. */
const isConstantInfusion = ({ amt, ii, ss }: Dose): boolean => ss > 0 && amt === 0 && ii === 0;

/** The key of a dose that is wrong and why, if one is. */
export function faultOfDose(dose: Dose): [keyof Dose, string] | undefined {
  const { amt, rate, dur, addl, ii, ss } = dose;
  if (![0, 1, 2].includes(ss))
    return [
      "ss",
      `SS may be 0, 1 or 2. ${ss} is not supported. If the column means something else, list it under data.ignore.`,
    ];
  if (isConstantInfusion(dose) && (dur > 0 || rate === MODELLED_DURATION))
    return [dur > 0 ? "dur" : "rate", "a constant infusion at steady state has a rate, and no duration."];
  if (ss > 0 && amt === 0 && ii > 0 && rate > 0)
    return [
      "ii",
      "at steady state, an AMT of 0 needs an II of 0 for a constant infusion, or a RATE of 0 for a placebo.",
    ];
  if (!(amt >= 0)) return ["amt", "a dose needs an amount of 0 or more."];
  if (rate < 0 && ![MODELLED_RATE, MODELLED_DURATION, AS_MODELLED].includes(rate))
    return ["rate", `RATE may be 0, positive, -1 or -2, not ${rate}.`];
  if (dur < 0) return ["dur", "a duration cannot be negative."];
  if (dur > 0 && rate !== 0) return ["dur", "an infusion has a rate or a duration, not both."];
  if (!Number.isInteger(addl) || addl < 0) return ["addl", `ADDL is a whole number of further doses, not ${addl}.`];
  if (addl >= MOST_ROWS_PER_SUBJECT)
    return ["addl", `a subject may have ${counted(MOST_ROWS_PER_SUBJECT, "dose")} and other rows.`];
  if (ii < 0 || (ii === 0 && (addl > 0 || (ss > 0 && amt > 0))))
    return ["ii", "ADDL and SS need a positive II, the time between doses."];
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
  const running = new Set<Dose | undefined>();
  for (const entry of entries) {
    if (entry.dose?.ss === 1) running.clear();
    if (entry.original) entry.isCancelled = !running.has(entry.original);
    else running.add(entry.dose);
  }
  let row = -1;
  for (const entry of interpolation === "nocb" ? entries.toReversed() : entries) {
    if (entry.isImplied && row >= 0) entry.row = row;
    row = entry.row;
  }
  return entries;
}

/** The fields of shaders/models/nlme/row.wgsl that come from timelines, one after another. */
export function fieldsOf(timelines: Entry[][]): Partial<Record<Field, number[]>> {
  const all = (value: (entry: Entry) => number): number[] => timelines.flatMap((entries) => entries.map(value));
  const startsAfresh = ({ resets, dose }: Entry): boolean => resets || dose?.ss === 1;
  // Any interval will do for a constant infusion, and the time to the next row is of the right order.
  const intervals = (entries: Entry[]): number[] =>
    entries.map(({ dose, time }, j) => {
      if (!dose?.ss) return 0;
      return dose.ii || (entries.find((later, k) => k > j && later.time > time)?.time ?? time + 1) - time;
    });
  const rateOf = (dose: Dose): number =>
    dose.ss > 0 && dose.amt === 0 && (dose.ii > 0 || dose.rate === AS_MODELLED) ? 0 : dose.rate;
  const records = (entries: Entry[]): number[] => {
    const places = new Map(entries.map(({ dose }, j) => [dose, j]));
    return entries.map(({ original }, j) => (original ? (places.get(original) as number) : j));
  };
  return {
    record: timelines.flatMap(records),
    kind: all(({ kind }) => kind),
    clock: all(({ time }) => time),
    clockRest: all(({ time }) => time - Math.fround(time)),
    gap: timelines.flatMap((entries) =>
      entries.map((entry, j) => (startsAfresh(entry) ? 0 : entry.time - entries[j - 1].time)),
    ),
    resets: all((entry) => Number(startsAfresh(entry))),
    amount: all(({ dose, isCancelled }) => (dose && !isCancelled ? dose.amt : 0)),
    target: all(({ dose }) => (dose?.cmt ?? 1) - 1),
    rate: all(({ dose }) => (dose ? rateOf(dose) : 0)),
    duration: all(({ dose }) => dose?.dur ?? 0),
    interval: timelines.flatMap(intervals),
  };
}

/** What a frame's doses ask of a model. The sets hold states, from 0. */
export interface Dosing {
  /** The states that doses enter, by their code for the rate: 0 for a bolus, 1 for an infusion, or a negative one. */
  targets: Map<number, Set<number>>;
  /** Whether any row is a dose, even of 0. */
  hasDoses: boolean;
  hasSteadyState: boolean;
  addsSteadyStates: boolean;
  hasConstantInfusions: boolean;
  hasLargeTimes: boolean;
  /** The earliest row's time, where 0 is so long before it that the times look like calendar years or timestamps. */
  farStart?: number;
  /** States that get a dose at the very time of an observation, where programs disagree on which comes first. */
  tied: Set<number>;
}

export function dosingOf(timelines: Entry[][], isListed: boolean): Dosing {
  const dosing: Dosing = {
    targets: new Map(),
    hasDoses: false,
    hasSteadyState: false,
    addsSteadyStates: false,
    hasConstantInfusions: false,
    hasLargeTimes: false,
    tied: new Set(),
  };
  let [earliest, latest, startsEarlier] = [Infinity, -Infinity, false];
  for (const entries of timelines) {
    for (const [i, { dose, time, isImplied, isCancelled, resets }] of entries.entries()) {
      if (isImplied) startsEarlier ||= resets;
      else [earliest, latest] = [Math.min(earliest, time), Math.max(latest, time)];
      if (!dose || isCancelled) continue;
      const isConstant = isConstantInfusion(dose) && dose.rate !== 0 && dose.rate !== AS_MODELLED;
      dosing.hasDoses = true;
      dosing.hasSteadyState ||= dose.ss > 0;
      dosing.addsSteadyStates ||= dose.ss === 2 && !resets;
      dosing.hasConstantInfusions ||= isConstant;
      if (dose.amt === 0 && !isConstant) continue;
      const code = dose.rate < 0 ? dose.rate : Number(dose.rate + dose.dur > 0);
      dosing.targets.set(code, (dosing.targets.get(code) ?? new Set()).add(dose.cmt - 1));
      const isTied = (other?: Entry): boolean => other?.time === time && other.kind > 0;
      if (code !== 1 && (isTied(entries[i - 1]) || ((isImplied || !isListed) && isTied(entries[i + 1]))))
        dosing.tied.add(dose.cmt - 1);
    }
  }
  dosing.hasLargeTimes = Math.max(-earliest, latest) > LARGE_TIME;
  if (startsEarlier && earliest > Math.max(LARGE_TIME, 5 * (latest - earliest))) dosing.farStart = earliest;
  return dosing;
}
