/** The flags of `ranef report`. The report checks their values. */

import { InputError } from "../errors.ts";
import type { ReportOptions } from "../report/options.ts";
import { listOf } from "./values.ts";

const flag = (describe: string, coerce: (text: string) => unknown = String) =>
  ({ type: "string", requiresArg: true, describe, coerce }) as const;

/** What is no number stays text, so that the message can quote it. */
const numberOf = (text: string): unknown => (Number.isFinite(Number(text || "x")) ? Number(text) : text);
const numbersOf = (text: string): unknown[] => listOf(text).map(numberOf);

/** A comma inside brackets belongs to a law or a list. A key may come twice, to keep two of its levels. */
function conditionsOf(text: string): Record<string, string[]> {
  const levels = new Map<string, string[]>();
  for (const condition of text.split(/,(?![^([{]*[)\]}])/)) {
    const [, key, level] = /^\s*(.+?)\s*=\s*(.+?)\s*$/.exec(condition) ?? [];
    if (!key) throw new InputError(`--where takes KEY=LEVEL, as in design.subjects=100, not "${condition}".`);
    levels.set(key, [...(levels.get(key) ?? []), level]);
  }
  return Object.fromEntries(levels);
}

const OF_FILES = {
  out: { ...flag("Where to write"), defaultDescription: "the result folder" },
  figures: { ...flag("Formats of the figures, from svg, pdf and png", listOf), defaultDescription: "svg" },
  font: flag("A .ttf or .otf file, for the text of PDF and PNG"),
  study: flag("A study file to take labels and figures from"),
};

const OF_ANY_FIGURE = {
  terms: flag("Terms to draw, separated by commas", listOf),
  methods: flag("Methods to draw, separated by commas", listOf),
  where: flag("Levels to draw, as KEY=LEVEL,KEY=LEVEL", conditionsOf),
  width: flag("Of a figure, in millimetres", numberOf),
};

export const REPORT_FLAGS = {
  ...{ ...OF_FILES, ...OF_ANY_FIGURE },
  draw: flag("The type of one more figure, such as curve, power, nested-loop or heat-map"),
};

export const FIGURE_FLAGS = {
  measure: flag("What to show, such as bias or rmse"),
  x: flag("A swept key, method or term"),
  y: flag("The same, for the rows of a heat map"),
  series: flag("The same, for the lines of a panel"),
  facets: flag("The same, for the panels, separated by commas", listOf),
  against: flag("The method that the others are drawn against"),
  target: flag("Where to draw a line, such as the power to reach", numberOf),
  slope: { type: "boolean", describe: "Fit the slope on log axes" },
  "x-scale": flag("linear or log"),
  "y-scale": flag("linear or log"),
  "x-limits": flag("LOW,HIGH", numbersOf),
  "y-limits": flag("LOW,HIGH", numbersOf),
  "x-label": flag("The axis's title"),
  "y-label": flag("The axis's title"),
  columns: flag("Of panels", numberOf),
  height: flag("In millimetres", numberOf),
} as const;

export function reportOptionsOf(flags: Record<string, unknown>): ReportOptions {
  const given = (names: object): Record<string, unknown> =>
    Object.fromEntries(
      Object.keys(names).flatMap((name) => (name in flags ? [[name.replace("-", "_"), flags[name]]] : [])),
    );
  const figure = given(OF_ANY_FIGURE);
  if ("draw" in flags)
    return { ...given(OF_FILES), draw: { type: flags.draw, ...figure, ...given(FIGURE_FLAGS) } } as ReportOptions;
  const idle = Object.keys(FIGURE_FLAGS).find((name) => name in flags);
  if (idle) throw new InputError(`--${idle} is about one figure. Name its type with --draw.`);
  return { ...given(OF_FILES), ...figure };
}
