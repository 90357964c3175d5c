import * as Plot from "@observablehq/plot";
import type { Row } from "../drawing/figure.ts";

/** Several lines as one mark, which is far smaller than a mark each: an empty point parts each from the next. */
export const strands = (lines: Row[][], x: string, y: string, options: Plot.LineOptions): Plot.Markish =>
  Plot.line(
    lines.flatMap((rows) => [...rows.map((row) => [row[x], row[y]]), []]),
    options,
  );

/** The values of some columns, for an axis to take in. */
export const valuesIn = (rows: Row[], ...columns: string[]): number[] =>
  columns.flatMap((column) => rows.map((row) => row[column] as number));
