/** Tells from a file's other numbers whether 1.234 and 1,234 are near one or over a thousand. */

import type { Cells } from "./cells.ts";

export const AMBIGUOUS = /^[+−-]?[1-9]\d{0,2}[.,]\d{3}$/;
/** Numbers in groups of three digits, such as 1,234.5, 1.234.567 and 1 234. */
export const GROUPED = /^[+-]?[1-9]\d{0,2}([.,'’ \u00a0\u2009\u202f])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?$/;
const DECIMAL = /^[+−-]?(?=.?\d)\d*([.,])\d*([eE][+-]?\d+)?$/;

type Mark = "." | ",";

/** The marks that some numbers can have used in one way only. */
interface Evidence {
  decimal: Set<string>;
  grouping: Set<string>;
}

const otherThan = (mark: string): Mark => (mark === "." ? "," : ".");

export class DecimalMarks {
  private readonly columns: Evidence[];
  /** The decimal marks that the file as a whole shows. */
  private readonly shown: Set<string>;

  constructor(
    cells: Cells,
    header: string[],
    private readonly delimiter?: string,
  ) {
    this.columns = header.map(() => ({ decimal: new Set(), grouping: new Set() }));
    for (let row = 0; row < cells.rows; row++) {
      for (const [column, { decimal, grouping }] of this.columns.entries()) {
        const cell = cells.text(row, column);
        if (AMBIGUOUS.test(cell)) continue;
        const [mark, separator] = [DECIMAL.exec(cell)?.[1], GROUPED.exec(cell)?.[1]];
        if (mark) decimal.add(mark);
        else if (separator === "." || separator === ",") grouping.add(separator);
      }
    }
    this.shown = new Set(
      this.columns.flatMap(({ decimal, grouping }) => [...decimal, ...[...grouping].map(otherThan)]),
    );
  }

  /** Undefined where the file does not tell. */
  roleOf(mark: string, column: number): "decimal" | "grouping" | undefined {
    const { decimal, grouping } = this.columns[column];
    if (decimal.has(mark) !== grouping.has(mark)) return decimal.has(mark) ? "decimal" : "grouping";
    // Among fractions that have the other mark, it may as well be a slip of the hand.
    if (decimal.size > 0) return undefined;
    const isPointAmongCommas = mark === "." && this.delimiter === ",";
    if (this.shown.has(mark)) return this.shown.size === 1 || isPointAmongCommas ? "decimal" : undefined;
    if (this.shown.size === 1) return "grouping";
    // Spreadsheets separate cells by semicolons where the comma is the decimal mark.
    return mark === (this.delimiter === ";" ? "," : ".") ? "decimal" : undefined;
  }
}
