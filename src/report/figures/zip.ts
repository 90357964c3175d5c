/** The zip plot of Morris, White and Crowther (2019): which intervals miss the truth, and on which side. */

import * as Plot from "@observablehq/plot";
import { range } from "d3-array";
import { boundColumns } from "../../models/term.ts";
import { finite, waldDistances } from "../../results/measures/measures.ts";
import type { Group } from "../../results/tables/views.ts";
import { axisOver } from "../drawing/axes.ts";
import type { Figure } from "../drawing/figure.ts";
import { BLACK, colourOf, DASHED_GUIDE, stroked } from "../drawing/looks.ts";
import { waldInterval, Z_95 } from "../interval.ts";
import type { Context } from "./context.ts";
import { estimatesIn, quantilesOf } from "./replicates.ts";

const [MOST_INTERVALS, MOST_PANELS, MOST_RANKED] = [200, 16, 50_000];
const [COVERING, MISSING] = ["#a3c8e3", colourOf(1)];

function panelOf(context: Context, group: Group, name: string) {
  const term = context.termIn(group, name);
  const coverage = term?.measures.get("coverage")?.value;
  if (!term?.scale || term.truth === undefined || !Number.isFinite(coverage)) return [];
  // Intervals that a script gives itself have no distance to be ranked by.
  if (boundColumns(term).every((column) => group.numbers[column]?.some((end) => !Number.isNaN(end)))) return [];
  const { scale, truth } = term;
  // Replicates are exchangeable, so the first ones are a fair sample.
  const [estimates, errors] = [name, `se_${name}`].map((column) => group.numbers[column].subarray(0, MOST_RANKED));
  const distances = waldDistances(term, { estimates, errors }, truth);
  const ranked = finite(distances).sort();
  const drawn = Math.min(ranked.length, MOST_INTERVALS);
  const ranks = range(drawn).map((i) => Math.floor(((i + 0.5) * ranked.length) / drawn));
  const centiles = new Map(ranks.map((rank) => [ranked[rank], (100 * (rank + 0.5)) / ranked.length]));
  const data = range(distances.length)
    .filter((row) => centiles.has(distances[row]))
    .map((row) => {
      const [lower, upper] = waldInterval(estimates[row], errors[row], scale);
      return {
        ...{ ...context.identify(group), replicate: group.numbers.replicate[row], term: name, truth, lower, upper },
        ...{ centile: centiles.get(distances[row]), covers: Number(distances[row] <= Z_95) },
      };
    });
  const [lowest, low] = quantilesOf(
    Float64Array.from(data, ({ lower }) => lower),
    [0.01, 0.25],
  );
  const [high, highest] = quantilesOf(
    Float64Array.from(data, ({ upper }) => upper),
    [0.75, 0.99],
  );
  // A few intervals are so long that they would crush the rest.
  const ends = [Math.max(lowest, low - (high - low) / 2), Math.min(highest, high + (high - low) / 2), truth];
  const x = axisOver(ends, { inset: 4, isLog: context.isLog("x", false) });
  const [left, right] = context.choice.x_limits ?? x.domain;
  const cut = (end: number): number => Math.min(Math.max(end, left), right);
  const lines = [MISSING, COVERING].map((colour, covers) =>
    Plot.line(
      data
        .filter((interval) => interval.covers === covers)
        .flatMap(({ centile, lower, upper }) => [[cut(lower), centile], [cut(upper), centile], []]),
      stroked({ colour, thickness: Math.min(2, 120 / data.length + 0.2) }),
    ),
  );
  return {
    heading: [`${context.termLabel(name)}: ${(100 * (coverage as number)).toFixed(1)}%`, context.methodOf(group)],
    x,
    y: { label: "centile", domain: [0, 100], ticks: [5, 50, 95] },
    ...{ marks: [lines, Plot.ruleX([truth], stroked(BLACK)), Plot.ruleY([95], stroked(DASHED_GUIDE))], data },
  };
}

export async function zipFigure(context: Context): Promise<Figure[]> {
  const { groups, terms } = await estimatesIn(context);
  const first = groups.filter(({ scenario }) => scenario === groups[0].scenario);
  const all = first.flatMap((group) => terms.flatMap((term) => panelOf(context, group, term)));
  const panels = all.slice(0, context.most(MOST_PANELS));
  return [
    {
      ...{ name: "zip", title: "Coverage of 95% intervals", panels, columns: 4, height: () => 130 },
      caption: `Each line is one replicate's interval, placed by the centile of its distance from the truth in standard errors. At most ${MOST_INTERVALS} are drawn, and the longest are cut. With the right coverage, the colour changes at the dashed line.${context.showing(first)}`,
      legend: [
        { label: "covers", swatch: "line", colour: COVERING, thickness: 2 },
        { label: "misses", swatch: "line", colour: MISSING, thickness: 2 },
        { label: "truth", swatch: "line", ...BLACK },
        { label: "nominal 95%", swatch: "line", ...DASHED_GUIDE },
      ],
      data: panels.flatMap(({ data }) => data),
    },
  ];
}
