import { counted, InputError, SettingError } from "../errors.ts";
import { hiddenMean, mayBeSummary, summariesAmong, summaryNote } from "./summary-rows.ts";
import type { DataTable } from "./table.ts";
import { layoutOf, type Timed } from "./wide-layout.ts";

export interface TrajectoryColumns {
  subject?: string;
  time?: string;
  response?: string;
  start?: number;
}

/** One subject's observations. Its times increase from 0, which is its start. */
export interface Path {
  id: string;
  times: Float64Array;
  values: Float64Array;
}

export interface Trajectories {
  paths: Path[];
  /** Set where all subjects have the same, equally spaced times. */
  step?: number;
  notes: string[];
}

/** Equally spaced times may be rounded, as 0.333 and 0.667 are, by this share of a step. */
const TIME_TOLERANCE = 0.02;

/** One subject's cells, in order of time. */
interface Series {
  id: string;
  cells: { row: number; column: number; time: number; value: number }[];
}

/** Reads a wide file (a column or a row for each time) or, where `time` is named, a long one. */
export function readTrajectories(table: DataTable, columns: TrajectoryColumns): Trajectories {
  const paths: Path[] = [];
  const short: string[] = [];
  let [missing, unstarted] = [0, 0];
  for (const { id, cells } of columns.time || columns.response
    ? longSeries(table, columns)
    : wideSeries(table, columns)) {
    const [times, values]: number[][] = [[], []];
    for (const { row, column, time, value } of cells) {
      if (Number.isNaN(value)) continue;
      if (time === times.at(-1)) table.fail(row, column, `subject ${id} has two values at time ${time}.`);
      if (time < 0 && columns.start !== undefined)
        table.fail(row, column, `subject ${id} has a value before time 0, its start.`);
      times.push(time);
      values.push(value);
    }
    missing += cells.length - times.length;
    if (times[0] > 0 && columns.start !== undefined) {
      times.unshift(0);
      values.unshift(columns.start);
    }
    if (times.length < 2) short.push(id);
    else
      paths.push({ id, times: Float64Array.from(times, (time) => time - times[0]), values: Float64Array.from(values) });
    if (times.length >= 2 && times[0] !== 0) unstarted++;
  }
  if (paths.length === 0) throw new InputError(`${table.file} has no subject with two or more values.`);
  const notes = [
    ...table.notes,
    missing > 0 && `Passed over ${counted(missing, "missing value")}.`,
    short.length > 0 &&
      `Left out ${counted(short.length, "subject")} with under two values: ${short.slice(0, 10).join(", ")}.`,
    unstarted > 0 &&
      `With no value for time 0 and no data.start, ${counted(unstarted, "path")} began at the first observation.`,
  ];
  const step = commonStep(paths);
  const mean = step && hiddenMean(paths);
  if (mean)
    throw new InputError(
      `${table.file}: "${mean}" is the mean of the other subjects. Remove it, and any other summaries.`,
    );
  const grid = paths[0].times.map((_, i) => i * (step ?? 0));
  return {
    paths: step ? paths.map((path) => ({ ...path, times: grid })) : paths,
    step,
    notes: notes.filter((note) => note !== false),
  };
}

function commonStep(paths: Path[]): number | undefined {
  const { length } = paths[0].times;
  const step = paths.reduce((longest, { times }) => Math.max(longest, times[times.length - 1]), 0) / (length - 1);
  const isOnGrid = (time: number, i: number): boolean => Math.abs(time - i * step) <= TIME_TOLERANCE * step;
  return paths.every(({ times }) => times.length === length && times.every(isOnGrid)) ? step : undefined;
}

function wideSeries(table: DataTable, { subject }: TrajectoryColumns): Iterable<Series> {
  const layout = layoutOf(table, subject);
  return "timesDown" in layout ? columnSeries(table, layout.timesDown) : rowSeries(table, layout.times, layout.ids);
}

/** The places of the labels that name subjects. */
function subjectsAmong(labels: string[], table: DataTable): number[] {
  const summaries = summariesAmong(labels);
  if (summaries.size > 0) table.note(summaryNote(summaries, table.file));
  return [...labels.keys()].filter((place) => !summaries.has(labels[place]));
}

function* rowSeries(table: DataTable, times: Timed, ids?: number): Generator<Series> {
  const labels = Array.from({ length: table.rows }, (_, row) =>
    ids === undefined ? `${row + 1}` : table.text(row, ids),
  );
  const seen = new Map<string, number>();
  for (const row of subjectsAmong(labels, table)) {
    const id = labels[row];
    const earlier = seen.get(id);
    if (earlier !== undefined)
      table.fail(row, ids, `subject ${id} already has a path, on ${table.cells.place(earlier)}.`);
    if (id === "") table.fail(row, ids, "the subject is missing.");
    seen.set(id, row);
    yield { id, cells: times.map(({ column, time }) => ({ row, column, time, value: table.number(row, column) })) };
  }
}

function* columnSeries(table: DataTable, timesDown: number): Generator<Series> {
  const columns = subjectsAmong(table.header.slice(timesDown + 1), table).map((place) => timesDown + 1 + place);
  // A text file is quick to read by rows only.
  const rows = Array.from({ length: table.rows }, (_, row) => row)
    .filter((row) => !mayBeSummary(table.text(row, timesDown)))
    .map((row) => ({
      row,
      time: table.number(row, timesDown),
      values: Float64Array.from(columns, (column) => table.number(row, column)),
    }))
    .sort((a, b) => a.time - b.time);
  table.note(`The times of ${table.file} run down its first column, so each other column was read as a subject.`);
  for (const [i, column] of columns.entries())
    yield {
      id: table.header[column],
      cells: rows.map(({ row, time, values }) => ({ row, column, time, value: values[i] })),
    };
}

function* longSeries(table: DataTable, columns: TrajectoryColumns): Generator<Series> {
  const [ids, times, column] = (["subject", "time", "response"] as const).map((key) => {
    const name = columns[key];
    if (!name) throw new SettingError(["data"], `A long file needs subject, time and response, and ${key} is missing.`);
    return table.column(name, ["data", key]);
  });
  for (const [id, rows] of table.groupBy(ids)) {
    const cells = rows.map((row) => ({
      row,
      column,
      time: table.number(row, times),
      value: table.number(row, column),
    }));
    const untimed = cells.find(({ time }) => Number.isNaN(time));
    if (untimed) table.fail(untimed.row, times, `subject ${id} has a row without a time.`);
    yield { id, cells: cells.sort((a, b) => a.time - b.time) };
  }
}
