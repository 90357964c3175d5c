/** The criterion by which Dion (2014) chooses the pair (m, s). */

import * as Plot from "@observablehq/plot";
import { least, max, range } from "d3-array";
import type { Group } from "../../results/tables/views.ts";
import { columnsAxis, rowsAxis } from "../drawing/axes.ts";
import type { Figure, Key } from "../drawing/figure.ts";
import { SHADES } from "../drawing/looks.ts";
import { groupedBy } from "../grids.ts";
import { byReplicate, type Context } from "./context.ts";

const [MOST_SCENARIOS, MOST_PANELS, MOST_CUTOFFS] = [2, 4, 100];
/** Ratios to the least value. They widen, since the criterion soars away from its minimum. */
const BANDS = [1.1, 1.5, 3, 10, 100];

function panelOf(context: Context, group: Group) {
  const { k, l, m, s, criterion } = group.numbers;
  const [rows] = byReplicate(group, 1);
  const lowest = (some: number[]): number => least(some, (row) => criterion[row]) ?? some[0];
  const merged = Math.ceil((max(rows, (row) => k[row]) as number) / MOST_CUTOFFS);
  const firstLine = least(rows, (row) => l[row]) as number;
  const [column, line] = [(row: number) => Math.floor((k[row] - 1) / merged), (row: number) => l[row] - l[firstLine]];
  const cells = [...groupedBy(rows, (row) => `${column(row)} ${line(row)}`).values()].map(lowest);
  const namesOf = (place: (row: number) => number, values: Float64Array): string[] => {
    const names = new Map(cells.map((row) => [place(row), `${Number(values[row].toPrecision(3))}`]));
    return range((max(names.keys()) as number) + 1).map((at) => names.get(at) ?? "");
  };
  const best = lowest(rows);
  const fill = (row: number): string =>
    SHADES[BANDS.filter((ratio) => criterion[row] - criterion[best] > (ratio - 1) * Math.abs(criterion[best])).length];
  const [x1, x2, y1, y2] = [column, line].flatMap((place) =>
    [-0.5, 0.5].map((half) => (row: number) => place(row) + half),
  );
  return {
    heading: [context.labels.method(group.method), ...context.describe(group)],
    ...{
      x: columnsAxis(namesOf(column, m), "m"),
      y: rowsAxis(namesOf(line, s), "s"),
      data: context.rowsOf(group, cells),
    },
    marks: [
      Plot.rect(cells, { x1, x2, y1, y2, fill, stroke: fill, strokeWidth: 0.5 }),
      Plot.dot([best], { x: column, y: line, r: 4, fill: "#000", stroke: "#fff" }),
    ],
  };
}

export async function criterionFigure(context: Context): Promise<Figure[]> {
  const columns = ["replicate", "k", "l", "m", "s", "criterion"];
  const groups = (await context.read("criterion", columns, [], context.most(MOST_SCENARIOS)))
    .filter((group) => byReplicate(group, 1)[0].length > 1)
    .slice(0, context.most(MOST_PANELS));
  const panels = groups.map((group) => panelOf(context, group));
  const legend = SHADES.map(
    (colour, i): Key => ({ colour, swatch: "block", label: i < BANDS.length ? `≤ ${BANDS[i]} ×` : "more" }),
  );
  return [
    {
      ...{ name: "criterion", title: "The criterion over (m, s)", panels, columns: 2, narrowest: 150 },
      caption: `Γ + penalty for each pair of the collection in the first replicate, as a multiple of its least value.${context.showing(groups)}`,
      legend: [...legend, { label: "minimum", colour: "#000", swatch: "dot" }],
      data: panels.flatMap(({ data }) => data),
    },
  ];
}
