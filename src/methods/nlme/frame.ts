/** Subjects and their columns, from a design or from real data, in a canonical order. */

import type { Law } from "../laws/law.ts";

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
  rowValues: number[];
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
  /** The observed responses, group by group. Empty for a design. */
  responses: number[];
  /** All that could be asked for. */
  names: string[];
  notes: string[];
  /** Undefined if there is no such column. A covariate must have one value for each subject. */
  column(name: string, use: "formula" | "covariate"): Column | undefined;
  subjectName(subject: number): string;
  /** Where a subject's row is, for a message. */
  place(subject: number, row: number): string;
}

export const subjectsOf = ({ groups }: Frame): number => groups.reduce((sum, { subjects }) => sum + subjects, 0);

export const rowsOf = ({ groups }: Frame): number =>
  groups.reduce((sum, { subjects, rows }) => sum + subjects * rows, 0);

export const columnsAt = ({ columns }: Pick<Frame, "columns">, level: Column["level"]): Column[] =>
  [...columns.values()].filter((column) => column.level === level);

export const byCodePoint = (a: string, b: string): number => (a < b ? -1 : Number(a > b));
