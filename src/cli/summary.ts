import { counted } from "../errors.ts";
import type { Measure } from "../results/measures.ts";
import type { Summary } from "../results/tables.ts";
import type { Scenario, Study } from "../study/study.ts";
import { label } from "../study/sweep.ts";
import { formatTable, withError } from "./format.ts";

export const MOST_PRINTED_ROWS = 300;
const MOST_NOTES = 20;

const HEADINGS = new Map([
  ["mean", "mean"],
  ["bias", "bias"],
  ["empirical_se", "empirical SE"],
  ["model_se", "model SE"],
  ["rmse", "RMSE"],
  ["coverage", "coverage"],
]);

export const levelsOf = ({ axes }: Study, { levels }: Scenario): string[] =>
  axes.map(({ values }, i) => label(values[levels[i]]));

function cell(measures: Measure[] | undefined, name: string): string {
  const found = measures?.find(({ measure }) => measure === name);
  return found ? withError(found.value, found.mcse) : "";
}

const usable = (measures: Measure[] | undefined, name = "mean"): string =>
  `${measures?.find(({ measure }) => measure === name)?.n ?? ""}`;

export function formatSummary(study: Study, summaries: Summary[]): string {
  const byMethod = study.family.summaryRows === "methods";
  let rows = 0;
  const shown = summaries.filter(({ terms }, i) => {
    rows += byMethod ? 1 : terms.size;
    return i === 0 || rows <= MOST_PRINTED_ROWS;
  });
  const tables = byMethod ? [methodRows(study, shown)] : shown.map((summary) => termRows(study, summary));
  const more = shown.length < summaries.length ? ["The rest is in summary.arrow."] : [];
  const legend = summaries.some(({ scenario }) => scenario.replicates > 1)
    ? ["Monte Carlo standard errors are in brackets."]
    : [];
  return [...tables, [...legend, ...more].join(" ")].filter(Boolean).join("\n\n");
}

/** A row for each scenario and method: its MISE, and the means of its other terms, which differ between methods. */
function methodRows(study: Study, summaries: Summary[]): string {
  const hasTruth = summaries.some(({ terms }) => terms.has("ise"));
  const rows = summaries.map(({ scenario, method, terms }) => {
    const means = [...terms]
      .filter(([name]) => name !== "ise")
      .map(([name, [mean]]) => `${name} ${withError(mean.value, 0)}`);
    const mise = hasTruth ? [cell(terms.get("ise"), "mean")] : [];
    return [...levelsOf(study, scenario), method, ...mise, usable([...terms.values()][0]), means.join(", ")];
  });
  const others = summaries.some(({ scenario }) => scenario.replicates > 1) ? "means of the other terms" : "terms";
  return formatTable([...study.axes.map(({ key }) => key), "method", ...(hasTruth ? ["MISE"] : []), "n", others], rows);
}

/** Every measure of one method in one scenario, with a row for each term. */
function termRows(study: Study, { scenario, method, terms }: Summary): string {
  const measured = [...terms.values()].flat().filter(({ value }) => Number.isFinite(value));
  const names = [...HEADINGS.keys()].filter(
    (name) => name === "mean" || measured.some(({ measure }) => measure === name),
  );
  const head = names.map((name) => HEADINGS.get(name) ?? name);
  const counts = names.includes("model_se") ? { mean: "n", model_se: "n with SE" } : { mean: "n" };
  const rows = [...terms].map(([term, measures]) => [
    term,
    ...names.map((name) => cell(measures, name)),
    ...Object.keys(counts).map((name) => usable(measures, name)),
  ]);
  const levels = levelsOf(study, scenario).map((level, i) => `${study.axes[i].key} = ${level}`);
  const title = formatTable([[`Method ${method}`, ...levels].join(", ")], []);
  if (scenario.replicates === 1) {
    // One fit has no Monte Carlo error, and its mean is its estimate.
    const single = [...terms].map(([term, measures]) => [term, cell(measures, "mean"), cell(measures, "model_se")]);
    return `${title}\n${formatTable(["term", "estimate", names.includes("model_se") ? "SE" : ""], single, 1)}`;
  }
  return `${title}\n${formatTable(["term", ...head, ...Object.values(counts)], rows, 1)}`;
}

/** What the user should know in reading the summary, each thing once. */
export function studyNotes({ scenarios }: Study, summaries: Summary[] = []): string[] {
  const counts = summaries.flatMap(({ scenario, method, failures, notes }) => {
    const where = `${scenarios.length > 1 ? `Scenario ${scenario.number}, method` : "Method"} ${method}`;
    const share = (count: number): string =>
      `${count.toLocaleString("en-US")} of ${counted(scenario.replicates, "replicate")}`;
    return [
      ...[...failures].map(([reason, count]) => `${where}: ${share(count)} failed: ${reason}.`),
      ...[...notes].map(([note, count]) => `${where}, in ${share(count)}: ${note}.`),
    ];
  });
  const notes = [...new Set([...counts, ...scenarios.flatMap(({ plan }) => plan.notes)])];
  return notes.length > MOST_NOTES
    ? [...notes.slice(0, MOST_NOTES), `There are ${notes.length - MOST_NOTES} more notes like these.`]
    : notes;
}
