/** Where a wide file has its times and its subjects. A file that could be read in two ways is refused. */

import { InputError, SettingError } from "../errors.ts";
import { mayBeSummary } from "./summary-rows.ts";
import { type DataTable, isMissing, parseNumber } from "./table.ts";

/** Columns, in order of time. */
export type Timed = { column: number; time: number }[];

export type Layout = { ids?: number; times: Timed } | { timesDown: number };

const UNIT = "m?secs?|seconds?|mins?|minutes?|hrs?|hours?|days?|wks?|weeks?|months?|yrs?|years?";
const NAMES_TIME = new RegExp(`^(t|times?|zeit|temps|tiempo|tempo|tijd|${UNIT})($|[^\\p{L}\\d])`, "iu");
const NAMES_SUBJECT = /^(id|subj\w*|name|path|neuron)$/i;
/** For the form of a heading, in which # is its number. */
const HAS_UNIT = new RegExp(`#\\P{L}*(${UNIT}|[mµμu]?s|h|d)(?!\\p{L})|(?<!\\p{L})(${UNIT})\\P{L}*#`, "u");
const PLAIN = "#";
/** A number between words, as in "t = 0.5 h". R writes the minus of 1e-04 as a point. */
const HEADING = /^(\D*?)(-?\d+(?:[.,]\d+)?(?:[eE][+.-]?\d+)?)(\D*)$/;

const LONG = "For a long file name its columns, as in data: { subject: id, response: x, time: t }.";

const counts = (values: number[]): boolean => values.every((value, i) => value === i + 1);
const areWhole = (values: number[]): boolean => values.every(Number.isInteger);

/** The step of values that rise evenly, but for rounding. */
function stepOf(values: number[]): number | undefined {
  const step = values[1] - values[0];
  return step > 0 && values.every((value, i) => i === 0 || Math.abs(value - values[i - 1] - step) < 0.1 * step)
    ? step
    : undefined;
}

export function layoutOf(table: DataTable, subject?: string): Layout {
  const { file, header } = table;
  const { form, times, odd } = timeHeadings(table);
  const named = subject === undefined ? undefined : table.column(subject, ["data", "subject"]);
  const timesDown = named === undefined ? timeColumn(table, form, times) : undefined;
  if (timesDown !== undefined) return { timesDown };
  if (times.length === 0) throw new SettingError(["data"], `No column of ${file} is headed by a time. ${LONG}`);
  if (odd !== undefined)
    throw new InputError(
      `${file} has both the headings "${header[times[0].column]}" and "${header[odd]}". Head each column by its time, all in one unit.`,
    );
  if (form !== PLAIN && !HAS_UNIT.test(form) && counts(times.map(({ time }) => time)))
    throw new InputError(
      `The headings ${header[times[0].column]}, ${header[times[1].column]}, … of ${file} may only count its columns. Head each by its time, as a plain number or with its unit.`,
    );
  const labelled = header.slice(0, times[0].column).findLastIndex((name) => NAMES_SUBJECT.test(name));
  const ids = named ?? (labelled >= 0 ? labelled : times[0].column > 0 ? times[0].column - 1 : undefined);
  if (named === undefined && form === PLAIN && headerIsPath(table, times, ids))
    throw new InputError(
      `${file} has no header: its first row looks like a path. Add one that has each column's time.`,
    );
  checkUntimed(table, times, ids);
  return { ids, times: times.toSorted((a, b) => a.time - b.time) };
}

/** A column of numbers whose heading is a mistyped time must not be passed over in silence. */
function checkUntimed(table: DataTable, times: Timed, ids?: number): void {
  const { file, header } = table;
  const timed = new Set(times.map(({ column }) => column));
  const [first, last] = [times[0].column, times[times.length - 1].column];
  const untimed = [...header.keys()].filter(
    (column) =>
      !timed.has(column) &&
      column !== ids &&
      (column > 0 || header[0] !== "") &&
      !Number.isNaN(parseNumber(table.text(0, column))),
  );
  // As in "about 0.1" or "#REF!", but not in "dose2".
  const mayBeTime = (name: string): boolean => isMissing(name) || /^#|^-?inf(inity)?$|(^|[^\p{L}_])\p{N}/iu.test(name);
  const isMistyped = (column: number): boolean =>
    column > first && column < last
      ? !mayBeSummary(header[column])
      : column >= first - 1 && column <= last + 1 && mayBeTime(header[column]);
  const mistyped = untimed.find(isMistyped);
  if (mistyped !== undefined)
    throw new InputError(
      `${file}: the heading "${header[mistyped]}" of column ${mistyped + 1} stands among the times, and is not one.`,
    );
  if (untimed.length > 0)
    table.note(
      `Left out the columns of ${file} that no time heads: ${untimed
        .slice(0, 10)
        .map((column) => header[column])
        .join(", ")}.`,
    );
}

/** The first column, where it holds the times and the headings name subjects. */
function timeColumn(table: DataTable, form: string, times: Timed): number | undefined {
  const { header } = table;
  const first = header.findIndex(Boolean);
  const column = NAMES_TIME.test(header[first]) ? first : 0;
  const headings = times.map(({ time }) => time);
  const isLong = header.slice(column + 1).some((name) => NAMES_SUBJECT.test(name));
  if (isLong || HAS_UNIT.test(form) || !areWhole(headings) || times[0]?.column === 0) return undefined;
  const values = Array.from({ length: table.rows }, (_, row) => table.text(row, column))
    .filter((cell) => !mayBeSummary(cell))
    .map(parseNumber);
  if (values.some(Number.isNaN) || new Set(values).size < values.length) return undefined;

  const areLabels = form !== PLAIN || times.length === 0;
  const isNamed = NAMES_TIME.test(header[column]);
  const step = stepOf(values);
  const looksTimed = !areWhole(values) || (step ?? 1) > 1;
  if (isNamed && (areLabels || !areWhole(values) || (counts(headings) && !counts(values)))) return column;
  if (!isNamed && !(looksTimed && (areLabels || counts(headings)))) return undefined;
  if (step && !areWhole(values)) return column;
  throw new InputError(
    `The times of ${table.file} may run down the first column or along the header. If down, head that column "time", and each other by a name such as s1. If along, name the first as data.subject.`,
  );
}

/** The columns headed by numbers, and the form that those headings share. `odd` may be a time of another form. */
function timeHeadings(table: DataTable): { form: string; times: Timed; odd?: number } {
  const groups = new Map<string, Timed>([[PLAIN, []]]);
  for (const [column, name] of table.header.entries()) {
    const [, before = "", number = name, after = ""] = (Number.isNaN(parseNumber(name)) && HEADING.exec(name)) || [];
    const time = parseNumber(number.replace(/e\./i, "e-"));
    // R writes the minus of -1 as a point too.
    const [words, sign] = /^X\.$/.test(before) ? ["x", -1] : [before.toLowerCase(), 1];
    const key = `${words}#${after.toLowerCase()}`.replaceAll(" ", "");
    if (!Number.isNaN(time))
      groups
        .set(key, groups.get(key) ?? [])
        .get(key)
        ?.push({ column, time: sign * time });
  }
  const plain = groups.get(PLAIN) as Timed;
  const [[form, most]] = [...groups].sort(([, a], [, b]) => b.length - a.length);
  if (plain.length < 2 && most.length < 2) return { form: PLAIN, times: plain };
  // Zero needs no unit.
  const isStart = (some: Timed): boolean => some.length === 1 && some[0].time === 0;
  const times = [...most, ...(form !== PLAIN && isStart(plain) ? plain : [])].sort((a, b) => a.column - b.column);
  const mayBeTimes = ([key, some]: [string, Timed]): boolean =>
    some.length > 0 &&
    !times.includes(some[0]) &&
    (key === PLAIN || HAS_UNIT.test(key) || (form !== PLAIN && some.length > 1));
  return { form, times, odd: [...groups].find(mayBeTimes)?.[1][0].column };
}

/** Whether the first row is named as the rows below are, or has no such name and lies among their values. */
function headerIsPath(table: DataTable, times: Timed, ids?: number): boolean {
  const shapeOf = (label: string): string => label.replace(/\d+/g, "0").replace(/^#/, "");
  const corner = ids === undefined ? "" : table.header[ids];
  if (/\d/.test(corner) && shapeOf(corner) === shapeOf(table.text(0, ids as number))) return true;
  if (NAMES_SUBJECT.test(corner) || stepOf(times.map(({ time }) => time))) return false;
  const [low, high] = [times.map(() => Infinity), times.map(() => -Infinity)];
  for (let row = 0; row < table.rows; row++) {
    for (const [i, { column }] of times.entries()) {
      const value = parseNumber(table.text(row, column));
      if (!Number.isNaN(value)) [low[i], high[i]] = [Math.min(low[i], value), Math.max(high[i], value)];
    }
  }
  const isAmong = ({ time }: Timed[number], i: number): boolean =>
    Math.abs(2 * time - low[i] - high[i]) <= 2 * (high[i] - low[i]);
  return times.filter(isAmong).length >= 0.8 * times.length;
}
