/** A measure over two factors at once, as shaded cells with their numbers. */

import * as Plot from "@observablehq/plot";
import { bisectRight, extent, max, range, ticks } from "d3-array";
import { columnsAxis, numberTexts, rowsAxis, rowsHeight, spansDecades } from "../drawing/axes.ts";
import type { Figure, Key, Panel } from "../drawing/figure.ts";
import { widthOf } from "../drawing/font.ts";
import { SHADES } from "../drawing/looks.ts";
import { capitalised, groupedBy } from "../grids.ts";
import { type Context, distinct, spread } from "./context.ts";
import { type Factor, Factors } from "./factors.ts";
import { type Point, type Quantity, quantitiesOf, rowOf } from "./quantities.ts";

const [MOST_PANELS, MOST_LEVELS, FEWEST_CELLS] = [12, 24, 6];
/** ColorBrewer's, from red below the ideal to blue above it. */
const DIVERGING = ["#b2182b", "#ef8a62", "#fddbc7", "#f7f7f7", "#d1e5f0", "#67a9cf", "#2166ac"];
const DARK = ["#b2182b", "#2166ac", ...SHADES.slice(3)];

export const heatMapFigures = (context: Context): Figure[] =>
  quantitiesOf(context, ["rmse", "coverage"]).flatMap((quantity) => figureOf(context, quantity) ?? []);

interface Shading {
  keys: Key[];
  colourOf(value: number): string;
}

/** Classes of values, with round bounds. */
function shadingOf({ ideal }: Quantity, values: number[]): Shading {
  const [low, high] = extent(values) as number[];
  const round = (value: number): number => Number(value.toPrecision(2));
  let bounds: number[];
  if (ideal !== undefined) {
    const step = Number(((Math.max(high - ideal, ideal - low) || 1) / 3.5).toPrecision(1));
    bounds = [-2.5, -1.5, -0.5, 0.5, 1.5, 2.5].map((steps) => ideal + steps * step);
  } else if (spansDecades(values, 20)) {
    bounds = distinct(range(1, SHADES.length).map((i) => round(low * (high / low) ** (i / SHADES.length))));
  } else {
    const choices = range(SHADES.length, 0, -1).map((count) => ticks(low, high, count).filter((at) => at > low));
    bounds = choices.find(({ length }) => length < SHADES.length) ?? [];
  }
  const colours = ideal === undefined ? spread(SHADES, bounds.length + 1) : DIVERGING;
  const texts = numberTexts(bounds);
  const [first, last] = [low, high].map((value) => bisectRight(bounds, value));
  const labelOf = (i: number): string =>
    i === last ? `≥ ${texts[i - 1] ?? round(low)}` : i === first ? `< ${texts[i]}` : `${texts[i - 1]} to ${texts[i]}`;
  return {
    keys: range(first, last + 1).map((i) => ({ swatch: "block", colour: colours[i], label: labelOf(i) })),
    colourOf: (value) => colours[bisectRight(bounds, value)],
  };
}

/** The keys with the most levels, or else the method or the term. Numbers go across, where text would have no room. */
function axesOf(factors: Factors): Factor[] {
  const [x, y] = [factors.chosen("x"), factors.chosen("y")];
  const left = factors.besides([x, y, ...factors.chosenFacets]);
  const largest = left.toSorted((a, b) => Number(b.isKey) - Number(a.isKey) || b.levels.length - a.levels.length);
  const [first, second] =
    x || y ? largest : largest.slice(0, 2).sort((a, b) => Number(b.isNumeric) - Number(a.isNumeric));
  return [x ?? first, y ?? (x ? first : second)].filter(Boolean);
}

function figureOf(context: Context, quantity: Quantity): Figure | undefined {
  const factors = new Factors(context, quantity);
  const [x, y] = axesOf(factors);
  if (!y || !(context.choice.type || (y.isKey && x.levels.length * y.levels.length >= FEWEST_CELLS))) return undefined;
  const [across, down] = [x, y].map(({ levels }) => spread(levels, context.most(MOST_LEVELS)));
  const { facets, columns, caption } = factors.facets([x, y], MOST_PANELS);
  const isShown = (point: Point): boolean => across.includes(x.levelOf(point)) && down.includes(y.levelOf(point));
  const shown = facets.flatMap(({ points }) => points.filter(isShown));
  // Terms have units of their own, and so shades of their own, unless the measure is a share.
  const isShared = ["tests", "coverage"].includes(quantity.name) || [x, y].includes(factors.term);
  const scaleOf = ({ term }: Point): string => (isShared ? "" : term);
  const shadings = new Map(
    [...groupedBy(shown, scaleOf)].map(([scale, own]) => [
      scale,
      shadingOf(
        quantity,
        own.map(({ value }) => value),
      ),
    ]),
  );
  const text = ({ value }: Point): string => numberTexts([Number(value.toPrecision(Math.abs(value) < 100 ? 2 : 3))])[0];
  const widest = (max(shown, (point) => widthOf(text(point))) as number) + 4;
  const panels = facets.flatMap(({ heading, points: all }): Panel[] => {
    const points = all.filter(isShown);
    if (points.length === 0) return [];
    const { colourOf, keys } = shadings.get(scaleOf(points[0])) as Shading;
    const cells = points.map((point) => ({
      ...{ x: across.indexOf(x.levelOf(point)), y: down.indexOf(y.levelOf(point)) },
      ...{ fill: colourOf(point.value), text: text(point) },
    }));
    type Cell = (typeof cells)[number];
    const edge = (side: "x" | "y", half: number) => (cell: Cell) => cell[side] + half;
    const edges = { x1: edge("x", -0.5), x2: edge("x", 0.5), y1: edge("y", -0.5), y2: edge("y", 0.5) };
    const numbers = Plot.text(cells, {
      ...{ x: "x", y: "y", text: "text", fill: ({ fill }: Cell) => (DARK.includes(fill) ? "#fff" : "#000") },
      render: (index, scales, values, frame, context, next) =>
        frame.width >= widest * across.length && frame.height >= 11 * down.length
          ? (next?.(index, scales, values, frame, context) ?? null)
          : null,
    });
    return [
      {
        ...{ heading, legend: shadings.size > 1 ? spread(keys, 2) : [] },
        x: columnsAxis(across.map(x.text), x.isNumeric ? x.label : undefined),
        y: rowsAxis(down.map(y.text), y.isNumeric ? y.label : undefined),
        marks: [Plot.rect(cells, { ...edges, fill: "fill", stroke: "#fff", strokeWidth: 0.5 }), numbers],
      },
    ];
  });
  const thinned =
    across.length < x.levels.length || down.length < y.levels.length ? " It has a spread of the levels." : "";
  const title: Key = { label: quantity.label, swatch: "none", colour: "" };
  return {
    ...{ name: `${quantity.name}-heat-map`, title: `${capitalised(quantity.label)} by ${x.label} and ${y.label}` },
    caption: `Each cell is one value, with no Monte Carlo error. An empty cell has none.${shadings.size > 1 ? " Each term has its own shades, of which the ends are shown." : ""}${caption}${thinned}`,
    ...{ panels, columns, narrowest: Math.max(90, Math.min(widest * across.length, 280)) },
    height: () => Math.max(70, rowsHeight(down.map(y.text), 1)),
    legend: [title, ...(shadings.size > 1 ? [] : [...shadings.values()][0].keys)],
    data: shown.map((point) => rowOf(context, point)),
  };
}
