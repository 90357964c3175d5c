/** Finds a table's header among the titles, comments and units at the top of a file. */

import { isMissing, parseNumber } from "./table.ts";

/** How many rows decide the delimiter and the header. */
export const SAMPLE = 50;

export interface Row {
  cells: string[];
  line: number;
}

const isNumber = (cell: string): boolean => !Number.isNaN(parseNumber(cell));

/** A spreadsheet's error values start with # too. */
export const isComment = (first: string): boolean => first.startsWith("#") && !/^#(N\/A|[A-Z/0]+[!?])$/.test(first);

/** The commonest width among rows that hold a number, and how many rows have it. */
export function usualWidth(sample: Row[]): { width: number; rows: number } {
  const counts = new Map<number, number>();
  for (const { cells } of sample) {
    if (cells.length > 1 && cells.some(isNumber)) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
  }
  const [[width, rows] = [0, 0]] = [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0]);
  return { width, rows };
}

/** The header's names and line, and the last line before the data. `width` is that of the data. */
export function headerOf(top: Row[], width: number): { names: string[]; line: number; lastLine: number } {
  const first = headerIndex(top, width);
  const last = first + Number(isUnits(top[first + 1], top[first + 2]));
  const names = top[first].cells.with(0, top[first].cells[0].replace(/^#\s*/, ""));
  // R's write.table puts no name above its row names.
  if (names.length === width - 1 && top.slice(last + 1).every(({ cells }) => cells.at(-1) !== "")) names.unshift("");
  while (names.at(-1) === "") names.pop();
  return { names, line: top[first].line, lastLine: top[last].line };
}

/** A row of units has words above the next row's numbers. Unlike a row of data it has no number, time or subject. */
function isUnits(row: Row | undefined, next: Row | undefined): boolean {
  if (!row || !next || isComment(row.cells[0])) return false;
  const words = [...row.cells.entries()].filter(([, cell]) => !isMissing(cell));
  return (
    words.some(([column]) => isNumber(next.cells[column] ?? "")) &&
    words.every(([column, cell]) => !isNumber(cell) && !/^[<>]|^\d+[:-]\d/.test(cell) && cell !== next.cells[column])
  );
}

/** Titles and comments fill few cells. The header is the first row that is about as full as the data. */
function headerIndex(rows: Row[], width: number): number {
  const sample = rows.slice(0, SAMPLE);
  const filled = ({ cells }: Row): number => cells.filter((cell) => cell !== "").length;
  const fullest = Math.max(...sample.filter(({ cells }) => cells.length === width).map(filled));
  const isFull = (row: Row): boolean =>
    Math.abs(row.cells.length - width) <= 1 && filled(row) >= Math.max(2, fullest - 1);
  // A header may itself start with #, and is then the last such row before the data.
  const isRemark = (i: number): boolean =>
    rows[i].cells[0].startsWith("#") && i + 1 < rows.length && !holdsData(rows[i + 1]);
  const first = Math.max(
    sample.findIndex((row, i) => isFull(row) && !isRemark(i)),
    0,
  );
  // Several unnamed columns make a header look like a title, until the row taken for it turns out to hold numbers.
  const above = rows[first - 1];
  const isSparseHeader = above?.cells.length === width && filled(above) > width / 2 && holdsData(rows[first]);
  return isSparseHeader ? first - 1 : first;
}

function holdsData({ cells }: Row): boolean {
  return cells.some((cell) => isNumber(cell) || (cell !== "" && isMissing(cell)));
}
