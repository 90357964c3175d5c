/** The rows that NONMEM's IGNORE=C and IGNORE=@ would leave out. */

import { type DataTable, isMissing, parseNumber } from "../../../data/table.ts";
import type { RecordColumns } from "./record-columns.ts";

export interface Comments {
  rows: Set<number>;
  note?: string;
}

/** NONMEM's custom is an otherwise empty first column named C. Without ODEs it may be a covariate that has the level C. */
function hasCommentColumn(records: RecordColumns): boolean {
  const { table } = records;
  if (records.find("C") !== 0) return false;
  for (let row = 0; !records.hasOdes && row < table.rows; row++)
    if (!/^(C|0|\.|)$/i.test(table.text(row, 0))) return false;
  return true;
}

export function commentsIn(records: RecordColumns, ids: number): Comments {
  const { table, hasOdes } = records;
  const { comments } = records.settings;
  const isNonmem = hasOdes || ["dv", "amt", "evid", "mdv"].some((name) => table.findColumn(name) !== undefined);
  const rows = new Set<number>();
  if (comments === false) return { rows };
  const marked: number[] = [];
  let [isNumbered, hasGaps] = [true, false];
  for (let row = 0; row < table.rows; row++) {
    if (comments === undefined && table.cells.plainNumber?.(row, 0) !== undefined) continue;
    const cell = table.text(row, 0);
    if (comments) {
      if (comments === "@" ? /^[\p{L}@]/u.test(cell) : cell.startsWith(comments)) rows.add(row);
    } else if (cell === table.header[0] && table.header.every((name, column) => table.text(row, column) === name))
      rows.add(row);
    else if (/^[C@]/i.test(cell)) marked.push(row);
    else if (isMissing(cell)) hasGaps = true;
    else isNumbered &&= !Number.isNaN(parseNumber(cell));
  }
  const leftOut = (some: number[]): Comments => ({ rows: new Set([...rows, ...some]) });
  if (marked.length === 0 || hasCommentColumn(records)) return leftOut(marked);
  if (marked.length + rows.size === table.rows) return { rows };
  const isAt = (row: number): boolean => table.text(row, 0).startsWith("@");
  // Another first column, if it is empty on some rows, may be a covariate that is written once for each subject.
  if (ids !== 0) return leftOut(isNonmem ? marked.filter((row) => (isNumbered && !hasGaps) || isAt(row)) : []);

  const { isStray, isTaken } = markedIdentifiers(table, marked);
  if (!isNumbered) return leftOut(isNonmem ? marked.filter((row) => isStray(row) || isAt(row)) : []);
  const control = marked.find((row) => !isAt(row) && !isStray(row) && (!isNonmem || isTaken(row)));
  if (control === undefined) return leftOut(marked);
  const note = `${table.text(control, 0)} and others like it are read as subjects. If they are comments, say comments: C under data.`;
  return { rows, note: isNonmem ? note : undefined };
}

/** C7 is a stray row of subject 7 if it stands beside that subject's, which are more. Otherwise it may be its control. */
function markedIdentifiers(
  table: DataTable,
  marked: number[],
): Record<"isStray" | "isTaken", (row: number) => boolean> {
  const counts = new Map<string, number>();
  for (let row = 0; row < table.rows; row++) counts.set(table.text(row, 0), (counts.get(table.text(row, 0)) ?? 0) + 1);
  const bare = (row: number): string => table.text(row, 0).replace(/^[C@]\s*/i, "");
  const isBeside = (row: number): boolean =>
    [row - 1, row + 1].some((near) => near >= 0 && near < table.rows && table.text(near, 0) === bare(row));
  const beside = new Set(marked.filter(isBeside).map(bare));
  return {
    isStray: (row) => beside.has(bare(row)) && (counts.get(table.text(row, 0)) ?? 0) < (counts.get(bare(row)) ?? 0),
    isTaken: (row) => counts.has(bare(row)),
  };
}
