import { readFileSync } from "node:fs";
import { type Table, tableFromIPC } from "apache-arrow";
import { formatSummary, type SummaryFormat } from "../report/formats.ts";
import { notesOn } from "../report/notes.ts";
import type { ReportOptions } from "../report/options.ts";
import { pivotOf, type Selection } from "../report/pivot.ts";
import type { TableName } from "../results/tables/assemble.ts";
import type { ExportOptions } from "../results/tables/export.ts";
import type { ResultFolder } from "../results/tables/folder.ts";
import { type Count, countsOf, sweptKeys } from "../results/tables/views.ts";
import { checkOptions } from "./options.ts";

export interface SummaryOptions extends Selection {
  /** By default, text. */
  format?: SummaryFormat;
}

export interface Status {
  name?: string;
  engine: string;
  device: string;
  /** The swept keys, which name each count's `levels`. */
  keys: string[];
  /** One for each scenario and method. */
  counts: Count[];
  /** Whether every planned replicate is there. */
  complete: boolean;
  /** Whether the folder's .arrow files have all that is there. They lag during a run, and after a kill or shards. */
  assembled: boolean;
  lastWritten?: Date;
  /** What is missing, what failed, and what else bears on reading the results. */
  notes: string[];
  /** What is wrong with the folder, though its tables can be read, and how to mend that. */
  fault?: string;
}

/** A result folder as it was when it was opened, even if a run is still adding to it. */
export class Results {
  constructor(private readonly source: ResultFolder) {}

  get folder(): string {
    return this.source.path;
  }

  get tables(): TableName[] {
    return this.source.tables;
  }

  async table(name: TableName): Promise<Table> {
    return tableFromIPC(readFileSync((await this.source.reader(name)).file));
  }

  /** Scenarios against methods, rounded to what their Monte Carlo errors support. */
  async summary(options: SummaryOptions = {}): Promise<string> {
    checkOptions(options, ["text", "markdown", "latex", "csv", "json"]);
    const { format = "text", ...selection } = options;
    const pivot = await pivotOf(this.source, selection);
    return (
      formatSummary(pivot, format) + (pivot.isCut ? "\nThese are the first scenarios. ranef summary prints all." : "")
    );
  }

  async status(): Promise<Status> {
    const { tables, isAssembled = true, lastWritten = 0, fault } = this.source.moment;
    const reader = await this.source.reader(tables.includes("outcomes") ? "outcomes" : "summary");
    const counts = await countsOf(this.source);
    return {
      ...{ name: reader.note("name"), engine: reader.note("engine") ?? "", device: reader.note("device") ?? "" },
      ...{ keys: sweptKeys(reader), counts, assembled: isAssembled },
      complete: counts.every(({ done, planned }) => done === planned),
      lastWritten: lastWritten > 0 ? new Date(lastWritten) : undefined,
      notes: [...(fault ? [fault] : []), ...notesOn(counts, JSON.parse(reader.note("notes") ?? "[]"))],
      fault,
    };
  }

  /** Writes report.html, and each figure and its data in figures/. Returns the page's path. */
  async report(options: ReportOptions = {}): Promise<string> {
    return (await import("../report/report.ts")).writeReport(this.source, options);
  }

  /** Writes tables as Parquet or CSV, and returns their paths. */
  async export(options: ExportOptions = {}): Promise<string[]> {
    checkOptions(options, ["parquet", "csv"]);
    return (await import("../results/tables/export.ts")).exportTables(this.source, options);
  }
}
