import { InputError, SettingError, type SettingPath, suggestion } from "../errors.ts";
import type { Cells } from "./cells.ts";
import { AMBIGUOUS, DecimalMarks, GROUPED } from "./decimal-marks.ts";
import { summariesAmong, summaryNote } from "./summary-rows.ts";

const MISSING = new Set(["", "NA", "N/A", "#N/A", "NAN", ".", "NULL"]);
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$/;

export const isMissing = (cell: string): boolean => cell.length <= 4 && MISSING.has(cell.toUpperCase());

/** NaN unless the whole text is a number, with a decimal point or comma. A lone mark is taken to be the decimal one. */
export function parseNumber(text: string): number {
  if (NUMBER.test(text)) return Number(text);
  if (!/^[\d.,+−-]/.test(text)) return Number.NaN;
  const signed = text.replace("−", "-");
  const separator = AMBIGUOUS.test(signed) ? undefined : GROUPED.exec(signed)?.[1];
  const respelt = (separator ? signed.replaceAll(separator, "") : signed).replace(",", ".");
  return NUMBER.test(respelt) ? Number(respelt) : Number.NaN;
}

/** Column names match whatever their case, and whichever of space, dot and underscore joins their words. */
const loosely = (name: string): string =>
  name
    .normalize()
    .toLowerCase()
    .replace(/[\s._]+/g, "_");

interface Heading {
  file: string;
  /** Of the file's bytes. */
  digest: string;
  header: string[];
  delimiter: string;
  /** Whether it is known that no number has a decimal comma. */
  hasOnlyPoints: boolean;
  /** What the user should know of how it was read. */
  notes: string[];
}

/** A data file, which names the line and column of any mistake. */
export class DataTable {
  readonly file: string;
  readonly digest: string;
  readonly header: string[];
  readonly notes: string[];
  readonly rows: number;
  private marks?: DecimalMarks;

  constructor(
    private readonly heading: Heading,
    readonly cells: Cells,
  ) {
    ({ file: this.file, digest: this.digest, header: this.header, notes: this.notes } = heading);
    this.rows = cells.rows;
  }

  text(row: number, column: number): string {
    return this.cells.text(row, column);
  }

  /** Whether the file says that the column holds labels, even where they look like numbers. */
  isFactor(column: number): boolean {
    return this.cells.isFactor?.(column) ?? false;
  }

  findColumn(name: string): number | undefined {
    const indices = [...this.header.keys()];
    const exact = indices.filter((i) => this.header[i] === name);
    const found = exact.length > 0 ? exact : indices.filter((i) => loosely(this.header[i]) === loosely(name));
    if (found.length > 1)
      throw new InputError(`${this.file}: columns ${found[0] + 1} and ${found[1] + 1} are both named "${name}".`);
    return found[0];
  }

  /** The column that a setting names. */
  column(name: string, setting: SettingPath, offset?: "key"): number {
    const index = this.findColumn(name);
    if (index !== undefined) return index;
    throw new SettingError(setting, `${this.file} has no column "${name}".${suggestion(name, this.header)}`, offset);
  }

  /** NaN for a missing value. */
  number(row: number, column: number): number {
    const plain = this.cells.plainNumber?.(row, column);
    return plain !== undefined && !(Math.abs(plain) >= 1e18) ? plain : this.spelledNumber(row, column);
  }

  private spelledNumber(row: number, column: number): number {
    const cell = this.text(row, column);
    const value = parseNumber(cell);
    if (Number.isNaN(value) && isMissing(cell)) return value;
    if (!(Math.abs(value) < 1e18)) {
      this.fail(
        row,
        column,
        Number.isNaN(value) ? `"${cell}" is not a number.` : `${cell} is too large: the limit is 1e18.`,
      );
    }
    if (this.heading.hasOnlyPoints || !AMBIGUOUS.test(cell)) return value;
    this.marks ??= new DecimalMarks(this.cells, this.header, this.heading.delimiter);
    const role = this.marks.roleOf(cell.at(-4) as string, column);
    if (role) return role === "decimal" ? value : Math.round(1000 * value);
    const advice = "Save the file without them, and with decimal points and commas between its cells.";
    return this.fail(row, column, `"${cell}" may have a thousands separator. ${advice}`);
  }

  note(note: string): void {
    if (!this.notes.includes(note)) this.notes.push(note);
  }

  /** Groups the rows by a column of identifiers, in order of first appearance. It leaves out rows such as Mean. */
  groupBy(column: number): Map<string, number[]> {
    const groups = new Map<string, number[]>();
    for (let start = 0, end = 1; start < this.rows; start = end++) {
      const cell = this.text(start, column);
      while (end < this.rows && this.text(end, column) === cell) end++;
      // A spreadsheet may write one subject as both 1 and 1.0.
      const id = cell.replace(/^(\d+)\.0+$/, "$1");
      if (isMissing(id)) this.fail(start, column, "the subject is missing.");
      // A list that is made at its full size has no room to spare, which halves the memory of a large file's.
      const rows = new Array<number>(end - start);
      for (let row = start; row < end; row++) rows[row - start] = row;
      const group = groups.get(id);
      if (group) for (const row of rows) group.push(row);
      else groups.set(id, rows);
    }
    const summaries = summariesAmong([...groups.keys()]);
    for (const id of summaries) groups.delete(id);
    if (summaries.size > 0) this.note(summaryNote(summaries, this.file));
    return groups;
  }

  place(row: number, column?: number): string {
    return `${this.file}, ${this.cells.place(row)}${column === undefined ? "" : `, column ${this.header[column] ? `"${this.header[column]}"` : column + 1}`}`;
  }

  fail(row: number, column: number | undefined, problem: string): never {
    throw new InputError(`${this.place(row, column)}: ${problem}`);
  }
}
