/** The tables of single fits: estimates with their intervals, and likelihoods side by side. */

import type { Scale } from "../maths/links.ts";
import { type Grid, gridsOf, groupedBy, levelCells } from "./grids.ts";
import { waldInterval } from "./interval.ts";
import type { Cell, Pivot, PivotRow } from "./pivot.ts";
import { rounded } from "./text.ts";

const LIKELIHOODS = new Map([
  ["loglik", "log-likelihood"],
  ["loglik_mcse", "its MC error"],
  ["loglik_laplace", "by Laplace"],
  ["aic", "AIC"],
  ["bic", "BIC"],
]);
const AFTER_ESTIMATE = ["SE", "RSE %", "lower 95%", "upper 95%"];

const isMean = ({ measure }: PivotRow): boolean => measure === "mean";
const isError = ({ measure }: PivotRow): boolean => measure === "model_se";

export const hasIntervals = ({ isSingle, rows, columns }: Pivot): boolean =>
  isSingle && rows.some(isMean) && rows.some(isError) && columns.every(({ against }) => against === undefined);

/** An estimate and what follows it, to the third digit of its standard error. */
function estimateCells(estimate?: Cell, error = Number.NaN, scale?: Scale): string[] {
  const written = (value: number): string => rounded(value, error / 10)[0] || "-";
  if (!estimate || estimate.failed || !(error > 0))
    return [!estimate ? "" : estimate.failed ? "failed" : written(estimate.value), ...AFTER_ESTIMATE.map(() => "")];
  const { value } = estimate;
  const relative = (100 * error) / Math.abs(value);
  const ends = scale ? waldInterval(value, error, scale).map(written) : ["", ""];
  return [written(value), written(error), Number.isFinite(relative) ? relative.toFixed(1) : "-", ...ends];
}

function estimateGrid(pivot: Pivot, rows: PivotRow[]): Grid {
  const { keys, labels, columns } = pivot;
  const levelsOf = levelCells(pivot, rows);
  const terms = [...groupedBy(rows, ({ scenario, term }) => `${scenario} ${term}`).values()];
  const shown = [...columns.keys()].filter((column) => rows.some(({ cells }) => cells[column]));
  const names = shown.map((column) => labels.method(columns[column].method));
  const body = terms.map((own, i) => {
    const [means, errors] = [own.find(isMean), own.find(isError)];
    return [
      ...levelsOf(own[0], terms[i - 1]?.[0]),
      labels.term(own[0].term),
      ...shown.flatMap((at) => estimateCells(means?.cells[at], errors?.cells[at]?.value, own[0].scales[at])),
    ];
  });
  return {
    title: names.length > 1 ? "Estimates" : `Method ${names[0]}`,
    head: [
      ...[...keys.map(labels.key), "term"],
      ...names.flatMap((name) => [names.length > 1 ? name : "estimate", ...AFTER_ESTIMATE]),
    ],
    labels: keys.length + 1,
    rows: body,
  };
}

/** A row for each fit, so that models compare whether they are methods or scenarios. */
function likelihoodGrid(pivot: Pivot, rows: PivotRow[]): Grid {
  const { keys, labels, columns } = pivot;
  const levelsOf = levelCells(pivot, rows);
  const terms = [...LIKELIHOODS.keys()].filter((term) => rows.some((row) => row.term === term));
  const written = (cell?: Cell): string =>
    !cell ? "" : cell.failed ? "failed" : Number.isFinite(cell.value) ? cell.value.toFixed(2) : "-";
  const fits = [...groupedBy(rows, ({ scenario }) => scenario).values()].flatMap((own) =>
    columns.flatMap(({ method }, column) => {
      const cells = terms.map((term) => own.find((row) => row.term === term)?.cells[column]);
      return cells.some(Boolean) ? [{ ...own[0], method, cells }] : [];
    }),
  );
  return {
    title: "Likelihood",
    head: [...keys.map(labels.key), "method", ...terms.map((term) => LIKELIHOODS.get(term) as string)],
    labels: keys.length + 1,
    rows: fits.map((fit, i) => [...levelsOf(fit, fits[i - 1]), labels.method(fit.method), ...fit.cells.map(written)]),
  };
}

/** All the tables of a summary. What is neither an estimate with an error nor a likelihood is laid out as usual. */
export function tablesOf(pivot: Pivot): Grid[] {
  if (!pivot.isSingle || pivot.columns.some(({ against }) => against !== undefined)) return gridsOf(pivot);
  const inferred = new Set(hasIntervals(pivot) ? pivot.rows.filter(isError).map(({ term }) => term) : []);
  const parts = groupedBy(pivot.rows, (row) => {
    if (inferred.has(row.term) && (isMean(row) || isError(row))) return "estimates";
    return LIKELIHOODS.has(row.term) && isMean(row) ? "likelihoods" : "others";
  });
  const [estimates, likelihoods, others = []] = (["estimates", "likelihoods", "others"] as const).map((part) =>
    parts.get(part),
  );
  const rest = gridsOf({ ...pivot, rows: others });
  return [
    ...(estimates ? [estimateGrid(pivot, estimates)] : []),
    ...(likelihoods ? [likelihoodGrid(pivot, likelihoods)] : []),
    ...rest.map((grid) => (estimates && grid.title === "Estimate" ? { ...grid, title: "Other terms" } : grid)),
  ];
}
