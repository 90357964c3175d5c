import { counted, InputError } from "../errors.ts";
import type { Cells } from "./table.ts";

export const MOST_CELLS = 100_000_000;

const [MINUS, POINT, ZERO] = ["-", ".", "0"].map((character) => character.charCodeAt(0));

export const tooManyCells = (file: string): InputError =>
  new InputError(`${file} is too large: the limit is ${counted(MOST_CELLS, "cell")}.`);

function grown(array: Uint32Array, needed: number): Uint32Array {
  if (needed <= array.length) return array;
  const larger = new Uint32Array(2 * needed);
  larger.set(array);
  return larger;
}

/** Cells as places in the file's text, which takes a fifth of the memory of a string for each. */
export class TextCells implements Cells {
  rows = 0;
  /** For each cell, where it starts and ends. For each row, its line and the end of its cells. */
  private bounds: Uint32Array = new Uint32Array(1024);
  private lines: Uint32Array = new Uint32Array(1024);
  private ends: Uint32Array = new Uint32Array(1024);
  /** Cells with a quote in them, which the file spells differently. */
  private readonly unescaped = new Map<number, string>();

  constructor(
    private readonly source: string,
    private readonly file: string,
  ) {}

  /** `start` is where the row begins in the text. */
  add(cells: string[], start: number, line: number): void {
    const first = this.ends[this.rows];
    if (first + cells.length > MOST_CELLS) throw tooManyCells(this.file);
    this.bounds = grown(this.bounds, 2 * (first + cells.length));
    this.lines = grown(this.lines, this.rows + 1);
    this.ends = grown(this.ends, this.rows + 2);
    let position = start;
    for (let i = 0; i < cells.length; i++) {
      if (cells[i].includes('"')) this.unescaped.set(first + i, cells[i]);
      else {
        position = this.source.indexOf(cells[i], position);
        this.bounds[2 * (first + i)] = position;
        position += cells[i].length;
        this.bounds[2 * (first + i) + 1] = position;
      }
    }
    this.lines[this.rows] = line;
    this.ends[++this.rows] = first + cells.length;
  }

  width(row: number): number {
    return this.ends[row + 1] - this.ends[row];
  }

  text(row: number, column: number): string {
    const cell = this.ends[row] + column;
    return this.source.slice(this.bounds[2 * cell], this.bounds[2 * cell + 1]) || (this.unescaped.get(cell) ?? "");
  }

  /** A short decimal, read in place. Its digits and its power of ten are exact, so their quotient is rightly rounded. */
  plainNumber(row: number, column: number): number | undefined {
    const cell = this.ends[row] + column;
    const start = this.bounds[2 * cell];
    const end = this.bounds[2 * cell + 1];
    const sign = this.source.charCodeAt(start) === MINUS ? -1 : 1;
    let digits = 0;
    let power = 0;
    let count = 0;
    for (let at = sign < 0 ? start + 1 : start; at < end; at++) {
      const code = this.source.charCodeAt(at);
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

  row(row: number): string[] {
    return Array.from({ length: this.width(row) }, (_, column) => this.text(row, column));
  }

  line(row: number): number {
    return this.lines[row];
  }

  place(row: number): string {
    return `line ${this.lines[row]}`;
  }
}
