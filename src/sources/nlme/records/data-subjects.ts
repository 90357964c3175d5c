/** A file's subjects, each with the rows that the model sees, in an order that the file's own does not decide. */

import { type DataTable, parseNumber } from "../../../data/table.ts";
import { counted, InputError } from "../../../errors.ts";
import { byCodePoint } from "../../../models/nlme/frame.ts";
import { type Entry, timelineOf } from "../../../models/nlme/odes/timeline.ts";
import { MOST_ROWS_PER_SUBJECT } from "../../../models/nlme/schema.ts";
import { MOST_SUBJECTS } from "../../../schema.ts";
import { type KeptRows, keptRows } from "./kept-rows.ts";
import { type Observations, observationsIn } from "./observations.ts";
import type { RecordColumns } from "./record-columns.ts";
import { timesIn } from "./record-times.ts";

const COMES_BACK =
  "comes back after other subjects, and its time starts again. To take it for a new subject, as NONMEM does, say split_ids: true under data.";

export interface Subject {
  id: string;
  /** The table's row behind each of its rows, and then all its rows of the table. */
  rows: number[];
  all: number[];
  /** Under ODEs, what each of its rows is. */
  timeline?: Entry[];
}

export interface Subjects extends Observations {
  subjects: Subject[];
}

export function subjectsIn(records: RecordColumns, ids: number): Subjects {
  const { table, outline } = records;
  const kept = keptRows(records, ids);
  const listed = [...kept.subjects.values()];
  const observations = observationsIn(records, listed);
  const { y } = observations;
  const times = records.hasOdes ? timesIn(records, listed) : undefined;
  const timeAt = (row: number): number => times?.hours[row] ?? table.number(row, records.at.time as number);
  const tooLong = (id: string, row: number): never =>
    table.fail(row, ids, `subject ${id} has over ${counted(MOST_ROWS_PER_SUBJECT, "row")}.`);
  const isObserved = (row: number): boolean => !Number.isNaN(y[row]);
  const empty: string[] = [];
  const subjects = [...kept.subjects].flatMap(([id, all]): Subject[] => {
    const entries = records.hasOdes ? all.map((row) => records.entry(row, timeAt(row), isObserved(row))) : undefined;
    const observed = all.every(isObserved) ? all : all.filter(isObserved);
    if (observed.length === 0) empty.push(id);
    if (observed.length === 0) return [];
    if (observed.length > MOST_ROWS_PER_SUBJECT) tooLong(id, all[0]);
    if (!entries) return [{ id, all, rows: observed }];
    const isClocked = times?.hasDates === false;
    const fall = fallAmong(entries, isClocked || table.findColumn("occ") !== undefined);
    if (fall && kept.returns.has(fall.row)) table.fail(fall.row, ids, `identifier ${id} ${COMES_BACK}`);
    if (fall) {
      const remedy = isClocked
        ? "Give the dates in a column DATE, or count the hours on past 24:00."
        : "Put its rows in order, and start each occasion with EVID 3 or 4.";
      table.fail(fall.row, records.at.time, `subject ${id} goes back in time. ${remedy}`);
    }
    const timeline = timelineOf(entries, outline.rules) ?? tooLong(id, all[0]);
    return [{ id, all, timeline, rows: timeline.map(({ row }) => row) }];
  });
  if (subjects.length === 1)
    table.fail(subjects[0].all[0], ids, `${subjects[0].id} is the only subject, and random effects need two or more.`);
  if (subjects.length > MOST_SUBJECTS)
    throw new InputError(`${table.file} has over ${counted(MOST_SUBJECTS, "subject")}.`);

  const undosed = subjects.filter(({ timeline }) => !timeline?.some(({ dose }) => dose)).map(({ id }) => id);
  const reused = subjects.find(
    (each) => records.settings.split_ids === undefined && seemsReused(each, kept, records, y),
  );
  const notes = [
    ...kept.notes,
    ...observations.notes,
    ...(times?.notes ?? []),
    empty.length > 0 && `Left out ${counted(empty.length, "subject")} with no response: ${firstFew(empty)}`,
    undosed.length > 0 &&
      undosed.length < subjects.length &&
      `There is no dose for ${counted(undosed.length, "subject")}, though the others have one: ${firstFew(undosed)}`,
    reused !== undefined && `Identifier ${reused.id} is read as one subject, though it ${COMES_BACK}`,
  ];
  return {
    ...observations,
    subjects: canonicallyOrdered(subjects, table, y, ids),
    notes: notes.filter((note) => note !== false),
  };
}

const firstFew = (ids: string[]): string => `${ids.slice(0, 10).join(", ")}${ids.length > 10 ? ", …" : "."}`;

/** Rows are sorted by time, unless a fall in time could be a fresh start: among resets or occasions, or from dose to dose. */
function fallAmong(entries: Entry[], hasOccasions: boolean): Entry | undefined {
  const isDose = ({ dose }: Entry): boolean => dose !== undefined;
  const hasStarts = hasOccasions || entries.some(({ resets }) => resets);
  const ordered = hasStarts ? entries : entries.slice(entries.findIndex(isDose), entries.findLastIndex(isDose) + 1);
  return ordered.find(({ time, resets }, j) => j > 0 && time < ordered[j - 1].time && !resets);
}

/** Whether its rows are two series of observations from one first time, which nothing else tells apart. */
function seemsReused(
  { all }: Subject,
  { returns }: KeptRows,
  { table, at, outline }: RecordColumns,
  y: Float64Array,
): boolean {
  const back = all.findIndex((row) => returns.has(row));
  if (back < 2 || at.time === undefined || outline.responses.length > 1) return false;
  const isObserved = (rows: number[]): boolean => rows.some((row) => !Number.isNaN(y[row]));
  return (
    table.text(all[0], at.time) === table.text(all[back], at.time) &&
    isObserved(all.slice(0, back)) &&
    isObserved(all.slice(back))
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
  // Most comparisons end at these keys, which lie together in memory.
  const keyed = subjects.map((subject) => ({ subject, length: subject.rows.length, lead: y[subject.rows[0]] || 0 }));
  const byRest = (a: Subject, b: Subject): number =>
    byRows(a, b, byResponse) || byRows(a, b, byCells) || byCodePoint(a.id, b.id);
  keyed.sort((a, b) => a.length - b.length || a.lead - b.lead || byRest(a.subject, b.subject));
  return keyed.map(({ subject }) => subject);
}
