/** Turns a store's chunks into the Arrow tables of docs/results.md. */

import { join } from "node:path";
import { digest } from "../../digest.ts";
import { counted } from "../../errors.ts";
import type { KeptTable } from "../../kept.ts";
import { KEPT_TABLES } from "../../kept.ts";
import { OK } from "../../methods/fits.ts";
import { columnsOf } from "../../models/term.ts";
import { label } from "../../study/sweep.ts";
import { columnsFor, methodsFor } from "../../study/targets.ts";
import { VERSION } from "../../version.ts";
import { measuresOf } from "../measures/measures.ts";
import { rejectionRate } from "../measures/rejections.ts";
import { fallsShort, plannedReplicates } from "../measures/stopping.ts";
import type { Manifest, StoredMethod, StoredScenario } from "../store/manifest.ts";
import { Rows } from "../store/rows.ts";
import type { Store } from "../store/store.ts";
import { Outcomes } from "./outcomes.ts";
import { type Cells, type ColumnSpec, TableWriter } from "./table-writer.ts";

export const TABLES = ["replicates", "summary", "outcomes", ...KEPT_TABLES] as const;

export type TableName = (typeof TABLES)[number];

type Specs = [string, ColumnSpec][];

const isNumeric = (values: unknown[]): boolean => values.every((value) => typeof value === "number");

/** What tells one set of tables from any other, given their metadata. */
export const stampOf = (metadata?: Map<string, string>): string =>
  digest(`${["manifest", "contents", "study"].map((key) => metadata?.get(`ranef.${key}`))}`);

/** The tables that a study has. */
export function tablesOf({ scenarios }: Manifest): TableName[] {
  const isKept = (table: KeptTable): boolean =>
    scenarios.some(({ methods }) => methods.some(({ kept }) => kept[table]));
  return ["replicates", "summary", "outcomes", ...KEPT_TABLES.filter(isKept)];
}

/** No check could tell beforehand what a script would fail to return. */
function lacksOf(method: StoredMethod, { tests, until }: Manifest): string[] {
  const needs = Object.entries(tests).map(([name, test]) => [`the test ${name}`, ...columnsFor(test, method)]);
  if (until && !until.test && methodsFor(until, [method]).length > 0) needs.push(["until", until.term]);
  return needs.flatMap(([user, ...columns]) =>
    columns
      .filter((column) => !columnsOf(method.terms).includes(column))
      .slice(0, 1)
      .map((column) => `Method ${method.name} returns no ${column}, so ${user} cannot use it.`),
  );
}

/** What a store holds of a manifest's study, at one moment. */
export class Assembly {
  /** Rows of replicates.arrow: those that there are, and those that there will be. */
  readonly rows: number = 0;
  readonly plannedRows: number = 0;
  /** Equal for two assemblies with the same rows. */
  readonly contents: string;
  readonly metadata: Map<string, string>;
  private readonly planned: number[];
  private readonly methods: string[];
  private readonly columns = new Map<TableName, Specs>();
  /** Those that its rows have, once tables are written. */
  private statuses: string[] = [];

  constructor(
    readonly manifest: Manifest,
    private readonly store: Store,
  ) {
    const { scenarios, until } = manifest;
    this.planned = scenarios.map((scenario) => plannedReplicates(scenario, until, store));
    const devices = new Set<string>();
    const counts: number[] = [];
    const lacks = new Set<string>();
    for (const { count, planned, slices, method } of scenarios.flatMap((scenario) => this.rowsOf(scenario))) {
      for (const note of method.isOpen ? lacksOf(method, manifest) : []) lacks.add(note);
      this.rows += count;
      this.plannedRows += planned;
      counts.push(count);
      for (const { entry } of slices) devices.add(entry.device);
    }
    const short = until
      ? scenarios.filter((each, i) => this.planned[i] === each.replicates && fallsShort(each, until, store))
      : [];
    const listed =
      short
        .slice(0, 20)
        .map(({ number }) => number)
        .join(", ") + (short.length > 20 ? ", …" : "");
    const capped =
      short.length > 0
        ? [
            `${counted(short.length, "scenario")} reached the cap on replicates before the precision of until: ${listed}.`,
          ]
        : [];
    this.contents = digest(`${counts}`);
    this.metadata = new Map(
      Object.entries({
        format: `${manifest.format}`,
        version: VERSION,
        engine: manifest.engine,
        device: [...devices].sort().join("; "),
        study: JSON.stringify(manifest.study),
        name: manifest.name,
        notes: JSON.stringify([...lacks, ...capped, ...manifest.notes]),
        kernels: manifest.kernels,
        manifest: manifest.id,
        contents: this.contents,
        rows: `${this.rows}`,
      }).map(([key, value]) => [`ranef.${key}`, value]),
    );
    this.methods = scenarios[0].methods.map(({ name }) => name);
  }

  get tables(): TableName[] {
    return tablesOf(this.manifest);
  }

  get stamp(): string {
    return stampOf(this.metadata);
  }

  /** Writes NAME.arrow into a directory, for each of some tables. */
  write(directory: string, tables = this.tables): void {
    const writers = new Map<TableName, TableWriter>();
    if (this.columns.size === 0) this.describeColumns();
    try {
      for (const table of tables)
        writers.set(
          table,
          new TableWriter(join(directory, `${table}.arrow`), new Map(this.columns.get(table)), this.metadata),
        );
      for (const scenario of this.manifest.scenarios) this.writeScenario(scenario, writers);
      for (const writer of writers.values()) writer.finish();
    } finally {
      for (const writer of writers.values()) writer.close();
    }
  }

  private rowsOf({ number, methods }: StoredScenario): Rows[] {
    return methods.map((method) => new Rows(this.store, method, this.planned[number - 1]));
  }

  private describeColumns(): void {
    const { axes, scenarios } = this.manifest;
    const [failures, methods] = [new Set<string>(), [] as StoredMethod[]];
    for (const scenario of scenarios) {
      for (const rows of this.rowsOf(scenario)) {
        for (const status of rows.statuses()) failures.add(status);
        methods.push(rows.method);
      }
    }
    this.statuses = [OK, ...[...failures].sort()];
    const keys: Specs = [
      ["scenario", "integer"],
      ...axes.map(({ key, values }): Specs[number] => [key, isNumeric(values) ? "number" : values.map(label)]),
      ["method", this.methods],
    ];
    const add = (table: TableName, ...columns: Record<string, ColumnSpec>[]): void => {
      this.columns.set(table, [...keys, ...columns.flatMap(Object.entries)]);
    };
    const terms: Record<string, ColumnSpec> = {};
    const kept: Partial<Record<KeptTable, Record<string, ColumnSpec>>> = {};
    let hasNotes = false;
    for (const method of methods) {
      for (const name of columnsOf(method.terms)) terms[name] = "number";
      hasNotes ||= method.isOpen || method.terms.some(({ scale }) => scale);
      for (const table of Object.keys(method.kept) as KeptTable[])
        kept[table] = { ...kept[table], ...method.kept[table]?.columns };
    }
    add("replicates", { replicate: "integer", status: this.statuses }, terms, hasNotes ? { note: "text" } : {});
    add("summary", { term: "text", measure: "text", value: "number", mcse: "number", n: "integer", scale: "text" });
    add("outcomes", { status: this.statuses, note: "text", n: "integer", planned: "integer" });
    for (const table of KEPT_TABLES) if (kept[table]) add(table, { replicate: "integer" }, kept[table]);
  }

  private writeScenario(scenario: StoredScenario, writers: Map<TableName, TableWriter>): void {
    const levels = this.manifest.axes.map(({ key, values }, axis) => {
      const level = scenario.levels[axis];
      return [key, this.columns.get("summary")?.[axis + 1][1] === "number" ? values[level] : level];
    });
    const all = this.rowsOf(scenario);
    for (const [method, rows] of all.entries()) {
      const keys: Cells = { scenario: scenario.number, ...Object.fromEntries(levels), method };
      const append = (table: TableName, length: number, cells: Cells): void =>
        writers.get(table)?.append(length, { ...keys, ...cells });
      const [outcomes, own] = [new Outcomes(), columnsOf(rows.method.terms)];
      for (const { first, size, failures, terms, notes, kept } of rows.blocks()) {
        const note = notes();
        const status = new Int32Array(size);
        for (const [i, label] of failures) status[i] = this.statuses.indexOf(label);
        for (let i = 0; i < size; i++) outcomes.add(this.statuses[status[i]], note[i]);
        append("replicates", size, {
          ...Object.fromEntries(own.map((name) => [name, terms[name]])),
          replicate: new Int32Array(size).map((_, i) => first + i),
          status,
          note,
        });
        for (const { table, replicate, columns } of kept)
          append(table, Object.values(columns)[0].length, { ...columns, replicate });
      }
      for (const { status, note, n } of outcomes.tallies)
        append("outcomes", 1, { status: this.statuses.indexOf(status), note: [note], n, planned: rows.planned });
      if (!writers.has("summary")) continue;

      const measured = [
        ...Array.from(rows.valuesOf(rows.method.terms), ([term, values]) =>
          measuresOf(term, values).map((measure) => ({ term: term.name, scale: term.scale ?? "", ...measure })),
        ).flat(),
        ...Object.entries(this.manifest.tests).flatMap(([term, test]) => {
          const rate = rejectionRate(test, rows, all);
          return rate ? [{ term, scale: "", ...rate }] : [];
        }),
      ];
      append("summary", measured.length, {
        term: measured.map(({ term }) => term),
        measure: measured.map(({ measure }) => measure),
        value: new Float64Array(measured.map(({ value }) => value)),
        mcse: new Float64Array(measured.map(({ mcse }) => mcse)),
        n: new Int32Array(measured.map(({ n }) => n)),
        scale: measured.map(({ scale }) => scale),
      });
    }
  }
}
