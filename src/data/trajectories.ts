import { counted, InputError, SettingError } from "../errors.ts";
import { type DataTable, parseNumber } from "./table.ts";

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
  cells: { row: number; column: number; time: number }[];
}

/** Reads a wide file (a column for each time) or, where `time` is named, a long one. */
export function readTrajectories(table: DataTable, columns: TrajectoryColumns): Trajectories {
  const paths: Path[] = [];
  const short: string[] = [];
  let [missing, unstarted] = [0, 0];
  for (const { id, cells } of columns.time || columns.response
    ? longSeries(table, columns)
    : wideSeries(table, columns)) {
    const [times, values]: number[][] = [[], []];
    for (const { row, column, time } of cells) {
      const value = table.number(row, column);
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

function* wideSeries(table: DataTable, { subject }: TrajectoryColumns): Generator<Series> {
  const labelled = table.header.map((name, column) => ({ column, time: parseNumber(name) }));
  const times = labelled.filter(({ time }) => !Number.isNaN(time));
  if (times.length === 0) {
    const advice = "For a long file name its columns, as in data: { subject: id, time: t, response: x }.";
    throw new SettingError(["data"], `No column of ${table.file} is headed by a time. ${advice}`);
  }
  const ids = subject ? table.column(subject, ["data", "subject"]) : labelled[times[0].column - 1]?.column;
  times.sort((a, b) => a.time - b.time);
  const seen = new Map<string, number>();
  for (let row = 0; row < table.rows; row++) {
    const id = ids === undefined ? `${row + 1}` : table.text(row, ids);
    const earlier = seen.get(id);
    if (earlier !== undefined)
      table.fail(row, ids, `subject ${id} already has a path, on ${table.cells.place(earlier)}.`);
    if (id === "") table.fail(row, ids, "the subject is missing.");
    seen.set(id, row);
    yield { id, cells: times.map(({ column, time }) => ({ row, column, time })) };
  }
}

function* longSeries(table: DataTable, columns: TrajectoryColumns): Generator<Series> {
  const [ids, times, column] = (["subject", "time", "response"] as const).map((key) => {
    const name = columns[key];
    if (!name) throw new SettingError(["data"], `A long file needs subject, time and response, and ${key} is missing.`);
    return table.column(name, ["data", key]);
  });
  for (const [id, rows] of table.groupBy(ids)) {
    const cells = rows.map((row) => ({ row, column, time: table.number(row, times) }));
    const untimed = cells.find(({ time }) => Number.isNaN(time));
    if (untimed) table.fail(untimed.row, times, `subject ${id} has a row without a time.`);
    yield { id, cells: cells.sort((a, b) => a.time - b.time) };
  }
}
