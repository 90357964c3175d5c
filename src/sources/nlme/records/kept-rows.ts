/** The rows of a file that a study reads, by subject. */

import { type DataTable, isMissing } from "../../../data/table.ts";
import { counted, SettingError } from "../../../errors.ts";
import { kindOf } from "../../../models/nlme/responses.ts";
import { commentsIn } from "./comment-rows.ts";
import type { RecordColumns } from "./record-columns.ts";
import { readingAt } from "./response-cells.ts";
import { rowFilter } from "./row-filter.ts";

export interface KeptRows {
  subjects: Map<string, number[]>;
  /** The rows at which an identifier comes back after other subjects. */
  returns: Set<number>;
  notes: string[];
}

export function keptRows(records: RecordColumns, ids: number): KeptRows {
  const { table, settings } = records;
  const comments = commentsIn(records, ids);
  const notes = comments.note ? [comments.note] : [];
  let rows = new Uint32Array(table.rows);
  for (let row = 0; row < rows.length; row++) rows[row] = row;
  const keep = (test: ((row: number) => boolean) | undefined, others: string): void => {
    const kept = test ? rows.filter(test) : rows;
    if (kept.length < rows.length) notes.push(`Left out ${counted(rows.length - kept.length, "row")} ${others}.`);
    rows = kept;
  };
  keep(comments.rows.size > 0 ? (row) => !comments.rows.has(row) : undefined, "marked as a comment");
  keep(settings.filter === undefined ? undefined : filterOf(settings.filter, records), "that data.filter rejects");
  if (rows.length === 0 && settings.filter !== undefined)
    throw new SettingError(["data", "filter"], `No row of ${table.file} meets this.`);
  keep(ownResponse(records), "of other responses");

  const subjects = new Map<string, number[]>();
  const returns = new Set<number>();
  for (const [id, own] of subsetOf(table, rows).groupBy(ids)) {
    const backs: number[] = [];
    for (let j = own.length - 1; j >= 0; j--) {
      if (j > 0 && own[j] > own[j - 1] + 1) backs.push(j);
      own[j] = rows[own[j]];
    }
    subjects.set(id, own);
    if (!settings.split_ids) for (const j of backs) returns.add(own[j]);
    else
      for (const [i, series] of backs
        .map((j) => own.splice(j))
        .reverse()
        .entries())
        subjects.set(`${id} (${i + 2})`, series);
  }
  return { subjects, returns, notes };
}

/** The same table with only some of its rows. */
function subsetOf(table: DataTable, rows: Uint32Array): DataTable {
  if (rows.length === table.rows) return table;
  const cells = {
    rows: rows.length,
    text: (row: number, column: number) => table.text(rows[row], column),
    place: (row: number) => table.cells.place(rows[row]),
  };
  return Object.create(table, { rows: { value: rows.length }, cells: { value: cells } });
}

/** A condition on the response, or on which response it is, says nothing of a dose or another event. */
function filterOf(text: string, records: RecordColumns): (row: number) => boolean {
  const { table, response, at } = records;
  const isEvent = (row: number): boolean =>
    at.evid === undefined ? records.isEvent(row) : table.number(row, at.evid) > 0;
  return rowFilter(text, table, {
    number(row, column) {
      if (column !== response) return table.number(row, column);
      const { y, censoring } = readingAt(table, row, column);
      if (censoring === 0 || !Number.isNaN(y)) return y;
      return censoring > 0 ? Number.MIN_VALUE : Number.MAX_VALUE;
    },
    isExempt: (row, column) => (column === response || column === at.dvid) && isEvent(row),
  });
}

/** A model whose one response has a `dvid`, or a name that the file uses, passes over the file's other responses. */
function ownResponse(records: RecordColumns): ((row: number) => boolean) | undefined {
  const { table, outline, at } = records;
  const [{ name, dvid, pathOf }, other] = outline.responses;
  const column = at.dvid;
  if (other || !name || column === undefined) return undefined;
  const codes = new Set(
    Array.from({ length: table.rows }, (_, row) => table.text(row, column)).filter((cell) => !isMissing(cell)),
  );
  if (dvid === undefined && !codes.has(name)) return undefined;
  if (codes.size < 2) return undefined;
  if (![...codes].some((code) => kindOf(code, outline.responses)))
    throw new SettingError(pathOf("dvid"), `No row of ${table.file} has ${dvid} in ${table.header[column]}.`);
  return (row) => {
    const code = table.text(row, column);
    return isMissing(code) || kindOf(code, outline.responses) > 0 || records.isEvent(row);
  };
}
