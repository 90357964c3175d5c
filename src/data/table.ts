import { InputError, SettingError, type SettingPath, suggestion } from "../errors.ts";

const MISSING = new Set(["", "NA", "N/A", "#N/A", "NAN", ".", "NULL"]);
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$/;
/** Reads as 1234 in some countries and as 1.234 in others. */
const AMBIGUOUS = /^[+-]?[1-9]\d{0,2}[.,]\d{3}$/;

export const isMissing = (cell: string): boolean => cell.length <= 4 && MISSING.has(cell.toUpperCase());

/** NaN unless the whole text is a number, with a decimal point or a decimal comma. */
export function parseNumber(text: string): number {
  if (NUMBER.test(text)) return Number(text);
  const respelt = text.replace(",", ".").replace("−", "-");
  return NUMBER.test(respelt) ? Number(respelt) : Number.NaN;
}

/** Column names match whatever their case, and whichever of space, dot and underscore joins their words. */
const loosely = (name: string): string =>
  name
    .normalize()
    .toLowerCase()
    .replace(/[\s._]+/g, "_");

/** A data file as trimmed text cells, which names the line and column of any mistake. */
export class DataTable {
  private decimalMark?: "." | "," | "unknown";

  constructor(
    readonly file: string,
    readonly header: string[],
    readonly rows: string[][],
    /** The line of the file on which each row starts. */
    readonly lines: number[],
    private readonly delimiter: string,
    /** What the user should know of how it was read. */
    readonly notes: string[],
  ) {}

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
    const cell = this.rows[row][column];
    if (isMissing(cell)) return Number.NaN;
    const value = parseNumber(cell);
    if (!(Math.abs(value) < 1e18)) {
      this.fail(
        row,
        column,
        Number.isNaN(value) ? `"${cell}" is not a number.` : `${cell} is too large: the limit is 1e18.`,
      );
    }
    if (AMBIGUOUS.test(cell) && !this.isDecimalMark(cell.at(-4) as string)) {
      this.fail(
        row,
        column,
        `"${cell}" may have a thousands separator. Save the file without them, and with decimal points.`,
      );
    }
    return value;
  }

  /** Groups the rows by a column of identifiers, in order of first appearance. */
  groupBy(column: number): Map<string, number[]> {
    const groups = new Map<string, number[]>();
    for (const [row, cells] of this.rows.entries()) {
      // A spreadsheet may write one subject as both 1 and 1.0.
      const id = cells[column].replace(/^(\d+)\.0+$/, "$1");
      if (isMissing(id)) this.fail(row, column, "the subject is missing.");
      if (!groups.get(id)?.push(row)) groups.set(id, [row]);
    }
    return groups;
  }

  place(row: number, column?: number): string {
    return `${this.file}, line ${this.lines[row]}${column === undefined ? "" : `, column "${this.header[column]}"`}`;
  }

  fail(row: number, column: number | undefined, problem: string): never {
    throw new InputError(`${this.place(row, column)}: ${problem}`);
  }

  /** Decided by the file's numbers that can be read in one way only. */
  private isDecimalMark(mark: string): boolean {
    if (mark === "." && this.delimiter === ",") return true;
    const uses = (symbol: string): boolean =>
      this.rows.some((row) =>
        row.some((cell) => cell.includes(symbol) && !AMBIGUOUS.test(cell) && !Number.isNaN(parseNumber(cell))),
      );
    this.decimalMark ??= uses(",") ? "," : uses(".") ? "." : "unknown";
    return this.decimalMark === "unknown" ? mark === "." || this.delimiter === ";" : mark === this.decimalMark;
  }
}
