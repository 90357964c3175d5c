/** The single replicates' estimates, which three figures share. */

import { boundColumns, errorColumn } from "../../models/term.ts";
import { atRanks, finite } from "../../results/measures/measures.ts";
import type { Group } from "../../results/tables/views.ts";
import { MOST_SERIES } from "../drawing/looks.ts";
import type { Context } from "./context.ts";

const [MOST_TERMS, MOST_SCENARIOS, FEWEST_REPLICATES] = [12, 8, 5];

/** Of the finite values, to the nearest rank. Empty if there are none. */
export function quantilesOf(values: Float64Array, shares: number[]): number[] {
  const usable = finite(values);
  const ranks = shares.map((share) => Math.round(share * (usable.length - 1)));
  return usable.length === 0 ? [] : atRanks(usable, ranks);
}

export async function estimatesIn(context: Context): Promise<{ groups: Group[]; terms: string[] }> {
  // A sampler's diagnostics are no estimates.
  const isSampler = context.results.folder.tables.includes("autocorrelations") && !context.choice.terms;
  const candidates = isSampler ? [] : context.terms.slice(0, context.most(MOST_TERMS));
  const columns = candidates.flatMap((name) => [name, errorColumn({ name }), ...boundColumns({ name })]);
  const groups = (await context.read("replicates", columns, [], context.most(MOST_SCENARIOS))).filter(
    ({ length, method }) => length >= FEWEST_REPLICATES && context.methods.indexOf(method) < MOST_SERIES,
  );
  return {
    groups,
    terms: candidates.filter((term) => groups.some(({ numbers }) => numbers[term]?.some(Number.isFinite))),
  };
}
