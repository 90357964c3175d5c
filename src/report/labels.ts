/** What a study calls its methods, terms, swept keys and levels in tables and figures. */

import type { TableReader } from "../results/tables/table-reader.ts";
import type { Level } from "../results/tables/views.ts";
import type { ReportSettings } from "../study/schema.ts";
import { levelNamesIn } from "../study/sweep.ts";
import { levelWriter } from "./text.ts";

/** What a report reads of a study, which has been checked. */
export interface StudyRecord {
  name?: string;
  sweep?: Record<string, unknown>;
  design?: object;
  data?: { file?: string; response?: string };
  tests?: Record<string, { level?: number }>;
  report?: ReportSettings;
}

export const studyIn = (reader: TableReader): StudyRecord => JSON.parse(reader.note("study") ?? "{}");

function lookUp(labels: Record<string, string> = {}): (name: string) => string {
  return (name) => (Object.hasOwn(labels, name) ? `${labels[name]}` : name);
}

export class Labels {
  readonly method: (name: string) => string;
  /** Of a test too. */
  readonly term: (name: string) => string;
  readonly key: (name: string) => string;
  private readonly levelNames: Map<string, Map<string, string>>;

  constructor({ sweep = {}, report: { labels = {} } = {} }: StudyRecord) {
    [this.method, this.term, this.key] = [labels.methods, labels.terms, labels.keys].map(lookUp);
    this.levelNames = levelNamesIn(sweep);
  }

  levelName(key: string, level: Level): string | undefined {
    return this.levelNames.get(key)?.get(`${level}`);
  }

  levelWriter(key: string, levels: Level[]): (level: Level) => string {
    const write = levelWriter(levels);
    return (level) => this.levelName(key, level) ?? write(level);
  }
}
