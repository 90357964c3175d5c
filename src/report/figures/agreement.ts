/** One method's estimates against another's, on the same data sets. */

import type { Group } from "../../results/tables/views.ts";
import { spansDecades } from "../drawing/axes.ts";
import type { Figure } from "../drawing/figure.ts";
import { groupedBy } from "../grids.ts";
import { checkKnown } from "../known.ts";
import { type Context, spread } from "./context.ts";
import { estimatesIn } from "./replicates.ts";
import { EQUALITY, equalityPanel, square } from "./scatter.ts";

const [MOST_PANELS, MOST_PAIRS] = [12, 300];

/** The rows of the first replicates that are ok in both. */
function pairedRows(reference: Group, other: Group): number[][] {
  const [ours, theirs] = [reference.numbers.replicate, other.numbers.replicate];
  const pairs: number[][] = [];
  for (let i = 0, j = 0; i < ours.length && j < theirs.length && pairs.length < MOST_PAIRS; ) {
    if (ours[i] === theirs[j]) pairs.push([i++, j++]);
    else if (ours[i] < theirs[j]) i++;
    else j++;
  }
  return pairs;
}

export async function agreementFigure(context: Context): Promise<Figure[]> {
  const { against = context.methods[0] } = context.choice;
  checkKnown([against], context.methods, "chosen method", ["against"]);
  const { groups, terms } = await estimatesIn(context);
  const panelsOf = (reference: Group, other: Group) =>
    terms.flatMap((term) => {
      const data = pairedRows(reference, other)
        .map(([i, j]) => ({
          ...{ ...context.identify(other), against, replicate: other.numbers.replicate[j], term },
          ...{ estimate: other.numbers[term][j], estimate_against: reference.numbers[term][i] },
        }))
        .filter(({ estimate, estimate_against }) => Number.isFinite(estimate + estimate_against));
      if (data.length === 0) return [];
      const pairs = data.map(({ estimate, estimate_against }) => [estimate_against, estimate]);
      const isLog = context.isLog("x", context.isLog("y", spansDecades(pairs.flat(), 20)));
      const panel = equalityPanel(
        pairs,
        [against, other.method].map(context.labels.method),
        context.lookOf(other.method),
        isLog,
      );
      return [{ ...panel, heading: [context.termLabel(term)], data, group: other }];
    });
  const scenarios = [...groupedBy(groups, ({ scenario }) => scenario).values()]
    .map((own) => {
      const reference = own.find(({ method }) => method === against);
      return reference ? own.flatMap((other) => (other === reference ? [] : panelsOf(reference, other))) : [];
    })
    .filter(({ length }) => length > 0);
  const most = context.most(MOST_PANELS);
  const shown = spread(scenarios, Math.max(1, Math.floor(most / (scenarios[0]?.length ?? 1))));
  const panels = shown.flat().slice(0, most);
  if (shown.length > 1) for (const { heading, group } of panels) heading.push(...context.describe(group));
  const across = shown.length > 1 ? shown[0].length : 0;
  return [
    {
      ...{ name: "agreement", title: `Each method against ${context.labels.method(against)}` },
      caption: `Each dot is one data set that both methods fitted, among the first ${MOST_PAIRS}.${context.showing(panels.map(({ group }) => group))}`,
      ...{ panels, columns: across > 0 && across % 3 === 0 ? 3 : 4, height: square, legend: [EQUALITY] },
      data: panels.flatMap(({ data }) => data),
    },
  ];
}
