/** Each measure against each swept key, with its Monte Carlo error. */

import * as Plot from "@observablehq/plot";
import type { Measure } from "../../results/measures/measures.ts";
import { REJECTIONS } from "../../results/measures/rejections.ts";
import type { Level, Summary } from "../../results/tables/views.ts";
import { capitalised, groupedBy, headingOf } from "../grids.ts";
import { CHARACTER_WIDTH, colourOf, type Figure, logScale, MOST_SERIES, type Panel, shortened, WIDTH } from "../svg.ts";
import { type Context, indices, spread } from "./context.ts";

const [MOST_KEYS, MOST_PANELS, MOST_LEVELS, MOST_LABELS] = [3, 12, 40, 16];
const TARGETS: Record<string, number> = { bias: 0, coverage: 0.95 };

interface Point extends Measure {
  level: Level;
  series: string;
}

/** What one figure measures. A test's three measures are one series. */
interface Subject {
  name: string;
  label: string;
  terms: string[];
  points(summary: Summary, term: string): (Measure & { series: string })[];
}

function subjectsOf({ summaries, terms, methods }: Context): Subject[] {
  const measure = (name: string, label: string): Subject => ({
    ...{ name, label, terms },
    points: ({ terms, method }, term) =>
      [terms.get(term)?.measures.get(name) ?? []].flat().map((each) => ({ ...each, series: method })),
  });
  const has = (name: string): boolean =>
    summaries.some((summary) => terms.some((term) => summary.terms.get(term)?.measures.has(name)));
  const names = has("bias") ? ["bias", "rmse", "coverage", "empirical_se", "model_se"] : ["mean"];
  const tests: Subject = {
    ...{ name: "tests", label: "rejection rate", terms: [""] },
    points: ({ terms, method }) =>
      [...terms.values()].flatMap(({ name, measures }) =>
        REJECTIONS.flatMap((kind) => measures.get(kind) ?? []).map((each) => ({
          ...each,
          series: methods.length > 1 ? `${name} (${method})` : name,
        })),
      ),
  };
  return [
    tests,
    ...(terms[0] === "ise"
      ? [{ ...measure("mean", "MISE"), name: "mise" }]
      : names.map((name) => measure(name, headingOf(name)))),
  ];
}

export function measureFigures(context: Context): Figure[] {
  const { summaries, keys } = context;
  const distinct = (...axes: number[]): number =>
    new Set(summaries.map(({ levels }) => JSON.stringify(axes.map((axis) => levels[axis])))).size;
  const follows = (axis: number, leader: number): boolean => distinct(axis, leader) === distinct(leader);
  // Of keys that are zipped, the first speaks for all.
  const free = indices(keys.length).filter(
    (axis) => distinct(axis) > 1 && !indices(axis).some((earlier) => follows(axis, earlier)),
  );
  const isNumeric = (axis: number): number => Number(typeof summaries[0].levels[axis] === "number");
  const chosen = free.toSorted((a, b) => isNumeric(b) - isNumeric(a) || distinct(b) - distinct(a)).slice(0, MOST_KEYS);
  if (chosen.length === 0 && context.methods.length === 1) return [];
  return subjectsOf(context).flatMap((subject, place) =>
    (chosen.length > 0 ? chosen : [undefined])
      // The two standard errors get the first key only.
      .slice(0, place > 3 ? 1 : MOST_KEYS)
      .flatMap(
        (axis) =>
          figureOf(
            context,
            subject,
            axis,
            free.filter((other) => other !== axis),
          ) ?? [],
      ),
  );
}

function figureOf(
  context: Context,
  { name, label, terms, points }: Subject,
  axis: number | undefined,
  others: number[],
): Figure | undefined {
  const slices = [...groupedBy(context.summaries, (summary) => context.describe(summary, others))];
  const shown = spread(slices, Math.max(1, Math.floor(MOST_PANELS / terms.length)));
  const cells = shown
    .flatMap(([, summaries]) =>
      terms.slice(0, 2 * MOST_PANELS).map((term) => {
        const own = summaries.flatMap((summary) =>
          points(summary, term).map((point) => ({
            ...point,
            level: axis === undefined ? summary.method : summary.levels[axis],
          })),
        );
        const heading = [
          terms.length > 1 ? term : "",
          ...(shown.length > 1 ? others.map((other) => context.describe(summaries[0], [other])).slice(0, 4) : []),
        ]
          .filter(Boolean)
          .join("\n");
        return { heading, term, points: own.filter(({ value }) => Number.isFinite(value)) };
      }),
    )
    .filter(({ points }) => points.length > 0);
  if (cells.length === 0) return undefined;

  const series = [...new Set(cells.flatMap(({ points }) => points.map((point) => point.series)))].slice(0, MOST_SERIES);
  const colour = (each: string): string => (name === "tests" ? colourOf(series.indexOf(each)) : context.colourOf(each));
  const levels = [...new Set(cells.flatMap(({ points }) => points.map(({ level }) => level)))];
  const isNumeric = typeof levels[0] === "number";
  const labelWidth = isNumeric
    ? 0
    : CHARACTER_WIDTH * Math.min(44, Math.max(...levels.map((level) => `${level}`.length))) + 14;
  const columns = Math.min(cells.length === 4 || labelWidth > 70 ? 2 : 3, labelWidth > 170 ? 1 : 3);
  const kept = isNumeric
    ? spread(
        (levels as number[]).toSorted((a, b) => a - b),
        MOST_LEVELS,
      )
    : spread(levels, MOST_LABELS);
  const key = axis === undefined ? "method" : context.shortKey(axis);
  const target = name === "tests" ? 0.05 : TARGETS[name];
  const panels = cells.map(({ heading, term, points }, i): Panel => {
    const own = points.filter((point) => series.includes(point.series) && kept.includes(point.level));
    const style = {
      series: axis === undefined ? [] : series,
      colour,
      target,
      label,
      // Panels of one term share a scale.
      peers: cells.flatMap((cell) =>
        cell.term === term ? cell.points.filter((point) => series.includes(point.series)) : [],
      ),
      isShare: name === "tests" || name === "coverage",
    };
    if (!isNumeric) return { heading, ...labelledPanel(own, kept, style), marginLeft: Math.max(labelWidth, 48) };
    const panel = numericPanel(own, key, style);
    return { heading, ...panel, y: { ...panel.y, label: i % columns === 0 ? label : null }, marginLeft: 58 };
  });
  const slice =
    shown.length === 1 && others.length > 0
      ? ` At ${shown[0][0]}.`
      : shown.length < slices.length
        ? ` For ${shown.length} of ${slices.length} settings of the other keys.`
        : "";
  const rows = kept.length * (axis === undefined ? 1 : series.length);
  return {
    name: `${name}-by-${key}`,
    title: `${capitalised(label)} by ${axis === undefined ? key : context.keys[axis]}`,
    caption: `Bars are 95% Monte Carlo intervals.${name === "tests" ? " The rate is the type I error where the null hypothesis holds, and the power elsewhere. The line is at 0.05." : ""}${slice}${kept.length < levels.length ? ` For ${kept.length} of ${levels.length} levels.` : ""}${context.methods.length > MOST_SERIES && axis !== undefined ? ` For the first ${MOST_SERIES} methods.` : ""}`,
    ...{ panels, columns },
    height: isNumeric ? undefined : Math.min(WIDTH / 2, 52 + 14 * kept.length + 8 * rows),
    legend:
      axis === undefined || series.length < 2 ? [] : series.map((each) => ({ label: each, colour: colour(each) })),
  };
}

interface Style {
  series: string[];
  colour(series: string): string;
  target?: number;
  label: string;
  isShare: boolean;
  peers: Point[];
}

const GUIDE = { stroke: "#888", strokeDasharray: "3 3" };

function boundsOf({ isShare }: Style): ((point: Point) => number)[] {
  return [-1.96, 1.96].map(
    (z) =>
      ({ value, mcse }) =>
        isShare ? Math.min(Math.max(value + z * mcse, 0), 1) : value + z * (mcse || 0),
  );
}

const spansDecades = (values: number[], ratio: number): boolean =>
  Math.min(...values) > 0 && Math.max(...values) >= ratio * Math.min(...values);

/** Where a few positive levels are set nearer to equal ratios than to equal gaps, the axis is logarithmic. */
function isGeometric(levels: number[]): boolean {
  const middle = levels[levels.length >> 1] / 2 + levels[(levels.length - 1) >> 1] / 2;
  const [low, high] = [levels[0], levels[levels.length - 1]];
  return spansDecades(levels, 8) && Math.abs(middle - Math.sqrt(low * high)) < Math.abs(middle - (low + high) / 2);
}

function valueScale(style: Style): Plot.ScaleOptions {
  const ends = [
    ...boundsOf(style).flatMap((bound) => style.peers.map(bound)),
    ...(style.target === undefined ? [] : [style.target]),
  ];
  const domain = [ends.reduce((a, b) => Math.min(a, b)), ends.reduce((a, b) => Math.max(a, b))];
  return { domain, inset: 6, ...(style.target === undefined && spansDecades(domain, 30) && logScale(domain)) };
}

/** Whether each of a few levels has room for its own label. */
function canLabel(levels: number[], place: (level: number) => number): boolean {
  const span = place(levels[levels.length - 1]) - place(levels[0]);
  const isApart = (level: number, i: number): boolean => i === 0 || place(level) - place(levels[i - 1]) >= 0.18 * span;
  return levels.every((level, i) => `${level}`.length <= 5 && isApart(level, i));
}

function numericPanel(points: Point[], key: string, style: Style): Panel {
  const { series, colour, target } = style;
  const levels = [...new Set(points.map(({ level }) => level as number))].sort((a, b) => a - b);
  const [y1, y2] = boundsOf(style);
  const marks = series.flatMap((each, i) => {
    const own = points
      .filter((point) => point.series === each)
      .sort((a, b) => (a.level as number) - (b.level as number));
    const common = {
      x: "level",
      dx: levels.length <= 12 ? 3 * (i - (series.length - 1) / 2) : 0,
      stroke: colour(each),
    };
    return [
      Plot.ruleX(own, { ...common, y1, y2 }),
      Plot.line(own, { ...common, y: "value", strokeWidth: 1.2 }),
      Plot.dot(own, { ...common, y: "value", r: levels.length <= 12 ? 2 : 0.8, fill: colour(each) }),
    ];
  });
  const ticks = canLabel(levels, isGeometric(levels) ? Math.log : Number) ? levels : undefined;
  return {
    x: {
      label: key,
      inset: 12,
      ticks,
      ...(isGeometric(levels) && (ticks ? { type: "log" } : logScale(levels))),
    },
    y: valueScale(style),
    marks: [target === undefined ? null : Plot.ruleY([target], GUIDE), ...marks],
  };
}

function labelledPanel(points: Point[], levels: Level[], style: Style): Panel {
  const { series, colour, target, label } = style;
  const [x1, x2] = boundsOf(style);
  const y = ({ level, series: each }: Point): number =>
    levels.indexOf(level) + (series.length > 1 ? 0.6 * ((series.indexOf(each) + 0.5) / series.length - 0.5) : 0);
  const paint = ({ series }: Point): string => colour(series);
  return {
    x: { label, ...valueScale(style) },
    y: {
      domain: [levels.length - 0.5, -0.5],
      ticks: indices(levels.length),
      tickFormat: (i: number) => shortened(levels[i], 44),
    },
    color: { type: "identity" },
    marks: [
      target === undefined ? null : Plot.ruleX([target], GUIDE),
      Plot.ruleY(points, { y, x1, x2, stroke: paint }),
      Plot.dot(points, { y, x: "value", r: 2.6, fill: paint }),
    ],
  };
}
