/** Axes: their range, their scale, and ticks that have room. */

import { extent, max, range, ticks } from "d3-array";
import type { Axis } from "./figure.ts";
import { fitted, LINE_HEIGHT, widthOf } from "./font.ts";

/** Whether positive values span so large a ratio that a linear axis would crowd the small ones. */
export function spansDecades(values: number[], ratio: number): boolean {
  const [low = 0, high = 0] = extent(values);
  return low > 0 && high >= ratio * low;
}

/** An axis that takes in some values, or on a log scale the positive ones. */
export function axisOver(values: Iterable<number>, options: Omit<Axis, "domain"> = {}): Axis {
  const isShown = (value: number): boolean => Number.isFinite(value) && (value > 0 || !options.isLog);
  const [low = 1, high = 1] = extent(values, (value) => (isShown(value) ? value : undefined));
  const margin = low < high ? 0 : Math.abs(low) / 10 || 1;
  return { inset: 6, ...options, domain: [low - margin, high + margin] };
}

export const columnsAxis = (names: string[], label?: string): Axis => ({
  ...{ names, label },
  domain: [-0.5, names.length - 0.5],
});

/** The first name is at the top. */
export const rowsAxis = (names: string[], label?: string): Axis => ({
  ...{ names, label },
  domain: [names.length - 0.5, -0.5],
});

const MOST_LINES = 4;

/** Of a panel with a row for each name, in which so many marks stand one above another. */
export function rowsHeight(names: string[], marks: number): number {
  const linesOf = (name: string): number => (name.length > 24 ? Math.max(2, name.split("\n").length) : 1);
  const lines = Math.min(MOST_LINES, max(names, linesOf) ?? 1);
  return Math.max(40, names.length * Math.max(5 + 12 * lines, 7 + 7 * marks));
}

/** Where the mark of one of several series stands in a row. */
export const placeInRow = (row: number, series: number, count: number): number =>
  row + 0.8 * ((series + 0.5) / count - 0.5);

export interface Ticks {
  /** Each one's lines of text, by its value. */
  texts: Map<number, string[]>;
  /** What they take up, away from the frame. */
  depth: number;
  isTurned?: boolean;
}

const [TICK_ROOM, LEAST_GAP, LONGEST_TURNED] = [6, 7, 130];
/** How far a tick's text may pass the end of its axis. */
export const OVERHANG = 10;

/** Plot's own format would write 0.00001 in full and 20000 as 20,000. */
export function numberTexts(values: number[], isLog = false): string[] {
  const [least = 1, most = 1] = extent(values.filter(Boolean), Math.abs);
  const isExponential = most >= 1e6 || (isLog ? least < 1e-4 : most < 1e-3);
  return values.map((value) => {
    const number = Number(value.toPrecision(10));
    return (isExponential && number !== 0 ? number.toExponential() : `${number}`).replace("+", "").replaceAll("-", "−");
  });
}

/** Sets of round values between two ends. */
function candidatesOf([low, high]: number[], isLog = false): number[][] {
  const even = range(1, 9).map((count) => ticks(low, high, count));
  if (!isLog || high < 4 * low) return even;
  const powers = range(Math.floor(Math.log10(low)), Math.ceil(Math.log10(high)) + 1);
  return [
    ...[2, 3, 5, 10, 20, 50].map((step) =>
      powers.filter((power) => power % step === 0).map((power) => Number(`1e${power}`)),
    ),
    ...[[1], [1, 3], [1, 2, 5]].map((leads) =>
      powers.flatMap((power) => leads.map((lead) => Number(`${lead}e${power}`))),
    ),
  ].map((values) => values.filter((value) => value >= low && value <= high));
}

/** The most round ticks that leave each other room, and are about `spacing` apart. */
function numberTicks(axis: Axis, length: number, spacing: number, sizeOf: (text: string) => number) {
  const { domain, isLog, inset = 0 } = axis;
  const [from, to] = domain.map(isLog ? Math.log : Number);
  const place = (value: number): number =>
    inset + ((length - 2 * inset) * ((isLog ? Math.log(value) : value) - from)) / (to - from);
  const placed = (values: number[]) => {
    const texts = numberTexts(values, isLog);
    return values
      .map((value, i) => ({ value, text: texts[i], at: place(value), half: sizeOf(texts[i]) / 2 }))
      .filter(({ at, half }) => at >= Math.max(-0.1, half - OVERHANG) && at <= length + Math.min(0.1, OVERHANG - half));
  };
  const hasRoom = (set: ReturnType<typeof placed>): boolean =>
    set.every(({ at, half }, i) => i === 0 || Math.abs(at - set[i - 1].at) >= half + set[i - 1].half + LEAST_GAP);
  const own = placed(axis.ticks ?? []);
  const beyond = ((to - from) * inset * 0.8) / (length - 2 * inset);
  const round = candidatesOf([from - beyond, to + beyond].map(isLog ? Math.exp : Number), isLog)
    .map(placed)
    .filter(hasRoom)
    .sort((a, b) => a.length - b.length);
  const sparse = round.findLast(({ length: count }) => count <= 1 + length / spacing);
  const chosen =
    own.length > 1 && hasRoom(own) ? own : round.find((set) => set.length >= Math.max(2, sparse?.length ?? 0));
  return new Map((chosen ?? sparse ?? []).map(({ value, text }) => [value, [text]]));
}

/** Every name, or every so many where each has less than `needed` pixels. */
function nameTicks(names: string[], length: number, needed: number, linesOf: (name: string) => string[]) {
  const step = Math.ceil((needed * names.length) / length);
  return new Map(range(0, names.length, step).map((i) => [i, linesOf(names[i])]));
}

const widestOf = (texts: Map<number, string[]>): number =>
  max([...texts.values()].flat(), (line) => widthOf(line)) ?? 0;

/** On one line if it fits, or else with a line for each part, so that shortening one part hides no other. */
function rowName(name: string, room: number, lines: number): string[] {
  const parts = name.split("\n");
  const isWhole = widthOf(parts.join(", ")) <= room || parts.length > lines;
  return isWhole
    ? fitted(parts.join(", "), room, lines)
    : parts.flatMap((part) => fitted(part, room, Math.floor(lines / parts.length)));
}

/** `room` is the width that names may take. */
export function verticalTicks(axis: Axis, height: number, room: number): Ticks {
  const { names } = axis;
  const lines = names && Math.min(MOST_LINES, Math.max(1, Math.floor((height / names.length - 2) / (LINE_HEIGHT - 1))));
  const texts = names
    ? nameTicks(names, height, LINE_HEIGHT - 2, (name) => rowName(name, room, lines as number))
    : numberTicks(axis, height, 30, () => LINE_HEIGHT - 4);
  return { texts, depth: TICK_ROOM + Math.ceil(widestOf(texts)) };
}

export function horizontalTicks(axis: Axis, width: number): Ticks {
  const { names } = axis;
  if (!names) return { texts: numberTicks(axis, width, 48, widthOf), depth: TICK_ROOM + LINE_HEIGHT - 2 };
  const cell = width / names.length - 3;
  const longest = max(names, (name) => widthOf(name)) ?? 0;
  const isLevel = names.every((name) => name.split(" ").every((word) => widthOf(word) <= cell)) && longest < 2.2 * cell;
  if (isLevel || names.every((name) => Number.isFinite(Number(name.replace("−", "-"))))) {
    const texts = isLevel
      ? nameTicks(names, width, 1, (name) => fitted(name, cell, 3))
      : nameTicks(names, width, longest + LEAST_GAP, (name) => [name]);
    return { texts, depth: TICK_ROOM + (LINE_HEIGHT - 2) * (max(texts.values(), ({ length }) => length) ?? 0) };
  }
  const texts = nameTicks(names, width, LINE_HEIGHT - 2, (name) => fitted(name, LONGEST_TURNED));
  return { texts, depth: TICK_ROOM + Math.ceil(widestOf(texts)), isTurned: true };
}
