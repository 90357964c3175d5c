import { type DataTable, isMissing, parseNumber } from "../../data/table.ts";
import { counted, InputError, SettingError } from "../../errors.ts";
import { MOST_SUBJECTS } from "../schema.ts";
import { byCodePoint, type Column, columnsAt, type Frame, type Group } from "./frame.ts";
import { MOST_ROWS_PER_SUBJECT } from "./schema.ts";

interface Subject {
  id: string;
  /** Its rows of the table that have a response, and then all its rows. */
  observed: number[];
  all: number[];
}

const frames = new WeakMap<DataTable, Map<string, DataFrame>>();

/** Scenarios that read the same columns of a file share one frame. */
export function dataFrame(table: DataTable, subject: string, response: string): Frame {
  const key = JSON.stringify([subject, response]);
  const known = frames.get(table) ?? new Map<string, DataFrame>();
  const frame =
    known.get(key) ??
    new DataFrame(table, table.column(subject, ["data", "subject"]), table.column(response, ["data", "response"]));
  frames.set(table, known.set(key, frame));
  return frame;
}

class DataFrame implements Frame {
  readonly groups: Group[];
  readonly columns = new Map<string, Column>();
  readonly responses: number[];
  readonly names: string[];
  readonly notes: string[] = [];
  private readonly subjects: Subject[];

  constructor(
    private readonly table: DataTable,
    ids: number,
    private readonly response: number,
  ) {
    if (ids === response)
      throw new SettingError(["data", "response"], "The subject and the response are the same column.");
    this.notes.push(...table.notes);
    const y = table.numbers(response);
    const all = [...table.groupBy(ids)].map(([id, rows]) => ({
      id,
      all: rows,
      observed: rows.filter((row) => !Number.isNaN(y[row])),
    }));
    this.subjects = canonicallyOrdered(
      all.filter(({ observed }) => observed.length > 0),
      table,
      y,
      ids,
    );
    this.groups = this.subjects.map(({ observed }) => ({ subjects: 1, rows: observed.length }));
    this.responses = this.subjects.flatMap(({ observed }) => observed.map((row) => y[row]));
    this.names = table.header.filter(Boolean);

    const missing = y.length - this.responses.length;
    const empty = all.filter(({ observed }) => observed.length === 0).map(({ id }) => id);
    if (missing > 0) this.notes.push(`Left out ${counted(missing, "row")} with no ${table.header[response]}.`);
    if (empty.length > 0) {
      this.notes.push(
        `Left out ${counted(empty.length, "subject")} with no response: ${empty.slice(0, 10).join(", ")}${empty.length > 10 ? ", …" : "."}`,
      );
    }
    this.checkSize(ids);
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
    return `${this.table.place(this.subjects[subject].observed[row])}, subject ${this.subjectName(subject)}`;
  }

  private read(index: number, use: "formula" | "covariate"): Column {
    const { table } = this;
    const present = this.subjects
      .flatMap(({ all }) => all.map((row) => table.text(row, index)))
      .filter((cell) => !isMissing(cell));
    // One word among numbers is a mistake, which `number` reports, and does not make a column categorical.
    const labels = present.every((cell) => Number.isNaN(parseNumber(cell)))
      ? [...new Set(present)].sort(byCodePoint)
      : undefined;
    const codes = new Map(labels?.map((label, code) => [label, code]));
    const valueAt = (row: number): number =>
      labels ? (codes.get(table.text(row, index)) ?? Number.NaN) : table.number(row, index);

    const bySubject = this.subjects.map(({ id, observed, all }) => {
      const own = observed.map(valueAt);
      const gap = own.findIndex(Number.isNaN);
      if (gap < 0) return own;
      // A covariate is often written on a subject's first row only.
      const known = new Set(all.map(valueAt).filter((value) => !Number.isNaN(value)));
      if (use === "formula" || known.size !== 1)
        table.fail(observed[gap], index, `subject ${id} has no value here, and the model needs one.`);
      return own.fill([...known][0]);
    });
    const level = bySubject.every((values) => values.every((value) => value === values[0])) ? "subject" : "row";
    const content =
      level === "row"
        ? { values: [], rowValues: bySubject.flat() }
        : { values: bySubject.map(([value]) => value), rowValues: [] };
    return { level, index: columnsAt(this, level).length, labels, ...content };
  }

  private refuseVarying(index: number, { rowValues }: Column): void {
    let first = 0;
    for (const { id, observed } of this.subjects) {
      const odd = observed.findIndex((_, j) => rowValues[first + j] !== rowValues[first]);
      if (odd >= 0) {
        const other = this.table.cells.place(observed[0]);
        this.table.fail(
          observed[odd],
          index,
          `subject ${id} has another value on ${other}. A covariate has one value for each subject; use a column that varies in the formula.`,
        );
      }
      first += observed.length;
    }
  }

  private checkSize(ids: number): void {
    const { table, subjects } = this;
    const longest = subjects.at(-1);
    if (!longest) throw new InputError(`${table.file} has no observed response.`);
    if (subjects.length === 1)
      table.fail(longest.all[0], ids, `${longest.id} is the only subject, and random effects need two or more.`);
    if (subjects.length > MOST_SUBJECTS)
      throw new InputError(`${table.file} has over ${counted(MOST_SUBJECTS, "subject")}.`);
    if (longest.observed.length > MOST_ROWS_PER_SUBJECT) {
      table.fail(longest.all[0], ids, `subject ${longest.id} has over ${counted(MOST_ROWS_PER_SUBJECT, "row")}.`);
    }
  }
}

/** Orders rows and subjects by their content, so that neither the file's order nor its identifiers change a result. */
function canonicallyOrdered(subjects: Subject[], table: DataTable, y: Float64Array, ids: number): Subject[] {
  const others = [...table.header.keys()].filter((column) => column !== ids && table.header[column] !== "");
  others.sort((a, b) => byCodePoint(table.header[a].toLowerCase(), table.header[b].toLowerCase()));
  const byCells = (a: number, b: number): number => {
    for (const column of others) {
      const [first, second] = [table.text(a, column), table.text(b, column)];
      const gap = parseNumber(first) - parseNumber(second);
      const order = Number.isNaN(gap) ? byCodePoint(first, second) : gap;
      if (order !== 0) return order;
    }
    return 0;
  };
  const byRows = (a: Subject, b: Subject, compare: (a: number, b: number) => number): number =>
    a.observed.reduce((order, row, j) => order || compare(row, b.observed[j]), 0);
  const byResponse = (a: number, b: number): number => y[a] - y[b];

  for (const { observed } of subjects) observed.sort((a, b) => byResponse(a, b) || byCells(a, b));
  return subjects.sort(
    (a, b) =>
      a.observed.length - b.observed.length ||
      byRows(a, b, byResponse) ||
      byRows(a, b, byCells) ||
      byCodePoint(a.id, b.id),
  );
}
