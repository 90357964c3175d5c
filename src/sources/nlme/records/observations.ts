/** Which rows of a file are observations, and what each observes. */

import { counted, InputError } from "../../../errors.ts";
import type { RecordColumns } from "./record-columns.ts";

/** By row of the table. */
export interface Observations {
  /** Its response or the limit that it lies beyond, or NaN where it is no observation. */
  y: Float64Array;
  censoring: Int8Array;
  /** For the censored rows that have a LIMIT, how far that is beyond the nearer limit. */
  widths: Map<number, number>;
  notes: string[];
}

/** To simulate on a file with no responses, every row that could have one is taken to have one. */
export function observationsIn(records: RecordColumns, subjects: number[][]): Observations {
  const { table, settings, response } = records;
  const y = new Float64Array(table.rows).fill(Number.NaN);
  const censoring = new Int8Array(table.rows);
  const [censored, missing]: number[][] = [[], []];
  let [flagged, observed] = [0, 0];
  for (const rows of subjects) {
    for (const row of rows) {
      if (records.hasOdes && records.isEvent(row)) continue;
      if (records.isFlagged(row)) {
        flagged++;
        continue;
      }
      ({ y: y[row], censoring: censoring[row] } = records.reading(row));
      if (censoring[row] !== 0) censored.push(row);
      if (censoring[row] === 0 && Number.isNaN(y[row])) missing.push(row);
      else observed++;
    }
  }
  const isDesign = observed === 0 && settings.resample === "simulate";
  if (isDesign) for (const row of missing) y[row] = 0;
  if (observed === 0 && !(isDesign && missing.length > 0)) {
    const remedy = missing.length > 0 ? " To simulate responses on its rows, say resample: simulate under data." : "";
    throw new InputError(`${table.file} has no observed response.${remedy}`);
  }
  const notes = [
    isDesign &&
      `${table.file} has no responses, so one is simulated on each of its ${counted(missing.length, "row")} for an observation.`,
    !isDesign &&
      missing.length > 0 &&
      `Left out ${counted(missing.length, "row")} with no ${table.header[response as number]}.`,
    flagged > 0 && `Left out of the likelihood: ${counted(flagged, "row")} that MDV or EVID marks as no observation.`,
    ...supplyLimits(records, censored, y, censoring),
    unreadFlags(records, subjects, y, censoring),
  ];
  // Simulated responses are censored anew, on one side.
  const widths = widthsOf(records, settings.resample === "simulate" ? [] : censored, y, censoring);
  return { y, censoring, widths, notes: notes.filter((note) => note !== false) };
}

/** A censored row with no number has its limit in a column LLOQ or ULOQ, in the model, or on the other censored rows. */
function supplyLimits(records: RecordColumns, censored: number[], y: Float64Array, censoring: Int8Array): string[] {
  const { table, outline, at, response } = records;
  const sideOf = (row: number): number => censoring[row] * records.kind(row);
  const written = new Map<number, Set<number>>();
  for (const row of censored.filter((row) => !Number.isNaN(y[row])))
    written.set(sideOf(row), (written.get(sideOf(row)) ?? new Set()).add(y[row]));
  const notes = new Set<string>();
  for (const row of censored.filter((row) => Number.isNaN(y[row]))) {
    const key = censoring[row] > 0 ? "lloq" : "uloq";
    const own = at[key] === undefined ? Number.NaN : table.number(row, at[key]);
    const limit = outline.responses[records.kind(row) - 1][key] ?? (Number.isNaN(own) ? undefined : own);
    const others = [...(written.get(sideOf(row)) ?? [])];
    if (limit === undefined && others.length !== 1)
      table.fail(
        row,
        response,
        `a censored row needs its limit here, in a column ${key.toUpperCase()}, or as ${key} in the model.`,
      );
    if (limit === undefined) notes.add(`Censored rows that give no limit are given that of the others, ${others[0]}.`);
    y[row] = limit ?? others[0];
  }
  return [...notes];
}

function widthsOf(
  records: RecordColumns,
  censored: number[],
  y: Float64Array,
  censoring: Int8Array,
): Map<number, number> {
  const { table, outline, at } = records;
  const widths = new Map<number, number>();
  for (const row of censored) {
    const limit = at.limit === undefined ? Number.NaN : table.number(row, at.limit);
    if (Number.isNaN(limit)) continue;
    // The model's own limits move the row's, in shaders/sources/nlme/data-sets.wgsl.
    const { lloq = -Infinity, uloq = Infinity } = outline.responses[records.kind(row) - 1];
    const nearer = Math.min(Math.max(y[row], lloq), uloq);
    const [side, other] = censoring[row] > 0 ? ["below", "lower"] : ["above", "higher"];
    const width = censoring[row] * (nearer - limit);
    if (!(width > 0))
      table.fail(row, at.limit, `the response lies ${side} ${nearer}, so its other limit must be ${other}.`);
    widths.set(row, width);
  }
  return widths;
}

/** A column BLQ has no agreed meaning, so it is not read unless the study names it. */
function unreadFlags(
  records: RecordColumns,
  subjects: number[][],
  y: Float64Array,
  censoring: Int8Array,
): string | false {
  const column = records.find("blq", "bql", "bloq");
  if (column === undefined) return false;
  const isPassedOver = (row: number): boolean =>
    records.table.text(row, column) === "1" && censoring[row] === 0 && !Number.isNaN(y[row]);
  const name = records.table.header[column];
  return (
    subjects.some((rows) => rows.some(isPassedOver)) &&
    `Rows with a 1 in ${name} are fitted as measured. To censor them, say cens: ${name} under data.`
  );
}
