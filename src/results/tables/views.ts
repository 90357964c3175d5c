/** A result folder's tables, in the shapes that summaries and figures need. */

import type { RecordBatch } from "apache-arrow";
import type { Scale } from "../../maths/links.ts";
import { OK } from "../../methods/fits.ts";
import type { Term } from "../../models/term.ts";
import { unlessHandful } from "../measures/handful.ts";
import type { Measure } from "../measures/measures.ts";
import type { TableName } from "./assemble.ts";
import type { ResultFolder } from "./folder.ts";
import { Outcomes } from "./outcomes.ts";
import { cellsIn, numbersIn, type TableReader } from "./table-reader.ts";

export type Level = string | number;

/** One method in one scenario. */
export interface Keys {
  scenario: number;
  levels: Level[];
  method: string;
}

export const sweptKeys = ({ columns }: TableReader): string[] => columns.slice(1, columns.indexOf("method"));

/** Splits each record batch where its scenario or method changes. `from` and `to` are rows of the batch. */
async function* stretches(
  reader: TableReader,
): AsyncGenerator<Keys & { batch: RecordBatch; from: number; to: number }> {
  const keys = sweptKeys(reader);
  for await (const batch of reader.batches()) {
    const [scenarios, codes] = [numbersIn(batch, "scenario"), numbersIn(batch, "method")];
    const [methods, ...levels] = ["method", ...keys].map((name) => batch.getChild(name));
    for (let from = 0, to = 1; from < batch.numRows; to++) {
      if (to < batch.numRows && scenarios[to] === scenarios[from] && codes[to] === codes[from]) continue;
      yield {
        scenario: scenarios[from],
        levels: levels.map((each) => each?.get(from)),
        method: methods?.get(from),
        batch,
        from,
        to,
      };
      from = to;
    }
  }
}

/** All the rows of one method in one scenario. Numbers have NaN for null. */
export interface Group extends Keys {
  length: number;
  numbers: Record<string, Float64Array>;
  texts: Record<string, (string | null)[]>;
}

/** Yields some columns of a table, a method and a scenario at a time. It passes over those that `wanted` does not want. */
export async function* groupsOf(
  reader: TableReader,
  numbers: string[],
  texts: string[] = [],
  wanted: (scenario: number, method: string) => boolean = () => true,
): AsyncGenerator<Group> {
  let parts: { numbers: Float64Array[]; texts: (string | null)[][]; length: number }[] = [];
  let current: Keys | undefined;
  let decoded: { batch: RecordBatch; numbers: Float64Array[]; texts: (string | null)[][] } | undefined;
  const finished = (): Group => ({
    ...(current as Keys),
    length: parts.reduce((sum, { length }) => sum + length, 0),
    numbers: Object.fromEntries(numbers.map((name, i) => [name, joined(parts.map((part) => part.numbers[i]))])),
    texts: Object.fromEntries(
      texts.map((name, i) => [name, parts.length === 1 ? parts[0].texts[i] : parts.flatMap((part) => part.texts[i])]),
    ),
  });
  for await (const { batch, from, to, ...keys } of stretches(reader)) {
    if (current && (current.scenario !== keys.scenario || current.method !== keys.method)) {
      yield finished();
      [current, parts] = [undefined, []];
    }
    if (!wanted(keys.scenario, keys.method)) continue;
    current = keys;
    if (decoded?.batch !== batch)
      decoded = {
        batch,
        numbers: numbers.map((name) => numbersIn(batch, name)),
        texts: texts.map((name) => cellsIn<string | null>(batch, name)),
      };
    parts.push({
      numbers: decoded.numbers.map((values) => values.subarray(from, to)),
      texts: decoded.texts.map((values) => values.slice(from, to)),
      length: to - from,
    });
  }
  if (current) yield finished();
}

/** The same, less the rows of replicates that are not ok, and so less the groups that have no others. */
export async function* okGroupsOf(
  folder: ResultFolder,
  table: TableName,
  numbers: string[],
  texts: string[],
  wanted: (scenario: number, method: string) => boolean,
): AsyncGenerator<Group> {
  const keyOf = ({ scenario, method }: Keys): string => `${scenario} ${method}`;
  const failed = new Map<string, Uint8Array>();
  for await (const group of groupsOf(await folder.reader("replicates"), ["replicate", "status"], [], wanted)) {
    const { replicate, status } = group.numbers;
    if (!status.some((code) => code > 0)) continue;
    const byReplicate = new Uint8Array(replicate[group.length - 1] + 1);
    for (let row = 0; row < group.length; row++) byReplicate[replicate[row]] = status[row];
    failed.set(keyOf(group), byReplicate);
  }
  for await (const group of groupsOf(
    await folder.reader(table),
    [...new Set(["replicate", ...numbers])],
    texts,
    wanted,
  )) {
    const statuses = failed.get(keyOf(group));
    const ok = statuses ? rowsWhere(group, (row) => !statuses[group.numbers.replicate[row]]) : group;
    if (ok.length > 0) yield ok;
  }
}

function rowsWhere(group: Group, isKept: (row: number) => boolean): Group {
  const each = <Column>(columns: Record<string, Column>, change: (column: Column) => Column): Record<string, Column> =>
    Object.fromEntries(Object.entries(columns).map(([name, column]) => [name, change(column)]));
  const numbers = each(group.numbers, (values) => values.filter((_, row) => isKept(row)));
  const texts = each(group.texts, (values) => values.filter((_, row) => isKept(row)));
  return { ...group, numbers, texts, length: numbers.replicate.length };
}

function joined(parts: Float64Array[]): Float64Array {
  if (parts.length === 1) return parts[0];
  const whole = new Float64Array(parts.reduce((sum, { length }) => sum + length, 0));
  let start = 0;
  for (const part of parts) {
    whole.set(part, start);
    start += part.length;
  }
  return whole;
}

export interface MeasuredTerm extends Pick<Term, "name" | "scale" | "truth"> {
  measures: Map<string, Measure>;
}

/** One method in one scenario. Its tests stand among its terms. */
export interface Summary extends Keys {
  terms: Map<string, MeasuredTerm>;
}

export async function* summariesOf(reader: TableReader): AsyncGenerator<Summary> {
  for await (const { numbers, texts, length, ...keys } of groupsOf(
    reader,
    ["value", "mcse", "n"],
    ["term", "measure", "scale"],
  )) {
    const terms = new Map<string, MeasuredTerm>();
    for (let i = 0; i < length; i++) {
      const [name, measure] = [texts.term[i] as string, texts.measure[i] as string];
      const term: MeasuredTerm = terms.get(name) ?? {
        name,
        scale: (texts.scale[i] ?? undefined) as Scale | undefined,
        measures: new Map(),
      };
      terms.set(name, term);
      term.measures.set(
        measure,
        unlessHandful({ measure, value: numbers.value[i], mcse: numbers.mcse[i], n: numbers.n[i] }),
      );
      // Twelve digits undo the rounding of the subtraction.
      if (measure === "bias" && numbers.n[i] > 0)
        term.truth = Number(((term.measures.get("mean") as Measure).value - numbers.value[i]).toPrecision(12));
    }
    yield { ...keys, terms };
  }
}

/** How one method's replicates in one scenario ended. */
export interface Count extends Keys {
  done: number;
  planned: number;
  failures: { reason: string; n: number; note: string }[];
  /** Notes on replicates that are ok. */
  remarks: { note: string; n: number }[];
}

export async function countsOf(folder: ResultFolder): Promise<Count[]> {
  const counts: Count[] = [];
  // Results of 0.1.0 have no outcomes.arrow, and are always complete.
  const isTallied = folder.tables.includes("outcomes");
  const reader = await folder.reader(isTallied ? "outcomes" : "replicates");
  for await (const { numbers, texts, length, ...keys } of groupsOf(reader, ["n", "planned"], ["status", "note"])) {
    const outcomes = new Outcomes();
    for (let i = 0; i < length; i++)
      outcomes.add(texts.status[i] as string, texts.note[i], isTallied ? numbers.n[i] : 1);
    const { tallies } = outcomes;
    counts.push({
      ...keys,
      done: tallies.reduce((sum, { n }) => sum + n, 0),
      planned: isTallied ? numbers.planned[0] : length,
      failures: tallies
        .filter(({ status }) => status !== OK)
        .map(({ status, n, note }) => ({ reason: status, n, note })),
      remarks: tallies.filter(({ status, note }) => status === OK && note).map(({ note, n }) => ({ note, n })),
    });
  }
  return counts;
}
