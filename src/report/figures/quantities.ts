/** What the figures of measures show: a measure of some terms, or the tests' rejections. */

import { SettingError } from "../../errors.ts";
import type { Measure } from "../../results/measures/measures.ts";
import { REJECTIONS } from "../../results/measures/rejections.ts";
import type { Keys } from "../../results/tables/views.ts";
import { axisOver, spansDecades } from "../drawing/axes.ts";
import type { Axis, Key, Row } from "../drawing/figure.ts";
import { DASHED_GUIDE, GUIDE } from "../drawing/looks.ts";
import { headingOf } from "../grids.ts";
import { Z_95 } from "../interval.ts";
import { type Context, distinct } from "./context.ts";

export interface Point extends Measure, Keys {
  term: string;
  /** The ends of its 95% Monte Carlo interval. */
  low: number;
  high: number;
}

/** A line at a value to compare with. */
export interface Guide extends Key {
  value: number;
}

export interface Quantity {
  /** For the names of files. `tests` are the rejections, and `mise` the mean of the ISE. */
  name: string;
  label: string;
  points: Point[];
  /** The value that a good method has, where it is neither the least nor the greatest. */
  ideal?: number;
  guidesFor(points: Point[]): Guide[];
}

const IDEALS: Record<string, [number, string]> = { bias: [0, "no bias"], coverage: [0.95, "nominal 0.95"] };
const [USUAL_LEVEL, USUAL_POWER] = [0.05, 0.8];

const guide = (value: number, label: string, look = GUIDE): Guide => ({ value, label, swatch: "line", ...look });

function pointsOf({ summaries }: Context, measures: string[], termsOf: (terms: string[]) => string[]): Point[] {
  const isShare = measures === REJECTIONS || measures[0] === "coverage";
  const kept = (end: number): number => (isShare ? Math.min(Math.max(end, 0), 1) : end);
  const points: Point[] = [];
  for (const { terms, scenario, levels, method } of summaries)
    for (const term of termsOf([...terms.keys()]))
      for (const measure of measures) {
        const { value = Number.NaN, mcse = Number.NaN, n = 0 } = terms.get(term)?.measures.get(measure) ?? {};
        if (!Number.isFinite(value)) continue;
        const reach = Z_95 * (mcse || 0);
        const [low, high] = [kept(value - reach), kept(value + reach)];
        points.push({ scenario, levels, method, term, measure, value, mcse, n, low, high });
      }
  return points;
}

export function rejections(context: Context): Quantity {
  const points = pointsOf(context, REJECTIONS, (terms) => context.narrowed(terms));
  const { target = USUAL_POWER } = context.choice;
  const levelOf = (test: string): number =>
    (context.results.study.tests?.[test] as { level?: number })?.level ?? USUAL_LEVEL;
  const kinds = distinct(points.map(({ measure }) => measure));
  return {
    ...{ name: "tests", points, label: headingOf(kinds.length === 1 ? kinds[0] : "rejection") },
    guidesFor: (own) => [
      ...distinct(own.filter(({ measure }) => measure !== "selection").map(({ term }) => levelOf(term))).map((level) =>
        guide(level, `level ${level}`),
      ),
      ...(own.some(({ measure }) => measure !== "type_1_error")
        ? [guide(target, `target power ${target}`, DASHED_GUIDE)]
        : []),
    ],
  };
}

function measured(context: Context, measure: string): Quantity {
  const { terms, choice } = context;
  const isMise = measure === "mean" && `${terms}` === "ise";
  const ofTerm = terms.length === 1 ? ` of ${context.termLabel(terms[0])}` : "";
  const guides = [
    ...(IDEALS[measure] ? [guide(...IDEALS[measure])] : []),
    ...(choice.target === undefined ? [] : [guide(choice.target, `target ${choice.target}`, DASHED_GUIDE)]),
  ];
  return {
    ...{
      name: isMise ? "mise" : measure,
      label: isMise ? "MISE" : headingOf(measure) + ofTerm,
      ideal: IDEALS[measure]?.[0],
    },
    ...{ points: pointsOf(context, [measure], () => terms), guidesFor: () => guides },
  };
}

/** The chosen measure. Or else some `usual` ones, of which a chosen figure takes the first, or with no truth the mean. */
export function quantitiesOf(context: Context, usual: string[]): Quantity[] {
  const { summaries, terms, choice } = context;
  const hasTruth = summaries.some((summary) => terms.some((term) => summary.terms.get(term)?.measures.has("bias")));
  const measures = choice.measure ? [choice.measure] : hasTruth ? usual : ["mean"];
  return measures
    .slice(0, choice.type ? 1 : undefined)
    .map((measure) => (measure === "rejection" ? rejections(context) : measured(context, measure)))
    .filter(({ points }) => points.length > 0);
}

/** The axis of a quantity, for the points that share it. `isRate` asks for logarithms whatever their span. */
export function valueAxis(
  context: Context,
  side: "x" | "y",
  quantity: Quantity,
  points: Point[],
  isRate = false,
): Axis {
  const { name, label, ideal } = quantity;
  const values = points.map(({ value }) => value);
  if (context.isLog(side, false) && !spansDecades(values, 1))
    throw new SettingError([`${side}_scale`], `A log axis cannot show the ${label}, which is not always positive.`);
  const isLog = context.isLog(side, name !== "tests" && ideal === undefined && spansDecades(values, isRate ? 1 : 20));
  // An interval that nears 0 would stretch a log axis without end.
  const ends = points.flatMap(({ value, low, high }) => [isLog ? Math.max(low, value / 3) : low, high]);
  const guides = quantity.guidesFor(points).map(({ value }) => value);
  return axisOver([...ends, ...guides, ...(name === "tests" ? [0] : [])], { label, isLog });
}

export function rowOf(context: Context, point: Point): Row {
  const { term, measure, value, mcse, n } = point;
  return { ...context.identify(point), term, measure, value, mcse, n };
}
