/** Subjects and their columns, from a design or from real data, in a canonical order. */

import type { Law } from "../laws/law.ts";
import type { Dosing, Entry, Rules } from "./odes/timeline.ts";
import type { Response } from "./responses.ts";
import type { Field } from "./row.ts";
import { placeOf } from "./row.ts";

/** What the study's own model says about how rows are to be read. */
export interface Outline {
  states: string[];
  responses: Response[];
  rules: Rules;
}

export interface Column {
  /** A subject's column has one value for all its rows. */
  level: "subject" | "row";
  /** Its place among the columns of that level. */
  index: number;
  /** The labels of a categorical column, whose values are indices into them. */
  labels?: string[];
  /** A subject's value, for each group. */
  values: (number | Law)[];
  /** Each row's value, group by group, where the level is "row". */
  rowValues: ArrayLike<number>;
}

/** Subjects with the same design. Each real subject is a group of one. */
export interface Group {
  subjects: number;
  rows: number;
}

export interface Frame {
  /** In order of their number of rows. */
  groups: Group[];
  /** The columns in use, by the name under which they were asked for. */
  columns: Map<string, Column>;
  /** For a column that formulas set against the time, another that holds what float32 leaves of it. */
  rests: Map<Column, Column>;
  /** For each row, group by group. A missing `kind` is 1, and any other field 0. */
  fields: Partial<Record<Field, ArrayLike<number>>>;
  outline: Outline;
  /** The column of times, where there is one. */
  timeName?: string;
  /** Set under ODEs: what each row is, and what the doses ask of a model. */
  entries?: Entry[];
  dosing?: Dosing;
  isCensored: boolean;
  /** All that could be asked for. */
  names: string[];
  notes: string[];
  /** Undefined if there is no such column. A covariate must have one value for each subject. */
  column(name: string, use: "formula" | "covariate"): Column | undefined;
  subjectName(subject: number): string;
  /** Of a data file: which of its rows each row is, and its columns that have no meaning of NONMEM's. */
  file?(): { rows: Float64Array; columns: Map<string, (number | string)[]> };
  /** Where a subject's row is, for a message. */
  place(subject: number, row: number): string;
}

export const subjectsOf = ({ groups }: Pick<Frame, "groups">): number =>
  groups.reduce((sum, { subjects }) => sum + subjects, 0);

export const rowsOf = ({ groups }: Frame): number =>
  groups.reduce((sum, { subjects, rows }) => sum + subjects * rows, 0);

/** Those that the kernels hold, in their order there. */
export const columnsAt = ({ columns, rests }: Pick<Frame, "columns" | "rests">, level: Column["level"]): Column[] =>
  [...columns.values(), ...rests.values()].filter((column) => column.level === level).sort((a, b) => a.index - b.index);

/** The values that a row stores: its columns, and as few fields as will do. */
export function rowLength(frame: Frame): number {
  const undosed = frame.isCensored || frame.outline.responses.length > 1 ? "censoring" : "y";
  const last = frame.fields.intervalWidth ? "intervalWidth" : frame.dosing ? "record" : undosed;
  return columnsAt(frame, "row").length + placeOf(last) + 1;
}

export const byCodePoint = (a: string, b: string): number => (a < b ? -1 : Number(a > b));
