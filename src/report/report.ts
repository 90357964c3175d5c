/** report.html and its figures, from a folder's tables alone. */

import { writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { sum } from "d3-array";
import { Document, isScalar, visit } from "yaml";
import { counted } from "../errors.ts";
import type { ResultFolder } from "../results/tables/folder.ts";
import type { TableReader } from "../results/tables/table-reader.ts";
import { countsOf, type Summary, summariesOf, sweptKeys } from "../results/tables/views.ts";
import type { Figure } from "./drawing/figure.ts";
import type { Size } from "./drawing/layout.ts";
import { failedIn, failureGrids } from "./failures.ts";
import { FigureFiles } from "./figure-files.ts";
import { type Section, usualFigures } from "./figures/catalogue.ts";
import { Context, type Results } from "./figures/context.ts";
import { tablesOf } from "./fit-grids.ts";
import { legendOf } from "./formats.ts";
import { Labels, studyIn } from "./labels.ts";
import { notesOn } from "./notes.ts";
import { checkedOptions, instructionsOf, naming, type ReportOptions } from "./options.ts";
import { asidePart, codePart, figurePart, listPart, type Part, pageHtml, tablePart, textPart } from "./page.ts";
import { type Pivot, pivotOf } from "./pivot.ts";
import { requestedFigures } from "./requests.ts";
import { grouped } from "./text.ts";

const [MOST_SUMMARY_ROWS, MOST_STUDY_CHARACTERS] = [300, 50_000];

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

function provenanceOf(reader: TableReader): Part[] {
  const facts = {
    "ranef version": "version",
    engine: "engine",
    device: "device",
    kernels: "kernels",
    "result format": "format",
  };
  const rows = Object.entries(facts).flatMap(([fact, key]) =>
    reader.note(key) ? [[fact, reader.note(key) as string]] : [],
  );
  return [
    tablePart({ title: "", head: ["", ""], labels: 2, rows }),
    codePart(yamlOf(studyIn(reader)).slice(0, MOST_STUDY_CHARACTERS)),
  ];
}

const summaryOf = (pivot: Pivot): Part[] => [
  ...tablesOf(pivot).map(tablePart),
  ...[...legendOf(pivot), ...(pivot.isCut ? ["These are the first scenarios. ranef summary prints all."] : [])].map(
    asidePart,
  ),
];

function sizeOf({ counts }: Results): string {
  const howMany = (key: "scenario" | "method"): string => counted(new Set(counts.map((count) => count[key])).size, key);
  return `${howMany("scenario")}, ${howMany("method")}, ${counted(
    sum(counts, ({ done }) => done),
    "fit",
  )}`;
}

/** Returns the page's path. */
export async function writeReport(folder: ResultFolder, written: ReportOptions): Promise<string> {
  const options = checkedOptions(written);
  const { out = folder.path, terms, methods, where } = options;
  const files = new FigureFiles(options);
  const reader = await folder.reader("summary");
  const instructions = await instructionsOf(studyIn(reader), options.study);
  const { study } = instructions;
  const summaries: Summary[] = [];
  for await (const summary of summariesOf(reader)) summaries.push(summary);
  const [labels, keys, counts] = [new Labels(study), sweptKeys(reader), await countsOf(folder)];
  const results: Results = { folder, study, labels, keys, summaries, counts };
  const context = await naming([], () => new Context(results, { terms, methods, where }));
  const requested = await requestedFigures(results, instructions, options.draw);
  const pivot = { ...(await pivotOf(folder, { mostRows: MOST_SUMMARY_ROWS }, counts)), labels };

  const width = options.width ?? study.report?.width;
  const drawn = async (figures: (Figure & { size?: Size })[]): Promise<Part[]> => {
    const parts: Part[] = [];
    for (const figure of figures) {
      const added = await files.add(figure, { ...figure.size, width: figure.size?.width ?? width });
      parts.push(figurePart(figure, added.drawing, added.files));
    }
    return parts;
  };
  const usual = async (section: Section): Promise<Part[]> => drawn(await usualFigures(context, section));
  // These are drawn first, so that they keep the names that the user gave them.
  const chosen = await drawn(requested.figures);
  const failed = sum(counts, failedIn);
  // The tables above the notes have the failures.
  const remarks = counts.map((count) => ({ ...count, method: labels.method(count.method), failures: [] }));
  const sections = {
    "Convergence and failures": [
      textPart(failed > 0 ? "Fits that failed or did not converge enter no measure." : "Every fit has the status ok."),
      ...(pivot.isSingle ? [] : await usual("Failures")),
      ...failureGrids(counts, keys, labels).map(tablePart),
      listPart(notesOn(remarks, JSON.parse(reader.note("notes") ?? "[]"))),
    ],
    Summary: summaryOf(pivot),
    "Chosen figures": [...chosen, listPart(requested.skipped)],
    Measures: pivot.isSingle ? [] : await usual("Measures"),
    Replicates: await usual("Replicates"),
    Densities: await usual("Densities"),
    Fit: await usual("Fit"),
    Chains: await usual("Chains"),
    Provenance: provenanceOf(reader),
  };
  const lead = `${sizeOf(results)}, of which ${failed > 0 ? grouped(failed) : "none"} failed.`;
  const page = pageHtml(reader.note("name") ?? study.name ?? basename(resolve(folder.path)), lead, sections);
  const contents = new Map([["report.html", page], ...files.contents]);
  await folder.derive(out, {
    names: [...contents.keys()],
    write(staging) {
      for (const [name, content] of contents) writeFileSync(join(staging, name), content);
    },
    prepare(own) {
      // An earlier report's figures would pass for this one's.
      for (const name of own.files.keys()) if (name.startsWith("figures/")) own.remove(name);
    },
  });
  for (const note of requested.skipped) options.onNote?.(note);
  return join(out, "report.html");
}
