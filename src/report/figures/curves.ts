/** A measure or the tests' rejections against one factor, with Monte Carlo errors. */

import * as Plot from "@observablehq/plot";
import { median } from "d3-array";
import { SettingError } from "../../errors.ts";
import { axisOver, placeInRow, rowsAxis, rowsHeight, spansDecades } from "../drawing/axes.ts";
import type { Axis, Figure, Key, Panel } from "../drawing/figure.ts";
import { dotted, lookOf, MOST_SERIES, stroked } from "../drawing/looks.ts";
import { capitalised, groupedBy } from "../grids.ts";
import { rateOf } from "../rate.ts";
import { type Context, spread } from "./context.ts";
import { type Factor, Factors, type Series, seriesKeys, seriesOf, sortedBy } from "./factors.ts";
import { type Guide, type Point, type Quantity, quantitiesOf, rejections, rowOf, valueAxis } from "./quantities.ts";

const [MOST_KEYS, MOST_PANELS, MOST_LEVELS, MOST_LABELS, MOST_KEY_SERIES] = [3, 12, 40, 16, 6];

export const curveFigures = (context: Context): Figure[] =>
  quantitiesOf(context, ["bias", "rmse", "coverage", "empirical_se", "model_se"]).flatMap((quantity) =>
    figuresOf(context, quantity),
  );

export function powerFigures(context: Context): Figure[] {
  const quantity = rejections(context);
  return quantity.points.length > 0 ? figuresOf(context, quantity) : [];
}

function figuresOf(context: Context, quantity: Quantity): Figure[] {
  const factors = new Factors(context, quantity);
  const { ranked, method, term } = factors;
  const isShare = quantity.name === "tests" || quantity.name === "coverage";
  // Only shares have one scale for all terms.
  const unswept = [method, ...(isShare ? [term] : [])].filter(({ levels }) => levels.length > 1).slice(0, 1);
  const usual = ranked.length > 0 ? ranked.slice(0, quantity.name.endsWith("_se") ? 1 : MOST_KEYS) : unswept;
  const taken = [factors.chosen("series"), ...factors.chosenFacets];
  const spare = [...usual, method, term].find((factor) => !taken.includes(factor));
  const chosen = factors.chosen("x") ?? spare;
  return (context.choice.type ? (chosen ? [chosen] : []) : usual).map((x) => figureOf(context, quantity, factors, x));
}

/** The methods, or where there is one the tests, or else a key with few levels. */
function seriesFactor(factors: Factors, { name }: Quantity, x: Factor): Factor | undefined {
  const left = factors.besides([x, ...factors.chosenFacets]);
  const keys = left.filter(({ isKey, levels }) => isKey && levels.length <= MOST_KEY_SERIES).reverse();
  const usual = [factors.method, ...(name === "tests" ? [factors.term] : []), ...keys];
  return factors.chosen("series") ?? usual.find((factor) => left.includes(factor));
}

/** Levels that are set nearer to equal ratios than to equal gaps, or that span two decades, get a log axis. */
function levelAxis(context: Context, { label }: Factor, levels: number[], isRate: boolean): Axis {
  const [low, middle, high] = [levels[0], median(levels) as number, levels[levels.length - 1]];
  if (context.isLog("x", false) && low <= 0)
    throw new SettingError(["x_scale"], `A log axis cannot show ${label} = ${low}.`);
  const isGeometric = Math.abs(middle - Math.sqrt(low * high)) < Math.abs(middle - (low + high) / 2);
  const isLog = context.isLog("x", spansDecades(levels, isRate ? 1 : isGeometric ? 8 : 100));
  const ticks = levels.every((level) => `${level}`.length <= 6) ? levels : undefined;
  return axisOver(levels, { label, isLog, ticks, inset: 12 });
}

function hasSlope({ choice }: Context, { name, points }: Quantity, x: Factor): boolean {
  if (choice.slope && !(x.isNumeric && spansDecades(x.levels as number[], 1) && x.levels.length > 1))
    throw new SettingError(["slope"], `A slope needs two or more positive numbers along x, which ${x.name} lacks.`);
  if (choice.slope && points.some(({ value }) => value <= 0))
    throw new SettingError(["slope"], "A slope on log axes needs a measure that is always positive.");
  const isSize = x.isNumeric && x.name.split(".").at(-1) === "subjects";
  return choice.slope ?? (isSize && x.levels.length > 2 && (name === "mise" || name === "rmse"));
}

function figureOf(context: Context, quantity: Quantity, factors: Factors, x: Factor): Figure {
  const by = seriesFactor(factors, quantity, x);
  const series: Series[] = by ? seriesOf(by, MOST_SERIES) : [{ look: lookOf(0), label: "", has: () => true }];
  const { facets, columns, caption } = factors.facets([x, by], MOST_PANELS);
  const levels = spread(x.levels, context.most(x.isNumeric ? MOST_LEVELS : MOST_LABELS));
  const kept = new Set(levels);
  const isRate = hasSlope(context, quantity, x);
  const cells = facets.map(({ heading, points }) => {
    const lines = series.map(({ has, look }) => {
      const all = sortedBy([x], points.filter(has));
      const rate = isRate ? rateOf(all.map((point) => ({ ...point, x: Number(x.levelOf(point)) }))) : undefined;
      return { look, rate, points: all.filter((point) => kept.has(x.levelOf(point))) };
    });
    return { heading, lines, points: lines.flatMap((line) => line.points) };
  });
  const shown = cells.flatMap(({ points }) => points);
  // Panels of one term share a scale, and so do all that show shares.
  const scaleOf = ({ term }: Point): string =>
    quantity.name === "tests" || [x, by].includes(factors.term) ? "" : term;
  const peers = groupedBy(shown, scaleOf);
  const panels = cells
    .filter(({ points }) => points.length > 0)
    .map(({ heading, lines, points }): Panel => {
      const values = valueAxis(context, x.isNumeric ? "y" : "x", quantity, peers.get(scaleOf(points[0])) ?? [], isRate);
      const guides = quantity.guidesFor(points);
      const drawn = x.isNumeric
        ? {
            x: levelAxis(context, x, levels as number[], isRate),
            y: values,
            marks: lineMarks(lines, x, values, guides),
          }
        : { x: values, y: rowsAxis(levels.map(x.text)), marks: rowMarks(lines, x, levels, values, guides, !by) };
      return { heading, legend: slopeKeys(lines), ...drawn };
    });
  const sentences = [
    "Bars are 95% Monte Carlo intervals.",
    quantity.name === "tests" &&
      " The rate is the type I error where the null hypothesis holds, and the power elsewhere.",
    isRate && " Slopes are those of least squares on log axes.",
    caption,
    levels.length < x.levels.length && ` This shows ${levels.length} of ${x.levels.length} levels.`,
    by && series.length < by.levels.length && ` This shows the first ${series.length} of ${by.levels.length} series.`,
  ];
  return {
    name: `${quantity.name}-by-${x.short}`,
    title: `${capitalised(quantity.label)} by ${x.isKey ? context.labels.key(x.name) : x.name}`,
    ...{ caption: sentences.filter(Boolean).join(""), panels, columns },
    height: x.isNumeric ? undefined : () => rowsHeight(levels.map(x.text), series.length),
    legend: [...(by ? seriesKeys(series, x.isNumeric ? "both" : "dot") : []), ...quantity.guidesFor(shown)],
    data: cells.flatMap(({ lines }) =>
      lines.flatMap(({ points, rate }) =>
        points.map((point) => ({
          ...rowOf(context, point),
          ...(rate && { slope: rate.slope, slope_mcse: rate.mcse }),
        })),
      ),
    ),
  };
}

interface Line {
  look: Series["look"];
  points: Point[];
  rate: ReturnType<typeof rateOf>;
}

function slopeKeys(lines: Line[]): Key[] {
  const keys = lines.flatMap(({ look, rate }): Key[] =>
    rate
      ? [
          {
            ...look,
            swatch: lines.length > 1 ? "dot" : "none",
            label: rate.slope.toFixed(2).replace("-0.00", "0.00").replace("-", "−"),
          },
        ]
      : [],
  );
  return keys.length > 0 ? [{ label: "slope", swatch: "none", colour: "" }, ...keys] : [];
}

/** On a log axis, a bar that would pass 0 ends at the edge. */
const lowerEnd =
  ({ isLog, domain }: Axis) =>
  (point: Point) =>
    isLog ? Math.max(point.low, domain[0]) : point.low;

function lineMarks(lines: Line[], { levelOf, levels }: Factor, values: Axis, guides: Guide[]): Plot.Markish[] {
  const isSparse = levels.length <= 12;
  return [
    guides.map((guide) => Plot.ruleY([guide.value], stroked(guide))),
    lines.map(({ look, points }, i) => {
      const at = { x: levelOf, dx: isSparse ? Math.min(3, 14 / lines.length) * (i - (lines.length - 1) / 2) : 0 };
      return [
        Plot.ruleX(points, { ...at, y1: lowerEnd(values), y2: "high", stroke: look.colour, strokeWidth: 0.8 }),
        Plot.line(points, { ...at, y: "value", ...stroked(look) }),
        Plot.dot(points, { ...at, y: "value", ...dotted(look, isSparse ? 2.6 : 1.4) }),
      ];
    }),
  ];
}

function rowMarks(lines: Line[], x: Factor, levels: Factor["levels"], values: Axis, guides: Guide[], isAlone: boolean) {
  // Rows of methods keep the looks that those have in the other figures.
  const sets =
    isAlone && x.name === "method"
      ? lines[0].points.map((point) => ({ look: x.lookOf(point.method), points: [point] }))
      : lines;
  return [
    guides.map((guide) => Plot.ruleX([guide.value], stroked(guide))),
    sets.map(({ look, points }, i) => {
      const y = (point: Point): number => placeInRow(levels.indexOf(x.levelOf(point)), isAlone ? 0 : i, lines.length);
      return [
        Plot.ruleY(points, { y, x1: lowerEnd(values), x2: "high", stroke: look.colour }),
        Plot.dot(points, { y, x: "value", ...dotted(look) }),
      ];
    }),
  ];
}
