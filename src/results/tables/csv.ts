import Papa from "papaparse";

export type CsvCell = string | number | null | undefined;

/** What a spreadsheet would run. A number written as text, such as the heading -0.5, is left alone. */
const FORMULA = /^(?![+-]?[\d.]+(e[+-]?\d+)?$)[=+\-@\t\r]/i;

/** Lines of CSV, in which NaN and null are empty cells, and text that looks like a formula gets a leading quote mark. */
export function csvLines(rows: CsvCell[][]): string {
  for (const row of rows) for (let i = 0; i < row.length; i++) if (Number.isNaN(row[i])) row[i] = null;
  return rows.length === 0 ? "" : `${Papa.unparse(rows, { newline: "\n", escapeFormulae: FORMULA })}\n`;
}
