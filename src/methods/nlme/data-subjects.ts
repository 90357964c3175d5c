/** A file's subjects, each with the rows that the model sees, in an order that the file's own does not decide. */

import { type DataTable, parseNumber } from "../../data/table.ts";
import { counted, InputError } from "../../errors.ts";
import { MOST_SUBJECTS } from "../schema.ts";
import { byCodePoint, type Outline } from "./frame.ts";
import type { RecordColumns } from "./record-columns.ts";
import { MOST_ROWS_PER_SUBJECT } from "./schema.ts";
import { type Entry, timelineOf } from "./timeline.ts";

export interface Subject {
  id: string;
  /** The table's row behind each of its rows, and then all its rows of the table. */
  rows: number[];
  all: number[];
  /** Under ODEs, what each of its rows is. */
  timeline?: Entry[];
}

export interface Subjects {
  subjects: Subject[];
  /** By row of the table: its response, or NaN where it is no observation. */
  y: Float64Array;
  notes: string[];
}

export function subjectsIn(table: DataTable, ids: number, records: RecordColumns, outline: Outline): Subjects {
  const y = new Float64Array(table.rows).fill(Number.NaN);
  const left = { comments: 0, flagged: 0, missing: 0 };
  const tooLong = (id: string, row: number): never =>
    table.fail(row, ids, `subject ${id} has over ${counted(MOST_ROWS_PER_SUBJECT, "row")}.`);
  const empty: string[] = [];
  const subjects = [...table.groupBy(ids)].flatMap(([id, listed]): Subject[] => {
    const all = listed.filter((row) => !records.isComment(row));
    left.comments += listed.length - all.length;
    const entries = outline.states.length > 0 ? all.map((row) => records.entry(row)) : undefined;
    for (let j = 0; j < all.length; j++) {
      if (entries?.[j].dose || entries?.[j].resets) continue;
      const isFlagged = records.isFlagged(all[j]);
      if (!isFlagged) y[all[j]] = records.value(all[j]);
      if (Number.isNaN(y[all[j]])) left[isFlagged ? "flagged" : "missing"]++;
    }
    const observed = all.filter((row) => !Number.isNaN(y[row]));
    if (observed.length === 0) empty.push(id);
    if (observed.length === 0) return [];
    if (observed.length > MOST_ROWS_PER_SUBJECT) tooLong(id, all[0]);
    if (!entries) return [{ id, all, rows: observed }];
    checkOrder(table, id, entries, records);
    const timeline = timelineOf(entries, outline.rules) ?? tooLong(id, all[0]);
    return [{ id, all, timeline, rows: timeline.map(({ row }) => row) }];
  });
  if (subjects.length === 0) throw new InputError(`${table.file} has no observed response.`);
  if (subjects.length === 1)
    table.fail(subjects[0].all[0], ids, `${subjects[0].id} is the only subject, and random effects need two or more.`);
  if (subjects.length > MOST_SUBJECTS)
    throw new InputError(`${table.file} has over ${counted(MOST_SUBJECTS, "subject")}.`);

  const undosed = subjects.filter(({ timeline }) => !timeline?.some(({ dose }) => dose)).map(({ id }) => id);
  const notes = [
    left.missing > 0 && `Left out ${counted(left.missing, "row")} with no ${table.header[records.response]}.`,
    left.flagged > 0 &&
      `Left out of the likelihood: ${counted(left.flagged, "row")} that MDV or EVID marks as no observation.`,
    left.comments > 0 && `Left out ${counted(left.comments, "row")} marked C.`,
    empty.length > 0 && `Left out ${counted(empty.length, "subject")} with no response: ${firstFew(empty)}`,
    undosed.length > 0 &&
      undosed.length < subjects.length &&
      `There is no dose for ${counted(undosed.length, "subject")}, though the others have one: ${firstFew(undosed)}`,
  ];
  return { subjects: canonicallyOrdered(subjects, table, y, ids), y, notes: notes.filter((note) => note !== false) };
}

const firstFew = (ids: string[]): string => `${ids.slice(0, 10).join(", ")}${ids.length > 10 ? ", …" : "."}`;

/** Rows are sorted by time, unless a fall in time could be a fresh start: among resets or occasions, or from dose to dose. */
function checkOrder(table: DataTable, id: string, entries: Entry[], { at }: RecordColumns): void {
  const fallIn = (some: Entry[]): Entry | undefined =>
    some.find(({ time, resets }, j) => j > 0 && time < some[j - 1].time && !resets);
  const hasStarts = entries.some(({ resets }) => resets) || table.findColumn("occ") !== undefined;
  const lastDose = entries.findLastIndex(({ dose }) => dose);
  const fall = fallIn(
    hasStarts
      ? entries
      : entries.slice(
          entries.findIndex(({ dose }) => dose),
          lastDose + 1,
        ),
  );
  if (fall)
    table.fail(
      fall.row,
      at.time,
      `subject ${id} goes back in time. Put its rows in order, and start each occasion with EVID 3 or 4.`,
    );
}

/** Orders rows and subjects by their content, so that neither the file's order nor its identifiers change a result. */
function canonicallyOrdered(subjects: Subject[], table: DataTable, y: Float64Array, ids: number): Subject[] {
  const others = [...table.header.keys()].filter((column) => column !== ids && table.header[column] !== "");
  others.sort((a, b) => byCodePoint(table.header[a].toLowerCase(), table.header[b].toLowerCase()));
  const byCells = (a: number, b: number): number => {
    for (const column of others) {
      const [first, second] = [table.text(a, column), table.text(b, column)];
      const gap = first === second ? 0 : parseNumber(first) - parseNumber(second);
      const order = Number.isNaN(gap) ? byCodePoint(first, second) : gap;
      if (order !== 0) return order;
    }
    return 0;
  };
  const byRows = (a: Subject, b: Subject, compare: (a: number, b: number) => number): number => {
    for (let j = 0; j < a.rows.length; j++) {
      const order = compare(a.rows[j], b.rows[j]);
      if (order !== 0) return order;
    }
    return 0;
  };
  const byResponse = (a: number, b: number): number => (y[a] || 0) - (y[b] || 0);

  for (const { rows, timeline } of subjects) if (!timeline) rows.sort((a, b) => byResponse(a, b) || byCells(a, b));
  return subjects.sort(
    (a, b) =>
      a.rows.length - b.rows.length || byRows(a, b, byResponse) || byRows(a, b, byCells) || byCodePoint(a.id, b.id),
  );
}
