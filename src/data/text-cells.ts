import { counted, InputError } from "../errors.ts";
import type { Cells } from "./cells.ts";

export const MOST_CELLS = 100_000_000;
/** Stands for the delimiter inside a cell. */
export const ESCAPED_DELIMITER = "\x1f";

const NEWLINE = 10;
const SPACE = 32;
const MINUS = 45;
const POINT = 46;
const ZERO = 48;

export const tooManyCells = (file: string): InputError =>
  new InputError(`${file} is too large: the limit is ${counted(MOST_CELLS, "cell")}.`);

/** Rows as places in a text with no quotes. A cell is found when it is asked for, so a file takes little more than its size. */
export class TextCells implements Cells {
  rows = 0;
  private readonly starts: Uint32Array;
  /** The rows that are not on the line after the row before. */
  private readonly jumps: { row: number; line: number }[] = [];
  private readonly code: number;
  /** Where the first `found` cells of the row `current` start, and the next would. */
  private readonly bounds: Uint32Array;
  private current = -1;
  private found = 0;
  private readonly hasEscapes: boolean;

  constructor(
    private readonly source: string,
    private readonly delimiter: string,
    width: number,
    /** What the file calls a line. */
    private readonly unit: string,
  ) {
    let lines = 1;
    for (let at = source.indexOf("\n"); at >= 0; at = source.indexOf("\n", at + 1)) lines++;
    this.starts = new Uint32Array(lines);
    this.code = delimiter.charCodeAt(0);
    this.bounds = new Uint32Array(width + 1);
    this.hasEscapes = source.includes(ESCAPED_DELIMITER);
  }

  /** Visits each line that has a filled cell, with its number of cells and the number up to the last filled one. */
  eachLine(visit: (start: number, line: number, width: number, filled: number) => void): void {
    const { source, code: delimiter } = this;
    for (let start = 0, line = 1; start < source.length; line++) {
      const next = source.indexOf("\n", start) + 1 || source.length + 1;
      let width = 1;
      let filled = 0;
      for (let at = start; at < next - 1; at++) {
        const code = source.charCodeAt(at);
        if (code === delimiter) width++;
        else if (code > SPACE) filled = width;
      }
      if (filled > 0) visit(start, line, width, filled);
      start = next;
    }
  }

  add(start: number, line: number): void {
    const last = this.jumps[this.jumps.length - 1];
    if (!last || last.line + this.rows - last.row !== line) this.jumps.push({ row: this.rows, line });
    this.starts[this.rows++] = start;
  }

  clear(): void {
    [this.rows, this.jumps.length, this.current] = [0, 0, -1];
  }

  text(row: number, column: number): string {
    this.find(row, column);
    const cell = this.source.slice(this.bounds[column], this.bounds[column + 1] - 1).trim();
    return this.hasEscapes ? cell.replaceAll(ESCAPED_DELIMITER, this.delimiter) : cell;
  }

  /** A short decimal, read in place. Its digits and its power of ten are exact, so their quotient is rightly rounded. */
  plainNumber(row: number, column: number): number | undefined {
    this.find(row, column);
    const start = this.bounds[column];
    const { source } = this;
    let end = this.bounds[column + 1] - 1;
    if (start === end) return undefined;
    if (source.charCodeAt(end - 1) <= SPACE) end--;
    const sign = source.charCodeAt(start) === MINUS ? -1 : 1;
    let digits = 0;
    let power = 0;
    let count = 0;
    for (let at = sign < 0 ? start + 1 : start; at < end; at++) {
      const code = source.charCodeAt(at);
      if (code === POINT && power === 0) power = 1;
      else if (code < ZERO || code > ZERO + 9 || ++count > 15) return undefined;
      else {
        digits = 10 * digits + code - ZERO;
        power *= 10;
      }
    }
    // Three decimals might be a group of thousands.
    return count === 0 || (power === 1000 && count < 7) ? undefined : (sign * digits) / (power || 1);
  }

  place(row: number): string {
    const jump = this.jumps.findLast((each) => each.row <= row) as { row: number; line: number };
    return `${this.unit} ${jump.line + row - jump.row}`;
  }

  private find(row: number, column: number): void {
    const { source, bounds, code: delimiter } = this;
    if (row !== this.current) {
      this.current = row;
      this.found = 0;
      bounds[0] = this.starts[row];
    }
    const { length } = source;
    let { found } = this;
    for (let at = bounds[found]; found <= column; at++) {
      const code = at < length ? source.charCodeAt(at) : NEWLINE;
      if (code === delimiter || code === NEWLINE) bounds[++found] = at + 1;
    }
    this.found = found;
  }
}
