import { type DataTable, isMissing, parseNumber } from "../../../data/table.ts";
import { SettingError } from "../../../errors.ts";
import { type Column, columnsAt, type Frame, type Group, type Outline } from "../../../models/nlme/frame.ts";
import { type Dosing, dosingOf, type Entry, fieldsOf } from "../../../models/nlme/odes/timeline.ts";
import { hasLimits } from "../../../models/nlme/responses.ts";
import type { DataSettings } from "../schema.ts";
import { labelsAmong } from "./column-labels.ts";
import { type Subject, subjectsIn } from "./data-subjects.ts";
import { RecordColumns } from "./record-columns.ts";
import { timesIn } from "./record-times.ts";

type FileView = ReturnType<NonNullable<Frame["file"]>>;

const frames = new WeakMap<DataTable, Map<string, DataFrame>>();

/** Scenarios that read a file in the same way share one frame. */
export function dataFrame(table: DataTable, settings: DataSettings, outline: Outline): Frame {
  const { states, rules, responses } = outline;
  const key = JSON.stringify([
    { ...settings, resample: settings.resample === "simulate" },
    states,
    rules,
    responses.map(({ name, dvid, lloq, uloq }) => [name, dvid, lloq, uloq]),
  ]);
  const known = frames.get(table) ?? new Map<string, DataFrame>();
  const frame = known.get(key) ?? new DataFrame(table, settings, outline);
  frames.set(table, known.set(key, frame));
  return frame;
}

/** The column that a key of `data` names or, if it is absent, one of the usual names. A design needs no responses. */
function columnFor(
  table: DataTable,
  settings: DataSettings,
  key: "subject" | "response",
  usual: string[],
): number | undefined {
  const name = settings[key] ?? usual.find((each) => table.findColumn(each) !== undefined);
  if (key === "response" && settings.resample === "simulate") return name === undefined ? name : table.findColumn(name);
  if (name !== undefined) return table.column(name, ["data", key]);
  const design = key === "response" ? " To simulate responses on a file that has none, say resample: simulate." : "";
  throw new SettingError(
    ["data"],
    `Name the columns of ${table.file}, as in data: { subject: id, response: y }.${design}`,
  );
}

class DataFrame implements Frame {
  readonly groups: Group[];
  readonly columns = new Map<string, Column>();
  readonly rests = new Map<Column, Column>();
  readonly fields: Frame["fields"];
  readonly names: string[];
  readonly timeName?: string;
  readonly entries?: Entry[];
  readonly dosing?: Dosing;
  readonly isCensored: boolean;
  private readonly subjects: Subject[];
  /** Where each subject's rows start. A large file is read several times sooner in its own order. */
  private readonly starts: Uint32Array;
  private readonly fileOrder: Uint32Array;
  private readonly records: RecordColumns;
  private readonly factors: number[];
  private readonly remarks: string[];
  private readonly ids: number;
  private view?: FileView;

  constructor(
    private readonly table: DataTable,
    settings: DataSettings,
    readonly outline: Outline,
  ) {
    const ids = columnFor(table, settings, "subject", ["id", "cid", "@id"]) as number;
    const response = columnFor(table, settings, "response", ["dv", "y"]);
    if (ids === response)
      throw new SettingError(["data", "response"], "The subject and the response are the same column.");
    const records = new RecordColumns(table, settings, outline, response);
    this.records = records;
    this.ids = ids;
    this.factors = (settings.categorical ?? []).map((name, i) => table.column(name, ["data", "categorical", i]));
    const { subjects, y, censoring: sides, widths, notes } = subjectsIn(records, ids);
    this.subjects = subjects;
    this.starts = new Uint32Array(subjects.length + 1);
    for (const [i, { rows }] of subjects.entries()) this.starts[i + 1] = this.starts[i] + rows.length;
    const firsts = Uint32Array.from(subjects, ({ rows }) => rows[0]);
    this.fileOrder = firsts.map((_, i) => i).sort((a, b) => firsts[a] - firsts[b]);
    this.groups = subjects.map(({ rows }) => ({ subjects: 1, rows: rows.length }));
    this.names = table.header.filter(Boolean);
    this.remarks = notes;
    this.timeName = records.hasOdes || settings.time ? table.header[records.at.time as number] : undefined;

    const timelines = outline.states.length > 0 ? subjects.map(({ timeline }) => timeline as Entry[]) : undefined;
    this.entries = timelines?.flat();
    this.dosing = timelines && dosingOf(timelines, true);
    const { kind = outline.responses.length > 1 ? this.byRow((row) => records.kind(row)) : undefined, ...timed } =
      timelines ? fieldsOf(timelines) : {};
    const ofObservations = (value: (row: number) => number): Float64Array =>
      this.byRow((row, i) => (kind?.[i] === 0 ? 0 : value(row)));
    const censoring = sides.some(Boolean) ? ofObservations((row) => sides[row]) : undefined;
    this.isCensored = hasLimits(outline.responses) || Boolean(censoring?.some(Boolean));
    const intervalWidth = widths.size > 0 ? ofObservations((row) => widths.get(row) ?? 0) : undefined;
    this.fields = { ...timed, kind, y: ofObservations((row) => y[row]), censoring, intervalWidth };
  }

  /** Some depend on the columns that the models have asked for. */
  get notes(): string[] {
    return [...this.table.notes, ...this.remarks, ...this.routes(), ...this.pooledResponses()];
  }

  column(name: string, use: "formula" | "covariate"): Column | undefined {
    const index = this.table.findColumn(name);
    if (index === undefined) return undefined;
    if (index === this.records.response)
      throw new SettingError(["data", "response"], `The model uses ${name}, which is its own response.`);
    const column = this.columns.get(name) ?? this.read(index, use);
    this.columns.set(name, column);
    if (use === "covariate" && column.level === "row") this.refuseVarying(index, column);
    return column;
  }

  subjectName(subject: number): string {
    return this.subjects[subject].id;
  }

  file(): FileView {
    if (this.view) return this.view;
    const { table, records } = this;
    const rows = this.byRow((row) => row);
    const meant = [this.ids, records.response, ...Object.values(records.at)];
    const cellsIn = (index: number): (number | string)[] => {
      const texts = Array.from(rows, (row) => table.text(row, index));
      const isFactor = this.factors.includes(index) || table.isFactor(index);
      const isNumeric = !isFactor && texts.every((text) => isMissing(text) || Math.abs(parseNumber(text)) < 1e18);
      return isNumeric
        ? Array.from(rows, (row) => table.number(row, index))
        : texts.map((text) => (isMissing(text) ? "" : text));
    };
    const isPlain = (name: string, index: number): boolean =>
      name !== "" && (!meant.includes(index) || (index === records.at.time && !records.hasOdes));
    const columns = table.header.flatMap((name, index) =>
      isPlain(name, index) ? [[name, cellsIn(index)] as const] : [],
    );
    this.view = { rows, columns: new Map(columns) };
    return this.view;
  }

  place(subject: number, row: number): string {
    return `${this.table.place(this.subjects[subject].rows[row])}, subject ${this.subjectName(subject)}`;
  }

  /** A value for each row of each subject in turn, from the table's row behind it. */
  private byRow(value: (row: number, place: number) => number): Float64Array {
    const { subjects, starts } = this;
    const values = new Float64Array(starts[subjects.length]);
    for (const subject of this.fileOrder) {
      const { rows } = subjects[subject];
      for (let j = 0; j < rows.length; j++) values[starts[subject] + j] = value(rows[j], starts[subject] + j);
    }
    return values;
  }

  private routes(): string[] {
    const { records, table, outline } = this;
    if (records.assumedRoutes.size === 0) return [];
    const list = [...records.assumedRoutes]
      .sort((a, b) => a - b)
      .map((cmt) => `${cmt} enter ${outline.states[cmt - 1]}`);
    return [`Doses with ${table.header[records.at.adm as number]} ${list.join(", and ")}. data.routes changes that.`];
  }

  /** Without ODEs a formula may tell two responses apart itself. */
  private pooledResponses(): string[] {
    const { records, table } = this;
    const { dvid } = records.at;
    if (dvid === undefined || records.hasOdes || this.outline.responses.length > 1) return [];
    if ([...this.columns.keys()].some((name) => table.findColumn(name) === dvid)) return [];
    const codes = new Set(this.subjects.flatMap(({ rows }) => rows.map((row) => table.text(row, dvid))));
    const [first, second] = [...codes].filter((code) => !isMissing(code)).sort();
    const remedy = "To fit one of them, use data.filter.";
    return second === undefined
      ? []
      : [`Rows with ${table.header[dvid]} ${first} and ${second} are fitted as one response. ${remedy}`];
  }

  private *cellsOf(index: number): Generator<string> {
    for (const { all } of this.subjects) for (const row of all) yield this.table.text(row, index);
  }

  private read(index: number, use: "formula" | "covariate"): Column {
    const { table, records } = this;
    const isNamedFactor = this.factors.includes(index);
    const isTime = index === records.at.time && use === "formula" && !isNamedFactor;
    const times = isTime
      ? timesIn(
          records,
          this.subjects.map(({ all }) => all),
        )
      : undefined;
    this.remarks.push(...(times?.notes ?? []).filter((note) => !this.remarks.includes(note)));
    const labels = times ? undefined : labelsAmong(this.cellsOf(index), isNamedFactor || table.isFactor(index));
    const codes = new Map(labels?.map((label, code) => [label, code]));
    const valueAt = (row: number): number =>
      times?.hours[row] ?? (labels ? (codes.get(table.text(row, index)) ?? Number.NaN) : table.number(row, index));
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
