/** The commands that turn a result folder into something else. */

import { type ExportOptions, open, type Results, type SummaryOptions } from "../index.ts";
import type { ReportOptions } from "../report/options.ts";
import { printable } from "../report/text.ts";

type Of<T> = T & { folder: string };

async function warnIfPartial(results: Results): Promise<void> {
  const { complete, fault, notes } = await results.status();
  if (fault || !complete) console.error(notes[0]);
}

export async function summary(options: Of<SummaryOptions>): Promise<void> {
  const results = await open(options.folder);
  console.log(await results.summary(options));
  for (const note of (await results.status()).notes) console.error(printable(note));
}

export async function report(folder: string, options: ReportOptions): Promise<void> {
  const results = await open(folder);
  console.log(await results.report({ ...options, onNote: (note) => console.error(printable(note)) }));
  await warnIfPartial(results);
}

export async function exportTables(options: Of<ExportOptions>): Promise<void> {
  const results = await open(options.folder);
  console.log((await results.export(options)).join("\n"));
  await warnIfPartial(results);
}
