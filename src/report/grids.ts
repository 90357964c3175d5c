/** Lays a pivot out as tables for people to read. */

import { REJECTIONS } from "../results/measures/rejections.ts";
import type { Keys } from "../results/tables/views.ts";
import type { Cell, Pivot, PivotRow } from "./pivot.ts";
import { grouped, withError } from "./text.ts";

/** Its first `labels` columns are text, and the rest numbers. */
export interface Grid {
  title: string;
  head: string[];
  labels: number;
  rows: string[][];
}

/** A row of the pivot, its labels after the swept keys, and its cells. */
type Line = [PivotRow, string[], (Cell | undefined)[]];

const HEADINGS: Record<string, string> = {
  empirical_se: "empirical SE",
  model_se: "model SE",
  relative_bias: "relative bias",
  relative_rmse: "relative RMSE",
  interval_width: "interval width",
  rmse: "RMSE",
  type_1_error: "type I error",
  rejection: "rejection rate",
};

export function headingOf(measure: string, isSingle = false): string {
  if (isSingle && (measure === "mean" || measure === "model_se")) return measure === "mean" ? "estimate" : "SE";
  return HEADINGS[measure] ?? measure;
}

export const columnName = ({ method, against }: Pivot["columns"][number], write = (name: string) => name): string =>
  against === undefined ? write(method) : `${write(method)} − ${write(against)}`;

/** Writes the cells of a row's swept keys, which are empty where the row above has the same scenario. */
export function levelCells(
  { keys, labels }: Pick<Pivot, "keys" | "labels">,
  rows: Pick<Keys, "levels">[],
): (row: Omit<Keys, "method">, above?: Pick<Keys, "scenario">) => string[] {
  const writers = keys.map((key, axis) =>
    labels.levelWriter(
      key,
      rows.map(({ levels }) => levels[axis]),
    ),
  );
  return ({ scenario, levels }, above) =>
    levels.map((level, axis) => (above?.scenario === scenario ? "" : writers[axis](level)));
}

export const capitalised = (text: string): string => text[0].toUpperCase() + text.slice(1);

export function groupedBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item]);
  return groups;
}

/** A table for each measure, with a column for each method. With one method, one table has a column for each measure. */
export function gridsOf(pivot: Pivot): Grid[] {
  const {
    columns,
    rows,
    isSingle,
    labels: { method, term, key },
  } = pivot;
  const [keys, levelsOf] = [pivot.keys.map(key), levelCells(pivot, rows)];
  const isTest = ({ measure }: PivotRow): boolean => REJECTIONS.includes(measure);
  const names = columns.map((column) => columnName(column, method));
  const written = (cell?: Cell): string =>
    !cell ? "" : isSingle && cell.failed ? "failed" : withError(cell.value, cell.mcse);
  const grid = (title: string, more: string[], heads: string[], lines: Line[]): Grid => {
    const shown = [...heads.keys()].filter((column) => lines.some(([, , cells]) => cells[column]));
    // Where the columns are one method's measures, one count after the last serves them all.
    const counted = isSingle ? [] : shown.filter((column) => lines.some(([, , cells]) => cells[column]?.failed));
    const isOneMethod = heads !== names;
    const hasCount = (column: number): boolean =>
      isOneMethod ? counted.length > 0 && column === shown.at(-1) : counted.includes(column);
    const body = lines.map(([row, labels, cells], i) => {
      const counts = cells.flatMap((cell) => cell?.n ?? []);
      const range = [...new Set([Math.min(...counts), Math.max(...counts)])].map(grouped).join("–");
      const numbers = shown.flatMap((column) => {
        const failed = (isOneMethod ? cells.find(Boolean) : cells[column])?.failed;
        return [written(cells[column]), ...(hasCount(column) ? [failed === undefined ? "" : grouped(failed)] : [])];
      });
      return [...levelsOf(row, lines[i - 1]?.[0]), ...labels, ...numbers, ...(isSingle ? [] : [range])];
    });
    const figures = shown.flatMap((column) => [heads[column], ...(hasCount(column) ? ["failed"] : [])]);
    const head = [...keys, ...more, ...figures, ...(isSingle ? [] : ["n"])];
    return { title, head, labels: keys.length + more.length, rows: body };
  };

  const byMeasure = groupedBy(
    rows.filter((row) => !isTest(row)),
    ({ measure }) => measure,
  );
  const grids = [...byMeasure].map(([measure, own]) => {
    const isMise = measure === "mean" && !isSingle && own.every(({ term }) => term === "ise");
    const lines = own.map((row): Line => [row, isMise ? [] : [term(row.term)], row.cells]);
    return grid(isMise ? "MISE" : capitalised(headingOf(measure, isSingle)), isMise ? [] : ["term"], names, lines);
  });
  if (columns.length === 1 && byMeasure.size > 1) {
    const measures = [...byMeasure.keys()];
    const byTerm = groupedBy(
      rows.filter((row) => !isTest(row)),
      ({ scenario, term }) => `${scenario} ${term}`,
    );
    const lines = [...byTerm.values()].map(
      (own): Line => [
        own[0],
        [term(own[0].term)],
        measures.map((measure) => own.find((row) => row.measure === measure)?.cells[0]),
      ],
    );
    grids.splice(
      0,
      Infinity,
      grid(
        `Method ${names[0]}`,
        ["term"],
        measures.map((each) => headingOf(each, isSingle)),
        lines,
      ),
    );
  }
  const tests = rows.filter(isTest);
  if (tests.length > 0)
    grids.push(
      grid(
        "Tests",
        ["test", "measure"],
        names,
        tests.map((row) => [row, [term(row.term), headingOf(row.measure)], row.cells]),
      ),
    );
  return grids;
}
