import type { Engine } from "../engine/engine.ts";
import { KEPT_TABLES, type MethodPlan, type Outcome, STATUSES } from "../methods/family.ts";
import type { Scenario, Study } from "../study/study.ts";
import { label } from "../study/sweep.ts";
import { VERSION } from "../version.ts";
import type { ResultFolder } from "./folder.ts";
import { type Measure, measuresOf } from "./measures.ts";
import { type Block, type ColumnSpec, TableWriter } from "./table-writer.ts";

const FORMAT_VERSION = 1;

/** One method in one scenario. */
export interface Summary {
  scenario: Scenario;
  method: string;
  terms: Map<string, Measure[]>;
  /** How many replicates failed, by reason. */
  failures: Map<string, number>;
  /** How many replicates have each note. */
  notes: Map<string, number>;
}

const isNumeric = (values: unknown[]): boolean => values.every((value) => typeof value === "number");

const columnsOf = ({ terms }: MethodPlan): string[] => [
  ...terms.map(({ name }) => name),
  ...terms.filter(({ link }) => link).map(({ name }) => `se_${name}`),
];

/** The Arrow tables of one run, in the format of docs/results.md. */
export class ResultTables {
  private readonly writers = new Map<string, TableWriter>();
  private readonly methods: string[];

  constructor(
    private readonly study: Study,
    engine: Engine,
    folder: ResultFolder,
  ) {
    const plans = study.scenarios.flatMap(({ plan }) => plan.methods);
    this.methods = [...new Set(plans.map(({ name }) => name))];
    const keys: [string, ColumnSpec][] = [
      ["scenario", "integer"],
      ...study.axes.map(({ key, values }): [string, ColumnSpec] => [
        key,
        isNumeric(values) ? "number" : values.map(label),
      ]),
      ["method", this.methods],
    ];
    const metadata = new Map([
      ["ranef.format", `${FORMAT_VERSION}`],
      ["ranef.version", VERSION],
      ["ranef.engine", engine.name],
      ["ranef.device", engine.device],
      ["ranef.study", JSON.stringify(study.settings)],
    ]);
    const open = (table: string, columns: [string, ColumnSpec][]): void => {
      this.writers.set(table, new TableWriter(folder.stagedFile(table), new Map([...keys, ...columns]), metadata));
    };
    const terms = [...new Set(plans.flatMap(columnsOf))].map((name): [string, ColumnSpec] => [name, "number"]);
    const notes: [string, ColumnSpec][] = plans.some(({ terms }) => terms.some(({ link }) => link))
      ? [["note", "text"]]
      : [];
    open("replicates", [["replicate", "integer"], ["status", STATUSES], ...terms, ...notes]);
    open(
      "summary",
      Object.entries({ term: "text", measure: "text", value: "number", mcse: "number", n: "integer" } as const),
    );
    for (const table of KEPT_TABLES) {
      const columns = plans.flatMap(({ kept }) => Object.entries(kept[table] ?? {}));
      if (columns.length > 0) open(table, [["replicate", "integer"], ...columns]);
    }
  }

  get names(): string[] {
    return [...this.writers.keys()];
  }

  /** Writes and summarises one method's outcomes, which are all its batches in order. */
  add(scenario: Scenario, method: MethodPlan, outcomes: Outcome[]): Summary {
    const keys: Block = { scenario: scenario.number, method: this.methods.indexOf(method.name) };
    for (const [axis, { key, values }] of this.study.axes.entries()) {
      keys[key] = isNumeric(values) ? (values[scenario.levels[axis]] as number) : scenario.levels[axis];
    }
    const append = (table: string, length: number, block: Block) =>
      this.writers.get(table)?.append(length, { ...keys, ...block });

    const { status, columns, notes } = joined(outcomes, columnsOf(method), scenario.replicates);
    const replicate = new Int32Array(status.length).map((_, i) => i + 1);
    append("replicates", status.length, { ...columns, replicate, status, note: notes });
    for (const { table, replicate, columns } of outcomes
      .flatMap(({ kept }) => kept)
      .sort((a, b) => a.replicate - b.replicate)) {
      append(table, Object.values(columns)[0].length, { ...columns, replicate });
    }

    const terms = new Map(
      method.terms.map((term) => [term.name, measuresOf(term, columns[term.name], columns[`se_${term.name}`])]),
    );
    const rows = [...terms].flatMap(([term, measures]) => measures.map((measure) => ({ term, ...measure })));
    append("summary", rows.length, {
      term: rows.map(({ term }) => term),
      measure: rows.map(({ measure }) => measure),
      value: Float64Array.from(rows, ({ value }) => value),
      mcse: Float64Array.from(rows, ({ mcse }) => mcse),
      n: Int32Array.from(rows, ({ n }) => n),
    });
    const failures = tally(Array.from(status.filter(Boolean), (code) => STATUSES[code]));
    return { scenario, method: method.name, terms, failures, notes: tally(notes?.filter(Boolean) ?? []) };
  }

  async close(): Promise<void> {
    await Promise.all([...this.writers.values()].map((writer) => writer.close()));
  }
}

function joined(outcomes: Outcome[], names: string[], length: number) {
  const status = new Uint8Array(length);
  const columns = Object.fromEntries(names.map((name) => [name, new Float64Array(length)]));
  const notes: string[] | undefined = outcomes.some(({ notes }) => notes?.size) ? Array(length).fill("") : undefined;
  let start = 0;
  for (const outcome of outcomes) {
    status.set(outcome.status, start);
    for (const name of names) columns[name].set(outcome.terms[name], start);
    if (notes) for (const [row, note] of outcome.notes ?? []) notes[start + row] = note;
    start += outcome.status.length;
  }
  return { status, columns, notes };
}

function tally(texts: string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const text of texts) counts.set(text, (counts.get(text) ?? 0) + 1);
  return counts;
}
