/** Rows that sum up the others, which people add to a spreadsheet and which must not pass for subjects. */

import { moments } from "../maths/moments.ts";

/** A row is the mean if it is within this share of a standard deviation of it, at so many times or more. */
const [ROUNDING, FEWEST_TELLING_TIMES] = [0.02, 4];

const SURE_WORDS = [
  "(sub|grand)?totals?|sums?|(geo)?means?|averages?|avg|medians?|minimum|maximum|variance|std?\\.? ?dev(\\.[sp])?",
  "quartile|percentile|quantile|(lower|upper|\\d+ ?%) ?ci",
  "(standard|std\\.?) (deviation|err(or)?)|mittelwert|durchschnitt|summe|gesamt|standardabweichung",
  "moyenne|médiane|écart.type|somme|promedio|média|mediana|suma|totale|totaal|gemiddelde",
].join("|");
/** As in "Mean", "Group 2 mean", "Mean (n = 30)" and "Total:". */
const SURE = new RegExp(`^(.+[ _])?(${SURE_WORDS})([.:]| ?[(±].*| \\p{L}.*|_\\p{L}+)?$`, "iu");
/** These also name states, countries and people. */
const DOUBTFUL =
  /^%?(s\.?d|s\.?e|s\.?e\.?m|std|var|cv|rsd|min|max|n|count|\d+(\.\d)? ?%|ci|lower|upper|range|iqr|media|all|overall)[.:]? ?(%|\(.*\))?$/i;

export const isSurelySummary = (label: string): boolean => SURE.test(label);
export const mayBeSummary = (label: string): boolean => SURE.test(label) || DOUBTFUL.test(label);

/** Those among subjects' identifiers, in the file's order, that label a summary. */
export function summariesAmong(ids: string[]): Set<string> {
  const summaries = new Set(ids.filter(isSurelySummary));
  if (ids.every((id) => summaries.has(id))) return new Set();
  const doubtful = [...ids.keys()].filter((i) => DOUBTFUL.test(ids[i]));
  const plain = doubtful.length > 0 ? ids.filter((id) => !mayBeSummary(id)) : [];
  const areNumbered = plain.length > 0 && plain.every((id) => /\d/.test(id));
  for (const i of doubtful) if (areNumbered || summaries.has(ids[i - 1])) summaries.add(ids[i]);
  return summaries;
}

/** Among numbered subjects with the same times, one that has another kind of name and the mean of their values. */
export function hiddenMean(paths: { id: string; values: Float64Array }[]): string | undefined {
  const numbered = paths.filter(({ id }) => /\d/.test(id));
  if (numbered.length < 0.6 * paths.length || numbered.length === paths.length) return undefined;
  const spreads = Array.from(paths[0].values, (_, i) =>
    moments(Float64Array.from(numbered, ({ values }) => values[i])),
  );
  if (spreads.filter(({ sd }) => sd > 0).length < FEWEST_TELLING_TIMES) return undefined;
  const isMean = (value: number, i: number): boolean => Math.abs(value - spreads[i].mean) <= ROUNDING * spreads[i].sd;
  return paths.find(({ id, values }) => !/\d/.test(id) && values.every(isMean))?.id;
}

export function summaryNote(summaries: Set<string>, file: string): string {
  const listed = [...summaries].slice(0, 10).join(", ") + (summaries.size > 10 ? ", …" : "");
  return `Left out what sums up the other subjects of ${file}: ${listed}.`;
}
