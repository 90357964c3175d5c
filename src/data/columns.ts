/** Tables of the formats whose columns have types. */

import { InputError } from "../errors.ts";
import { DataTable } from "./table.ts";

/** NaN marks a missing number, and "" missing text. */
export type Values = Float64Array | string[];

export interface Columns {
  names: string[];
  rows: number;
  /** Which of them the file declares to be factors. */
  factors: boolean[];
}

const two = (count: number): string => `${count}`.padStart(2, "0");

/** `unit` is Arrow's: 0 for seconds, 1 for milliseconds, and so on. */
export const secondsIn = (count: unknown, unit: number): number => Number(count) / 1000 ** unit;

/** A time of day or a duration is written as on a clock, since a count of some unit would pass for a time in hours. */
export function clockText(seconds: number): string {
  const ms = Math.round(1000 * Math.abs(seconds));
  const fraction = ms % 1000 > 0 ? `.${`${ms % 1000}`.padStart(3, "0")}` : "";
  const [hours, minutes] = [Math.floor(ms / 3_600_000), Math.floor(ms / 60_000) % 60];
  return `${seconds < 0 ? "-" : ""}${hours}:${two(minutes)}:${two(Math.floor(ms / 1000) % 60)}${fraction}`;
}

/** A value as a text file would have it. */
export function textOf(value: unknown): string {
  if (value === null || value === undefined) return "";
  if (typeof value === "boolean") return value ? "TRUE" : "FALSE";
  if (value instanceof Date)
    return (
      value
        .toJSON()
        ?.replace("T", " ")
        .replace(/(\.000)?Z$/, "") ?? ""
    );
  return typeof value === "object" ? "(a list or a record)" : `${value}`.trim().normalize();
}

/** `valuesOf` is called once for each column that is used. */
export function columnTable(
  file: string,
  digest: string,
  columns: Columns,
  valuesOf: (column: number) => Values,
): DataTable {
  const { names, rows, factors } = columns;
  if (rows === 0) throw new InputError(`${file} has no rows.`);
  const known: Values[] = [];
  const cellAt = (row: number, column: number): number | string => {
    known[column] ??= valuesOf(column);
    return known[column][row];
  };
  // pandas names its index so.
  const header = names.map((name) => (/^__index_level_\d+__$/.test(name) ? "" : textOf(name)));
  return new DataTable(
    { file, digest, header, notes: [], delimiter: ",", hasOnlyPoints: false },
    {
      rows,
      text: (row, column) => (Number.isNaN(cellAt(row, column)) ? "" : `${cellAt(row, column)}`),
      plainNumber(row, column) {
        const cell = cellAt(row, column);
        return typeof cell === "number" ? cell : undefined;
      },
      isFactor: (column) => factors[column],
      place: (row) => `row ${row + 1}`,
    },
  );
}
