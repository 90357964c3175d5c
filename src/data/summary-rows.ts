/** Rows that sum up the others, which people add to a spreadsheet and which must not pass for subjects. */

const SURE_WORDS = [
  "(sub|grand)?totals?|sums?|(geo)?means?|averages?|avg|medians?|minimum|maximum|variance|std?\\.? ?dev(\\.[sp])?",
  "(standard|std\\.?) (deviation|err(or)?)|mittelwert|durchschnitt|summe|gesamt|standardabweichung",
  "moyenne|médiane|écart.type|somme|promedio|média|mediana|suma|totale|totaal|gemiddelde",
].join("|");
/** As in "Mean", "Group 2 mean", "Mean (n = 30)" and "Total:". */
const SURE = new RegExp(`^(.+ )?(${SURE_WORDS})([.:]| ?[(±].*| \\p{L}.*)?$`, "iu");
/** These also name states, countries and people. */
const DOUBTFUL =
  /^%?(s\.?d|s\.?e|s\.?e\.?m|std|var|cv|rsd|min|max|n|count|range|iqr|media|all|overall)[.:]? ?(%|\(.*\))?$/i;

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

export function summaryNote(summaries: Set<string>, file: string): string {
  const listed = [...summaries].slice(0, 10).join(", ") + (summaries.size > 10 ? ", …" : "");
  return `Left out what sums up the other subjects of ${file}: ${listed}.`;
}
