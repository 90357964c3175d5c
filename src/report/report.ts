/** report.html and its figures, from a folder's tables alone. */

import { writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { Document, isScalar, visit } from "yaml";
import { counted } from "../errors.ts";
import type { ResultFolder } from "../results/folder.ts";
import { type Count, countsOf, type Summary, summariesOf, sweptKeys } from "../results/views.ts";
import { autocorrelationFigure, convergenceFigure } from "./figures/chains.ts";
import { Context } from "./figures/context.ts";
import { criterionFigure, curveFigure, pathFigure } from "./figures/densities.ts";
import { estimateFigures } from "./figures/estimates.ts";
import { fitFigures, predictiveFigure } from "./figures/fits.ts";
import { measureFigures } from "./figures/measures.ts";
import { tablesOf } from "./fit-grids.ts";
import { legendOf } from "./formats.ts";
import { notesOn } from "./notes.ts";
import { asideHtml, codeHtml, figureHtml, listHtml, pageHtml, tableHtml } from "./page.ts";
import { pivotOf } from "./pivot.ts";
import { type Figure, svgOf } from "./svg.ts";
import { grouped } from "./text.ts";

const [MOST_SUMMARY_ROWS, MOST_FAILURE_ROWS, MOST_STUDY_CHARACTERS] = [300, 100, 50_000];

/** With short lists and sets of keys on one line, as people write them. */
function yamlOf(settings: unknown): string {
  const document = new Document(settings);
  visit(document, {
    Collection(_, node) {
      const isFlat = node.items.every((item) => isScalar(item) || isScalar((item as { value: unknown }).value));
      node.flow = isFlat && (JSON.stringify(node).length < 80 || !/[a-z]/.test(JSON.stringify(node)));
    },
  });
  return document.toString({ lineWidth: 110 });
}

function failuresHtml(counts: Count[], keys: string[]): string[] {
  const failed = counts.flatMap((count) => count.failures.map((failure) => ({ ...count, ...failure })));
  if (failed.length === 0) return [];
  const worst = failed.toSorted((a, b) => b.n / b.done - a.n / a.done).slice(0, MOST_FAILURE_ROWS);
  const rows = worst.map(({ scenario, levels, method, reason, note, n, done }) => [
    ...[scenario, ...levels].map(String),
    method,
    reason,
    note,
    `${grouped(n)} of ${grouped(done)}`,
  ]);
  const head = ["scenario", ...keys, "method", "reason", "first case", "replicates"];
  const more =
    worst.length < failed.length
      ? asideHtml(`These are the ${worst.length} highest rates, of ${grouped(failed.length)}.`)
      : "";
  return [tableHtml({ title: "", head, labels: head.length - 1, rows }), more];
}

/** Returns the page's path. */
export async function writeReport(folder: ResultFolder, out: string): Promise<string> {
  const reader = await folder.reader("summary");
  const summaries: Summary[] = [];
  for await (const summary of summariesOf(reader)) summaries.push(summary);
  const [counts, pivot] = [await countsOf(folder), await pivotOf(folder, { mostRows: MOST_SUMMARY_ROWS })];
  const study = JSON.parse(reader.note("study") ?? "{}");
  const context = new Context(folder, sweptKeys(reader), summaries, `${study.data?.response ?? "response"}`);

  const files = new Map<string, string>();
  const drawn = (...figures: Figure[][]): string[] =>
    figures.flat().map((figure) => {
      const stem = figure.name
        .replace(/[^\w.]+/g, "-")
        .replace(/-$/, "")
        .slice(0, 80)
        .toLowerCase();
      const file = `${stem}${files.has(`${stem}.svg`) ? `-${files.size}` : ""}.svg`;
      files.set(file, svgOf(figure));
      return figureHtml(figure, files.get(file) as string, file);
    });
  const facts = {
    "ranef version": "version",
    engine: "engine",
    device: "device",
    kernels: "kernels",
    "result format": "format",
  };
  const provenance = Object.entries(facts).flatMap(([fact, key]) =>
    reader.note(key) ? [[fact, reader.note(key) as string]] : [],
  );
  const sections = {
    Summary: [
      ...tablesOf(pivot).map(tableHtml),
      ...[...legendOf(pivot), ...(pivot.isCut ? ["These are the first scenarios. ranef summary prints all."] : [])].map(
        asideHtml,
      ),
      listHtml(notesOn(counts, JSON.parse(reader.note("notes") ?? "[]"))),
    ],
    Measures: drawn(pivot.isSingle ? [] : measureFigures(context)),
    Replicates: drawn(await estimateFigures(context)),
    Densities: drawn(await pathFigure(context), await curveFigure(context), await criterionFigure(context)),
    Fit: drawn(await fitFigures(context), await predictiveFigure(context)),
    Chains: drawn(await convergenceFigure(context), await autocorrelationFigure(context)),
    Failures: failuresHtml(counts, context.keys),
    Provenance: [
      tableHtml({ title: "", head: ["", ""], labels: 2, rows: provenance }),
      codeHtml(yamlOf(study).slice(0, MOST_STUDY_CHARACTERS)),
    ],
  };
  const total = (of: (count: Count) => number): number => counts.reduce((sum, count) => sum + of(count), 0);
  const failed = total(({ failures }) => failures.reduce((sum, { n }) => sum + n, 0));
  const sizes = [
    counted(context.scenarios.length, "scenario"),
    counted(context.methods.length, "method"),
    counted(
      total(({ done }) => done),
      "fit",
    ),
  ];
  const lead = `${sizes.join(", ")}, of which ${failed > 0 ? grouped(failed) : "none"} failed.`;

  const page = pageHtml(reader.note("name") ?? study.name ?? basename(resolve(folder.path)), lead, sections);
  const texts = new Map([["report.html", page]]);
  for (const [file, svg] of files) texts.set(`figures/${file}`, svg);
  await folder.derive(out, {
    names: [...texts.keys()],
    write(staging) {
      for (const [name, text] of texts) writeFileSync(join(staging, name), text);
    },
    prepare(own) {
      // An earlier report's figures would pass for this one's.
      for (const name of own.files.keys()) if (name.startsWith("figures/")) own.remove(name);
    },
  });
  return join(out, "report.html");
}
