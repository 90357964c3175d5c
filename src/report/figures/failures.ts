/** The share of replicates that failed, by scenario, method and status. */

import * as Plot from "@observablehq/plot";
import type { Count } from "../../results/tables/views.ts";
import { axisOver, rowsAxis, rowsHeight } from "../drawing/axes.ts";
import type { Figure, Panel } from "../drawing/figure.ts";
import { colourOf, MOST_SERIES } from "../drawing/looks.ts";
import { failedIn, worstScenarios } from "../failures.ts";
import { groupedBy } from "../grids.ts";
import type { Context } from "./context.ts";

const MOST_SCENARIOS = 16;

export function failureFigure(context: Context): Figure[] {
  if (!context.counts.some(failedIn)) return [];
  const scenarios = worstScenarios(context.counts, context.most(MOST_SCENARIOS));
  const counts = scenarios.flat();
  const reasons = [...new Set(counts.flatMap(({ failures }) => failures.map(({ reason }) => reason)))].sort();
  const colour = (reason: string): string => colourOf(1 + reasons.indexOf(reason));
  const isSweep = context.keys.length > 0;
  const numbers = scenarios.map(([{ scenario }]) => scenario);
  const names = isSweep
    ? scenarios.map(([first]) => context.describe(first).join("\n"))
    : counts.map(({ method }) => context.labels.method(method));
  const barsOf = (count: Count) => {
    let end = 0;
    return count.failures.map(({ reason, n }) => {
      const from = end;
      end += (100 * n) / count.done;
      return {
        from,
        end,
        fill: colour(reason),
        row: isSweep ? numbers.indexOf(count.scenario) : counts.indexOf(count),
      };
    });
  };
  const x = axisOver([0, ...counts.flatMap(barsOf).map(({ end }) => 1.04 * end)], {
    label: "% of replicates that failed",
    inset: 0,
  });
  const sets = isSweep
    ? [...groupedBy(counts, ({ method }) => method).values()].slice(0, context.most(MOST_SERIES))
    : [counts];
  const panels = sets.map(
    (own): Panel => ({
      ...{ heading: [isSweep ? context.methodOf(own[0]) : ""], x, y: rowsAxis(names) },
      marks: [
        Plot.rect(own.flatMap(barsOf), {
          ...{ x1: "from", x2: "end", y1: ({ row }) => row - 0.3, y2: ({ row }) => row + 0.3 },
          ...{ fill: "fill", stroke: "#fff", strokeWidth: 0.6 },
        }),
      ],
    }),
  );
  const all = new Set(context.counts.map(({ scenario }) => scenario)).size;
  return [
    {
      ...{
        name: "failures",
        title: "Failed replicates",
        panels,
        columns: 3,
        narrowest: 125,
        height: () => rowsHeight(names, 1),
      },
      caption: `Each bar is split by status.${scenarios.length < all ? ` These are the ${scenarios.length} scenarios with the highest rates, of ${all}.` : ""}`,
      legend: reasons.map((label) => ({ label, colour: colour(label), swatch: "block" })),
      data: sets.flat().flatMap((count) => {
        const ends = [{ reason: "ok", n: count.done - failedIn(count) }, ...count.failures];
        return ends.map(({ reason, n }) => ({ ...context.identify(count), status: reason, n, of: count.done }));
      }),
    },
  ];
}
