/** What a file says of each response: a number, or that it lies beyond a limit, as in `<0.5` and `BLQ`. */

import { type DataTable, parseNumber } from "../../../data/table.ts";

const BEYOND = /^(?:([<≤])|[>≥])=?\s*(.*)$/;
const BELOW = /^(BLQ|BQL|BLOQ|BLLOQ|LLOQ|LOQ|LLQ)$/i;
const ABOVE = /^(ALQ|AQL|ALOQ|ULOQ|ULQ)$/i;

export interface Reading {
  /** NaN where it is missing, or is a limit that the cell does not give. */
  y: number;
  /** 1 below the limit y, and −1 above it. */
  censoring: number;
}

/** Undefined unless the text says that the response is censored. */
export function censoredReading(cell: string): Reading | undefined {
  const [, below, limit = cell] = BEYOND.exec(cell) ?? [];
  const hasSign = limit !== cell;
  if (BELOW.test(limit) && (below || !hasSign)) return { y: Number.NaN, censoring: 1 };
  if (ABOVE.test(limit) && !below) return { y: Number.NaN, censoring: -1 };
  const y = hasSign ? parseNumber(limit) : Number.NaN;
  return Math.abs(y) < 1e18 ? { y, censoring: below ? 1 : -1 } : undefined;
}

export function readingAt(table: DataTable, row: number, column: number): Reading {
  const plain = table.cells.plainNumber?.(row, column);
  if (plain !== undefined && Math.abs(plain) < 1e18) return { y: plain, censoring: 0 };
  return censoredReading(table.text(row, column)) ?? { y: table.number(row, column), censoring: 0 };
}
