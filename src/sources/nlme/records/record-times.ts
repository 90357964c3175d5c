/** A file's times, where they are written as clock times, dates or both. */

import { clockHours, dateHours, looksLikeDate, ORDERS, type Order } from "../../../data/dates.ts";
import { type DataTable, isMissing, parseNumber } from "../../../data/table.ts";
import { DATE_NAMES, type RecordColumns } from "./record-columns.ts";

const ORDER_NAMES = {
  "M/d/y": "month, day, year",
  "d/M/y": "day, month, year",
  "y/M/d": "year, month, day",
  "y/d/M": "year, day, month",
};

export interface Times {
  /** By row of the table: the hours since its subject's earliest row, or NaN. */
  hours: Float64Array;
  /** With no dates, a time that falls may be on the next day. */
  hasDates: boolean;
  notes: string[];
}

/** Undefined where the times are plain numbers. `subjects` has the rows of each. */
export function timesIn({ table, at, settings, hasOdes }: RecordColumns, subjects: number[][]): Times | undefined {
  const { time, date } = at;
  const isDateNamed = settings.date !== undefined;
  if (time === undefined) return undefined;
  const isTimed = (row: number): boolean => !isMissing(table.text(row, time));
  const first = subjects.find((own) => own.some(isTimed))?.find(isTimed);
  const sample = first === undefined ? "" : table.text(first, time);
  const isDated = looksLikeDate(sample);
  const isNumeric = !isDated && Number.isNaN(clockHours(sample));
  const readsDates = !isDated && date !== undefined && (!isNumeric || hasOdes || isDateNamed);
  const hasDateColumn = readsDates && subjects.some((own) => own.some((row) => !isMissing(table.text(row, date))));
  if (isNumeric && !hasDateColumn) return undefined;

  const rows = subjects.flat().filter(isTimed);
  const notes: string[] = [];
  const days =
    isDated || hasDateColumn
      ? datesIn(table, isDated ? time : (date as number), rows, settings.date_order, notes)
      : () => 0;
  const ofDay = (row: number): number => {
    const cell = table.text(row, time);
    const hours = isDated ? 0 : isNumeric ? table.number(row, time) : clockHours(cell);
    return Number.isNaN(hours) ? table.fail(row, time, `"${cell}" is not a clock time such as ${sample}.`) : hours;
  };
  const hours = new Float64Array(table.rows).fill(Number.NaN);
  for (const row of rows) hours[row] = days(row) + ofDay(row);

  if (isNumeric && !isDateNamed) {
    const timed = subjects.map((own) => own.filter((row) => !Number.isNaN(hours[row])));
    const steps = timed.flatMap((own) => own.slice(1).map((row, j) => [own[j], row]));
    const overnight = steps.filter(([before, row]) => days(row) > days(before));
    if (overnight.length === 0) return undefined;
    if (rows.some((row) => ofDay(row) > 24) || overnight.every(([before, row]) => ofDay(row) > ofDay(before))) {
      const [timeName, dateName] = [table.header[time], table.header[date as number]];
      const remedy = `If it is the hour of the day, say date: ${dateName} under data. If it runs on from day to day, list ${dateName} under data.ignore.`;
      table.fail(overnight[0][1], date, `it is not clear whether these dates add to ${timeName}. ${remedy}`);
    }
  }
  for (const own of subjects) {
    const earliest = own.reduce(
      (least, row) => (Number.isNaN(hours[row]) ? least : Math.min(least, hours[row])),
      Infinity,
    );
    // Whole milliseconds make one moment the same number however it was reached.
    for (const row of own) hours[row] = Math.round((hours[row] - earliest) * 3.6e6) / 3.6e6;
  }
  notes.push(`${table.header[time]} is read as hours since each subject's first row.`);
  return { hours, hasDates: isDated || hasDateColumn, notes };
}

/** The hours since 1970 of each row. A column of dates may also count days. */
function datesIn(
  table: DataTable,
  column: number,
  rows: number[],
  dateOrder: string | undefined,
  notes: string[],
): (row: number) => number {
  const firstRows = new Map<string, number>();
  for (const row of rows.toReversed()) firstRows.set(table.text(row, column), row);
  const cells = [...firstRows.keys()];
  const countsDays = cells.every((cell) => /^-?\d{1,5}$/.test(cell));
  const read = (order: Order): number[] =>
    cells.map((cell) => (countsDays ? 24 * parseNumber(cell) : dateHours(cell, order)));

  const given = ORDERS.find((order) => order.replaceAll("/", "").toLowerCase() === dateOrder);
  const byName: Order | undefined = ORDERS[DATE_NAMES.indexOf(table.header[column].toLowerCase())];
  const usual =
    given ?? (cells.some((cell) => /^\d+\.\d+\./.test(cell)) && !byName?.startsWith("y") ? "d/M/y" : byName);
  const orders =
    given || usual?.startsWith("y") ? [usual as Order] : [...new Set<Order>([usual ?? "M/d/y", "M/d/y", "d/M/y"])];
  const readings = orders.map(read);
  const faults = readings.map((hours) => hours.filter(Number.isNaN).length);
  const best = faults.indexOf(Math.min(...faults));
  const refuse = (i: number, problem: string): never =>
    table.fail(
      firstRows.get(cells[i]) as number,
      column,
      isMissing(cells[i]) ? "the date is missing." : `"${cells[i]}" ${problem}`,
    );
  if (faults[best] > 0) refuse(readings[best].findLastIndex(Number.isNaN), "is not a date such as 2021-03-02.");

  const rival = readings.find((_, i) => i !== best && faults[i] === 0);
  const doubtful = rival?.findLastIndex((hours, i) => hours !== readings[best][i]) ?? -1;
  if (doubtful >= 0 && !usual)
    refuse(doubtful, "may have the day or the month first. Say date_order: dmy or mdy under data.");
  if (doubtful >= 0)
    notes.push(
      `The dates in ${table.header[column]} are read as ${ORDER_NAMES[orders[best]]}. data.date_order changes that.`,
    );
  const hours = new Map(cells.map((cell, i) => [cell, readings[best][i]]));
  return (row) => hours.get(table.text(row, column)) as number;
}
