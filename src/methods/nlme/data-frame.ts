import { type DataTable, isMissing, parseNumber } from "../../data/table.ts";
import { SettingError } from "../../errors.ts";
import { type Subject, subjectsIn } from "./data-subjects.ts";
import { byCodePoint, type Column, columnsAt, type Frame, type Group, type Outline } from "./frame.ts";
import { RecordColumns } from "./record-columns.ts";
import { hasLimits } from "./responses.ts";
import type { DataSettings } from "./schema.ts";
import { type Dosing, dosingOf, type Entry, fieldsOf } from "./timeline.ts";

const frames = new WeakMap<DataTable, Map<string, DataFrame>>();

/** Scenarios that read a file in the same way share one frame. */
export function dataFrame(table: DataTable, settings: DataSettings, outline: Outline): Frame {
  const { states, rules, responses } = outline;
  const key = JSON.stringify([
    { ...settings, resample: 0 },
    states,
    rules,
    responses.map(({ name, dvid, lloq, uloq }) => [name, dvid, lloq, uloq]),
  ]);
  const known = frames.get(table) ?? new Map<string, DataFrame>();
  const frame = known.get(key) ?? new DataFrame(table, settings, outline);
  frames.set(table, known.set(key, frame));
  return frame;
}

/** The column that a key of `data` names or, if it is absent, one of the usual names. */
function columnFor(table: DataTable, settings: DataSettings, key: "subject" | "response", usual: string[]): number {
  const name = settings[key] ?? usual.find((each) => table.findColumn(each) !== undefined);
  if (name !== undefined) return table.column(name, ["data", key]);
  throw new SettingError(["data"], `Name the columns of ${table.file}, as in data: { subject: id, response: y }.`);
}

class DataFrame implements Frame {
  readonly groups: Group[];
  readonly columns = new Map<string, Column>();
  readonly fields: Frame["fields"];
  readonly names: string[];
  readonly notes: string[];
  readonly timeName?: string;
  readonly entries?: Entry[];
  readonly dosing?: Dosing;
  readonly isCensored: boolean;
  private readonly subjects: Subject[];
  private readonly response: number;

  constructor(
    private readonly table: DataTable,
    settings: DataSettings,
    readonly outline: Outline,
  ) {
    const ids = columnFor(table, settings, "subject", ["id"]);
    this.response = columnFor(table, settings, "response", ["dv", "y"]);
    if (ids === this.response)
      throw new SettingError(["data", "response"], "The subject and the response are the same column.");
    const records = new RecordColumns(table, settings, outline, this.response);
    const { subjects, y, notes } = subjectsIn(table, ids, records, outline);
    this.subjects = subjects;
    this.groups = subjects.map(({ rows }) => ({ subjects: 1, rows: rows.length }));
    this.names = table.header.filter(Boolean);
    this.notes = [...table.notes, ...notes];
    this.timeName = table.header[records.at.time as number];

    const timelines = outline.states.length > 0 ? subjects.map(({ timeline }) => timeline as Entry[]) : undefined;
    this.entries = timelines?.flat();
    this.dosing = timelines && dosingOf(timelines, true);
    const rows = this.byRow((row) => row);
    const { kind = outline.responses.length > 1 ? rows.map((row) => records.kind(row)) : undefined, ...timed } =
      timelines ? fieldsOf(timelines) : {};
    const ofObservations = (value: (row: number) => number): Float64Array =>
      rows.map((row, i) => (kind?.[i] === 0 ? 0 : value(row)));
    const censoring = records.at.cens === undefined ? undefined : ofObservations((row) => records.censoring(row));
    this.isCensored = hasLimits(outline.responses) || Boolean(censoring?.some(Boolean));
    this.fields = { ...timed, kind, y: ofObservations((row) => y[row]), censoring };
  }

  column(name: string, use: "formula" | "covariate"): Column | undefined {
    const index = this.table.findColumn(name);
    if (index === undefined) return undefined;
    if (index === this.response)
      throw new SettingError(["data", "response"], `The model uses ${name}, which is its own response.`);
    const column = this.columns.get(name) ?? this.read(index, use);
    this.columns.set(name, column);
    if (use === "covariate" && column.level === "row") this.refuseVarying(index, column);
    return column;
  }

  subjectName(subject: number): string {
    return this.subjects[subject].id;
  }

  place(subject: number, row: number): string {
    return `${this.table.place(this.subjects[subject].rows[row])}, subject ${this.subjectName(subject)}`;
  }

  /** A value for each row of each subject in turn, from the table's row behind it. */
  private byRow(value: (row: number) => number): Float64Array {
    const values = new Float64Array(this.groups.reduce((sum, { rows }) => sum + rows, 0));
    let next = 0;
    for (const { rows } of this.subjects) for (const row of rows) values[next++] = value(row);
    return values;
  }

  /** One word among numbers is a mistake, which `number` reports, and does not make a column categorical. */
  private labelsOf(index: number): string[] | undefined {
    const labels = new Set<string>();
    for (const { all } of this.subjects) {
      for (const row of all) {
        const cell = this.table.text(row, index);
        if (labels.has(cell) || isMissing(cell)) continue;
        if (!Number.isNaN(parseNumber(cell))) return undefined;
        labels.add(cell);
      }
    }
    return [...labels].sort(byCodePoint);
  }

  private read(index: number, use: "formula" | "covariate"): Column {
    const { table } = this;
    const labels = this.labelsOf(index);
    const codes = new Map(labels?.map((label, code) => [label, code]));
    const valueAt = (row: number): number =>
      labels ? (codes.get(table.text(row, index)) ?? Number.NaN) : table.number(row, index);
    const rowValues = this.byRow(valueAt);
    let [first, varies] = [0, false];
    const values = this.subjects.map(({ id, rows, all, timeline }) => {
      const own = rowValues.subarray(first, first + rows.length);
      first += rows.length;
      // A reset starts an occasion, whose own values come before those of any other.
      const starts = timeline?.flatMap(({ resets }, j) => (resets ? [j] : []));
      const occasions = starts ? [...starts.map((start, i) => own.subarray(start, starts[i + 1])), own] : [];
      for (const values of occasions) carryOver(values, this.outline.rules.interpolation === "nocb");
      if (own.includes(Number.NaN)) {
        const gap = own.findIndex(Number.isNaN);
        // A covariate is often written on a subject's first row only.
        const known = new Set(all.map(valueAt).filter((value) => !Number.isNaN(value)));
        if (use === "formula" || known.size !== 1)
          table.fail(rows[gap], index, `subject ${id} has no value here, and the model needs one.`);
        own.fill([...known][0]);
      }
      for (let j = 1; j < own.length && !varies; j++) varies = own[j] !== own[0];
      return own[0];
    });
    const level = varies ? "row" : "subject";
    return {
      level,
      index: columnsAt(this, level).length,
      labels,
      ...(varies ? { values: [], rowValues } : { values, rowValues: [] }),
    };
  }

  private refuseVarying(index: number, { rowValues }: Column): void {
    let first = 0;
    for (const { id, rows } of this.subjects) {
      const odd = rows.findIndex((_, j) => rowValues[first + j] !== rowValues[first]);
      if (odd >= 0) {
        const advice = "A covariate has one value for each subject; use a column that varies in the formula.";
        const [here, there] = [odd, 0].map((j) => JSON.stringify(this.table.text(rows[j], index)));
        this.table.fail(
          rows[odd],
          index,
          `subject ${id} has ${here} here and ${there} on ${this.table.cells.place(rows[0])}. ${advice}`,
        );
      }
      first += rows.length;
    }
  }
}

/** Fills gaps from the value before, or with `backward` from the one after, and any that are left from the other side. */
function carryOver(values: Float64Array, backward: boolean): void {
  for (const step of backward ? [-1, 1] : [1, -1]) {
    for (let j = step > 0 ? 1 : values.length - 2; j >= 0 && j < values.length; j += step)
      if (Number.isNaN(values[j])) values[j] = values[j - step];
  }
}
