/** The observations of one data set beside their predictions, which several figures share. */

import type { Group } from "../../results/tables/views.ts";
import { spansDecades } from "../drawing/axes.ts";
import { groupedBy } from "../grids.ts";
import { byReplicate, type Context } from "./context.ts";

export const MOST_FITS = 3;
const NUMBERS = ["replicate", "x", "y", "censoring", "typical", "individual", "residual"];

/** One method's rows of one response, in the first replicate. */
export interface Response {
  group: Group;
  /** Empty where the model has only one. */
  name: string;
  label: string;
  along: string;
  rows: number[];
  /** What tells its panels from those of the other methods and responses. */
  heading: string[];
}

export function responsesIn(context: Context, groups: Group[]): Response[] {
  return groups.slice(0, context.most(MOST_FITS)).flatMap((group) =>
    [...groupedBy(byReplicate(group, 1)[0], (row) => group.texts.response[row] ?? "")].map(([name, rows]) => ({
      ...{ group, name, rows, along: group.texts.along[0] ?? "" },
      label: name || `${context.results.study.data?.response ?? "response"}`,
      heading: [[context.methodOf(group), name].filter(Boolean).join(", ")],
    })),
  );
}

export const fittedResponses = async (context: Context): Promise<Response[]> =>
  responsesIn(context, await context.read("fits", NUMBERS, ["subject", "response", "along"], 1));

/** Concentrations span decades, though a few of them may be 0, as before a dose. */
export function needsLog(values: number[]): boolean {
  const positive = values.filter((value) => value > 0);
  const isNeverNegative = values.every((value) => !(value < 0));
  return isNeverNegative && positive.length >= 0.8 * values.length && spansDecades(positive, 50);
}

export const LOG_CAPTION = " Values that are not positive are left off a log axis.";
