import { counted, InputError, SettingError } from "../errors.ts";
import { type DataTable, parseNumber } from "./table.ts";

export interface TrajectoryColumns {
  subject?: string;
  time?: string;
  response?: string;
  start?: number;
}

/** Paths on the grid 0, step, 2 step, …, each beginning with X(0). */
export interface Trajectories {
  step: number;
  paths: Float64Array[];
  notes: string[];
}

/** Times may be rounded, as 0.333 and 0.667 are, by this share of a step. */
const TIME_TOLERANCE = 0.02;

/** One subject's cells, in order of time. */
interface Series {
  id: string;
  cells: { row: number; column: number; time: number }[];
}

/** Reads a wide file (a column for each time) or, where `time` is named, a long one. */
export function readTrajectories(table: DataTable, columns: TrajectoryColumns): Trajectories {
  const paths: Float64Array[] = [];
  const empty: string[] = [];
  let grid: { id: string; times: number[]; step: number } | undefined;
  for (const { id, cells } of columns.time || columns.response
    ? longSeries(table, columns)
    : wideSeries(table, columns)) {
    const values = cells.map(({ row, column }) => table.number(row, column));
    if (values.every(Number.isNaN)) {
      empty.push(id);
      continue;
    }
    const gap = cells[values.findIndex(Number.isNaN)];
    if (gap) table.fail(gap.row, gap.column, `subject ${id} has no value at time ${gap.time}. Paths must be complete.`);
    const times = cells.map(({ time }) => time);
    grid ??= { id, times, step: commonStep(table, id, times) };
    const { times: expected, step } = grid;
    if (
      times.length !== expected.length ||
      times.some((time, i) => Math.abs(time - expected[i]) > TIME_TOLERANCE * step)
    ) {
      table.fail(cells[0].row, undefined, `subject ${id} is not observed at the same times as subject ${grid.id}.`);
    }
    paths.push(Float64Array.from(times[0] === 0 ? values : [startOf(table, columns), ...values]));
  }
  if (!grid) throw new InputError(`${table.file} has no observations.`);
  const notes =
    empty.length > 0
      ? [`Left out ${counted(empty.length, "subject")} with no values: ${empty.slice(0, 10).join(", ")}.`]
      : [];
  return { step: grid.step, paths, notes: [...table.notes, ...notes] };
}

function startOf(table: DataTable, { start }: TrajectoryColumns): number {
  if (start !== undefined) return start;
  throw new SettingError(["data"], `${table.file} has no values for time 0. Give X(0), as in data: { start: 0 }.`);
}

function commonStep(table: DataTable, id: string, times: number[]): number {
  const skipped = times[0] === 0 ? 0 : 1;
  const steps = times.length - 1 + skipped;
  const step = times[times.length - 1] / steps;
  if (!(step > 0)) throw new InputError(`${table.file}: subject ${id} needs an observation after time 0.`);
  const gaps = times.map((time, i) => Math.abs(time - (times[i - 1] ?? (skipped - 1) * step) - step));
  if (times.some((time, i) => Math.abs(time - (i + skipped) * step) > TIME_TOLERANCE * step)) {
    const worst = gaps.reduce((best, gap, i) => (gap > gaps[best] ? i : best), 0);
    const where = `subject ${id} goes from time ${times[worst - 1] ?? 0} to ${times[worst]}`;
    throw new InputError(`${table.file}: times must be equally spaced from 0, but ${where}.`);
  }
  return step;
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
  for (const [row, cells] of table.rows.entries()) {
    const id = ids === undefined ? `${row + 1}` : cells[ids];
    const earlier = seen.get(id);
    if (earlier !== undefined)
      table.fail(row, ids, `subject ${id} already has a path, on line ${table.lines[earlier]}.`);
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
