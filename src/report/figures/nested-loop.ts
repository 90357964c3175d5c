/** The nested-loop plot of Rücker and Schwarzer (2014): every scenario along one axis, with the factors drawn under it. */

import * as Plot from "@observablehq/plot";
import { range } from "d3-array";
import { columnsAxis } from "../drawing/axes.ts";
import type { Figure, Panel } from "../drawing/figure.ts";
import { fitted, LINE_HEIGHT } from "../drawing/font.ts";
import { MOST_SERIES, stroked } from "../drawing/looks.ts";
import { capitalised } from "../grids.ts";
import type { Context } from "./context.ts";
import { type Factor, Factors, seriesKeys, seriesOf, sortedBy } from "./factors.ts";
import { type Point, type Quantity, quantitiesOf, rowOf, valueAxis } from "./quantities.ts";

const [MOST_PANELS, FEWEST_SCENARIOS, MOST_SCENARIOS, STAIR_HEIGHT] = [4, 6, 400, 14];

export const nestedLoopFigures = (context: Context): Figure[] =>
  quantitiesOf(context, ["bias", "rmse", "coverage"]).flatMap((quantity) => figureOf(context, quantity) ?? []);

/** A value for each place, as level steps. A missing one leaves a gap. */
const steps = (values: (number | undefined)[]): (number | undefined)[][] =>
  values.flatMap((value, place) => [-0.5, 0.5].map((half) => [place + half, value]));

/** For each loop, its levels in words over a staircase that has a step for each. */
function footerOf(loops: Factor[], places: Point[], width: number): ReturnType<NonNullable<Figure["footer"]>> {
  let height = 0;
  const marks = loops.map(({ label, levels, levelOf, text }) => {
    const parting = levels.some((level) => text(level).includes(",")) ? "; " : ", ";
    const lines = fitted(`${label}: ${levels.map(text).join(parting)}`, width, 8);
    const top = height;
    height += lines.length * LINE_HEIGHT + STAIR_HEIGHT + 8;
    const floor = height - 6;
    const stairs = places.map((point) => floor - (STAIR_HEIGHT * levels.indexOf(levelOf(point))) / (levels.length - 1));
    return [
      Plot.text(lines, { x: () => -0.5, y: (_, line) => top + (line + 0.5) * LINE_HEIGHT, textAnchor: "start" }),
      Plot.line(steps(stairs), { stroke: "#555", strokeWidth: 0.8 }),
    ];
  });
  return { marks, height };
}

function figureOf(context: Context, quantity: Quantity): Figure | undefined {
  const factors = new Factors(context, quantity);
  const { method, chosenFacets } = factors;
  const by = factors.chosen("series") ?? (chosenFacets.includes(method) ? undefined : method);
  const loops = factors.besides([by, ...chosenFacets]).filter(({ isKey }) => isKey);
  const settingOf = (point: Point): string => JSON.stringify(loops.map(({ levelOf }) => levelOf(point)));
  const isWanted = context.choice.type ? loops.length > 0 : loops.length > 1;
  if (!isWanted) return undefined;
  const places = sortedBy(loops, [...new Map(quantity.points.map((point) => [settingOf(point), point])).values()]);
  if (!context.choice.type && (places.length < FEWEST_SCENARIOS || places.length > MOST_SCENARIOS)) return undefined;
  const series = seriesOf(by ?? method, MOST_SERIES);
  const { facets, caption } = factors.facets([by, ...loops], MOST_PANELS);
  const cells = facets.map(({ heading, points }) => ({
    heading,
    points: points.filter((point) => series.some(({ has }) => has(point))),
  }));
  const panels = cells.map(({ heading, points }): Panel => {
    const lines = series.map(({ has, look }) => {
      const values = new Map(points.filter(has).map((point) => [settingOf(point), point.value]));
      return Plot.line(
        steps(places.map((place) => values.get(settingOf(place)))),
        stroked({ ...look, thickness: 1.1 }),
      );
    });
    const outer = range(1, places.length).filter(
      (i) => loops[0].levelOf(places[i]) !== loops[0].levelOf(places[i - 1]),
    );
    const exact = points.map((point) => ({ ...point, low: point.value, high: point.value }));
    return {
      ...{ heading, y: valueAxis(context, "y", quantity, exact) },
      x: { ...columnsAxis(places.map(() => "")), names: [] },
      marks: [
        Plot.ruleX(outer, { x: (i) => i - 0.5, stroke: "#ddd" }),
        quantity.guidesFor(points).map((guide) => Plot.ruleY([guide.value], stroked(guide))),
        lines,
      ],
    };
  });
  const shown = cells.flatMap(({ points }) => points);
  return {
    ...{ name: `${quantity.name}-nested-loop`, title: `${capitalised(quantity.label)} in every scenario` },
    caption: `Scenarios run along the axis in nested loops. Each staircase rises through a factor's levels, in the order listed.${caption}`,
    ...{ panels, columns: 1, height: () => (panels.length > 1 ? 100 : 220) },
    legend: [...(series.length > 1 ? seriesKeys(series, "line") : []), ...quantity.guidesFor(shown)],
    footer: (width) => footerOf(loops, places, width),
    data: shown.map((point) => rowOf(context, point)),
  };
}
