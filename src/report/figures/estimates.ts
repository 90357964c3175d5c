/** The distribution of the replicates' estimates. */

import * as Plot from "@observablehq/plot";
import { max, range } from "d3-array";
import { finite } from "../../results/measures/measures.ts";
import type { Group } from "../../results/tables/views.ts";
import { axisOver, placeInRow, rowsAxis, rowsHeight, spansDecades } from "../drawing/axes.ts";
import type { Figure, Key, Panel, Row } from "../drawing/figure.ts";
import { dotted, stroked, TRUTH } from "../drawing/looks.ts";
import { type Context, distinct } from "./context.ts";
import { estimatesIn, quantilesOf } from "./replicates.ts";

/** More would hide each other. */
const MOST_HISTOGRAMS = 3;

type Drawn = Panel & { data: Row[] };

export async function estimateFigure(context: Context): Promise<Figure[]> {
  const { groups, terms } = await estimatesIn(context);
  if (terms.length === 0) return [];
  const isSweep = groups.some(({ scenario }) => scenario !== groups[0].scenario);
  const isBoxed = isSweep || groups.length > MOST_HISTOGRAMS;
  const methods = context.methods.filter((method) => groups.some((group) => group.method === method));
  const rowOf = (group: Group): string =>
    isSweep ? context.describe(group).join("\n") : context.labels.method(group.method);
  const keyOf = (group: Group) => (isSweep ? group.scenario : group.method);
  const [rows, names] = [
    distinct(groups.map(keyOf)),
    [...new Map(groups.map((group) => [keyOf(group), rowOf(group)])).values()],
  ];
  const inRow = isSweep ? methods.length : 1;
  const place = (group: Group): number[] => {
    const row = rows.indexOf(keyOf(group));
    return [row, placeInRow(row, isSweep ? methods.indexOf(group.method) : 0, inRow)];
  };
  const panels = terms.map((term) =>
    isBoxed ? boxes(context, groups, term, names, place) : histograms(context, groups, term),
  );
  const hasTruth = panels.some(({ data }) => data.some(({ truth }) => truth !== undefined));
  const legend: Key[] = [
    ...(methods.length > 1 && (isSweep || !isBoxed) ? context.legendOf(groups, isBoxed ? "dot" : "line") : []),
    ...(hasTruth ? [{ label: "truth", swatch: "line" as const, ...TRUTH }] : []),
  ];
  return [
    {
      name: "estimates",
      title: `${terms}` === "ise" ? "Distribution of the ISE" : "Distribution of the estimates",
      caption: `${isBoxed ? "Medians, with the middle 50% and 95% of replicates." : "The middle 99.6% of replicates."}${context.showing(groups)}`,
      ...{ panels, legend, columns: 3, data: panels.flatMap(({ data }) => data) },
      height: isBoxed ? () => rowsHeight(names, 1.2 * inRow) : undefined,
    },
  ];
}

function boxes(
  context: Context,
  groups: Group[],
  term: string,
  names: string[],
  place: (group: Group) => number[],
): Drawn {
  const found = groups.flatMap((group) => {
    const [low, lower, median, upper, high] = quantilesOf(group.numbers[term], [0.025, 0.25, 0.5, 0.75, 0.975]);
    const [[row, y], truth] = [place(group), context.termIn(group, term)?.truth];
    return low === undefined ? [] : [{ group, low, lower, median, upper, high, row, y, truth }];
  });
  const ends = found.flatMap(({ low, high, truth }) => [low, high, truth ?? low]);
  const isLog = context.isLog("x", spansDecades(ends, term === "ise" ? 10 : 100));
  const marks = distinct(found.map(({ group }) => group.method)).map((method) => {
    const [own, look] = [found.filter(({ group }) => group.method === method), context.lookOf(method)];
    return [
      Plot.ruleY(own, { y: "y", x1: "low", x2: "high", stroke: look.colour }),
      Plot.ruleY(own, { y: "y", x1: "lower", x2: "upper", stroke: look.colour, strokeWidth: 6, strokeOpacity: 0.4 }),
      Plot.dot(own, { y: "y", x: "median", ...dotted(look) }),
    ];
  });
  const truths = [...new Map(found.map((box) => [box.row, box])).values()];
  return {
    ...{ x: axisOver(ends, { label: context.termLabel(term), isLog }), y: rowsAxis(names) },
    marks: [
      Plot.ruleX(truths, { x: "truth", y1: ({ row }) => row - 0.5, y2: ({ row }) => row + 0.5, ...stroked(TRUTH) }),
      marks,
    ],
    data: found.map(({ group, low, lower, median, upper, high, truth }) => ({
      ...{ ...context.identify(group), term, truth },
      ...{ "2.5%": low, "25%": lower, "50%": median, "75%": upper, "97.5%": high },
    })),
  };
}

function histograms(context: Context, groups: Group[], term: string): Drawn {
  const own = groups.filter(({ numbers }) => numbers[term].some(Number.isFinite));
  const ends = own.flatMap(({ numbers }) => quantilesOf(numbers[term], [0.002, 0.998]));
  const isLog = context.isLog("x", spansDecades(ends, 100));
  const [forth, back] = isLog ? [Math.log, Math.exp] : [(value: number) => value, (value: number) => value];
  const [low, high] = axisOver(ends, { isLog }).domain.map(forth);
  const bins = Math.min(40, Math.ceil(2 * Math.cbrt(groups[0].length)) + 3);
  const width = (high - low) / bins;
  const truth = context.termIn(own[0], term)?.truth;
  const tallies = own.map((group) => {
    const values = finite(group.numbers[term]);
    const counts = new Float64Array(bins);
    for (let i = 0; i < values.length; i++) {
      const at = forth(values[i]);
      if (at >= low && at <= high) counts[Math.min(Math.floor((at - low) / width), bins - 1)]++;
    }
    return range(bins).map((bin) => ({
      ...{ ...context.identify(group), term, truth, from: back(low + bin * width), to: back(low + (bin + 1) * width) },
      percent: (100 * counts[bin]) / values.length,
    }));
  });
  const marks = tallies.map((tally, i) => {
    const look = context.lookOf(own[i].method);
    const outline = [
      [back(low), 0],
      ...tally.flatMap(({ from, to, percent }) => [
        [from, percent],
        [to, percent],
      ]),
      [back(high), 0],
    ];
    return Plot.line(outline, { ...stroked(look), fill: look.colour, fillOpacity: 0.15 });
  });
  const tallest = max(tallies.flat(), ({ percent }) => percent) as number;
  return {
    x: axisOver([...ends, truth ?? ends[0]], { label: context.termLabel(term), isLog }),
    y: axisOver([0, 1.06 * tallest], { label: "% of replicates", inset: 0 }),
    ...{ marks: [marks, Plot.ruleX([truth], stroked(TRUTH))], data: tallies.flat() },
  };
}
