/** How the replicates ended, as tables: by scenario and method, and then by reason. */

import { max, sum } from "d3-array";
import type { Count } from "../results/tables/views.ts";
import { type Grid, groupedBy, levelCells } from "./grids.ts";
import type { Labels } from "./labels.ts";
import { grouped } from "./text.ts";

const MOST_ROWS = 100;

export const failedIn = ({ failures }: Count): number => sum(failures, ({ n }) => n);

/** The counts of so many scenarios with the highest rates of failure, in the study's order. */
export function worstScenarios(counts: Count[], most: number): Count[][] {
  return [...groupedBy(counts, ({ scenario }) => scenario).values()]
    .map((own) => ({ own, rate: max(own, (count) => failedIn(count) / count.done) ?? 0 }))
    .sort((a, b) => b.rate - a.rate)
    .slice(0, most)
    .map(({ own }) => own)
    .sort(([a], [b]) => a.scenario - b.scenario);
}

/** None where nothing failed. */
export function failureGrids(counts: Count[], keys: string[], labels: Labels): Grid[] {
  const failed = counts.flatMap((count) => count.failures.map((failure) => ({ ...count, ...failure })));
  if (failed.length === 0) return [];
  const levelsOf = levelCells({ keys, labels }, counts);
  const lead = ["scenario", ...keys.map(labels.key)];
  const share = (n: number, of: number): string => `${grouped(n)} of ${grouped(of)}`;
  const cut = (all: number): string => (all > MOST_ROWS ? `: the ${MOST_ROWS} highest rates, of ${grouped(all)}` : "");
  const methods = [...new Set(counts.map(({ method }) => method))];
  const rates = worstScenarios(counts, MOST_ROWS).map((own) => [
    ...[`${own[0].scenario}`, ...levelsOf(own[0])],
    ...methods.map((method) => {
      const count = own.find((each) => each.method === method);
      if (!count?.done) return "";
      return `${share(failedIn(count), count.done)} (${Number(((100 * failedIn(count)) / count.done).toPrecision(3))}%)`;
    }),
  ]);
  const reasons = failed
    .toSorted((a, b) => b.n / b.done - a.n / a.done)
    .slice(0, MOST_ROWS)
    .map((each) => [
      ...[`${each.scenario}`, ...levelsOf(each), labels.method(each.method)],
      ...[each.reason, each.note, share(each.n, each.done)],
    ]);
  return [
    {
      title: `Failures by scenario and method${cut(new Set(counts.map(({ scenario }) => scenario)).size)}`,
      ...{ head: [...lead, ...methods.map(labels.method)], labels: lead.length, rows: rates },
    },
    {
      title: `Reasons${cut(failed.length)}`,
      ...{ head: [...lead, "method", "reason", "first case", "replicates"], labels: lead.length + 3, rows: reasons },
    },
  ];
}
