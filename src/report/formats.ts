/** The summary in each of its formats. */

import { FEWEST_FOR_A_RATE, isFromHandful } from "../results/measures/handful.ts";
import { csvLines } from "../results/tables/csv.ts";
import { hasIntervals, tablesOf } from "./fit-grids.ts";
import { columnName, type Grid } from "./grids.ts";
import { failedFits } from "./notes.ts";
import type { Pivot } from "./pivot.ts";
import { formatTable, padded, printable, rounded } from "./text.ts";

export type SummaryFormat = "text" | "markdown" | "latex" | "csv" | "json";

const LEGEND = "Monte Carlo standard errors are in brackets, and n counts the replicates.";

export function legendOf(pivot: Pivot): string[] {
  const { isSingle, isPartial, columns, rows, counts } = pivot;
  const cells = rows.flatMap(({ cells }) => cells.flatMap((cell) => cell ?? []));
  const sentences = [
    !isSingle && LEGEND,
    !isSingle &&
      (cells.some(({ failed }) => failed)
        ? "Those that failed are left out, and counted after the method's figures."
        : "None failed."),
    cells.some(isFromHandful) &&
      `No coverage or rejection rate is given from fewer than ${FEWEST_FOR_A_RATE} replicates.`,
    columns.some(({ against }, i) => against !== undefined && rows.some(({ cells }) => cells[i])) &&
      "Differences are paired, over the replicates that both methods have.",
    hasIntervals(pivot) &&
      "RSE is the standard error over the estimate, and intervals are Wald intervals on each term's own scale.",
    isPartial && "The study is not complete.",
  ];
  return [sentences.filter(Boolean).join(" "), ...(isSingle ? failedFits(counts) : [])].filter(Boolean);
}

const escapeMarkdown = (text: string): string =>
  printable(text).replace(/[\\`*[\]<>|&~$#!]|(?<![a-z\d])_|_(?![a-z\d])/gi, "\\$&");

function markdown({ title, head, labels, rows }: Grid): string {
  const rule = head.map((_, column) => (column < labels ? ":--" : "--:"));
  const [top, ...body] = [head, ...rows].map((row) => row.map(escapeMarkdown));
  const lines = padded([top, rule, ...body], labels).map((row) => `| ${row.join(" | ")} |`);
  return [`**${escapeMarkdown(title)}**`, "", ...lines].join("\n");
}

const LATEX_NAMES: Record<string, string> = {
  "\\": "\\textbackslash{}",
  "~": "\\textasciitilde{}",
  "^": "\\textasciicircum{}",
  "<": "\\textless{}",
  ">": "\\textgreater{}",
  "|": "\\textbar{}",
  // At the start of a row, these would be read as an argument of the \\ before it.
  "[": "{[}",
  "*": "{*}",
  "−": "$-$",
  "–": "--",
};

const escapeLatex = (text: string): string =>
  printable(text).replace(/[\\~^<>|[*−–&%$#_{}]/g, (character) => LATEX_NAMES[character] ?? `\\${character}`);

const latexNumber = (cell: string): string =>
  cell
    .replace(/(-?[\d.]+)e\+?(-?\d+)/g, "$1{\\times}10^{$2}")
    .replace(/^(?=.*\d)[^–,]+$/, (number) => `$${number.replace(" ", "\\ ")}$`)
    .replace("–", "--");

function latex({ title, head, labels, rows }: Grid, legend: string[]): string {
  const line = (cells: string[]): string => `${cells.join(" & ")} \\\\`;
  const body = rows.map((row) => line(row.map((cell, column) => (column < labels ? escapeLatex : latexNumber)(cell))));
  return [
    "\\begin{table}",
    "\\centering",
    `\\caption{${escapeLatex([`${title}.`, ...legend].join(" "))}}`,
    `\\begin{tabular}{${head.map((_, column) => (column < labels ? "l" : "r")).join("")}}`,
    ...["\\toprule", line(head.map(escapeLatex)), "\\midrule", ...body, "\\bottomrule"],
    "\\end{tabular}",
    "\\end{table}",
  ].join("\n");
}

function csv({ keys, columns, rows }: Pivot): string {
  const names = columns.map((column) => columnName(column).replace(" − ", " - "));
  const methods = columns.filter(({ against }) => against === undefined);
  const head = [
    "scenario",
    ...keys,
    "term",
    "measure",
    ...names.flatMap((name) => [name, `${name} mcse`, `${name} n`]),
    ...methods.map(({ method }) => `${method} failed`),
  ];
  const body = rows.map(({ scenario, levels, term, measure, cells }) => [
    ...[scenario, ...levels, term, measure],
    ...cells.flatMap((cell) => (cell ? [...rounded(cell.value, cell.mcse), cell.n] : ["", "", ""])),
    ...methods.map((_, column) => cells[column]?.failed ?? ""),
  ]);
  return csvLines([head, ...body]).trimEnd();
}

/** One record a line, not rounded. */
function json({ keys, columns, rows }: Pivot): string {
  const records = rows.flatMap(({ scenario, levels, term, cells }) => {
    const swept = Object.fromEntries(keys.map((key, i) => [key, levels[i]]));
    return cells.flatMap((cell, column) =>
      cell ? JSON.stringify({ scenario, ...swept, ...columns[column], term, ...cell }) : [],
    );
  });
  return `[\n${records.join(",\n")}\n]`;
}

export function formatSummary(pivot: Pivot, format: SummaryFormat): string {
  if (format === "csv" || format === "json") return { csv, json }[format](pivot);
  const [grids, legend] = [tablesOf(pivot), legendOf(pivot)];
  if (format === "latex")
    return ["% Needs \\usepackage{booktabs}", ...grids.map((grid) => latex(grid, legend))].join("\n\n");
  const text = ({ title, head, rows, labels }: Grid): string =>
    `${printable(title)}\n${formatTable(head, rows, labels)}`;
  const [table, sentence] = format === "text" ? [text, printable] : [markdown, escapeMarkdown];
  return [...grids.map(table), ...legend.map(sentence)].join("\n\n");
}
