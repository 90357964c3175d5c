/** The summary as tables of scenarios against methods. */

import type { Scale } from "../maths/links.ts";
import { boundColumns, errorColumn } from "../models/term.ts";
import { unlessHandful } from "../results/measures/handful.ts";
import { type Measure, pairedDifference, type Values, valuesAmong } from "../results/measures/measures.ts";
import { REJECTIONS } from "../results/measures/rejections.ts";
import type { ResultFolder } from "../results/tables/folder.ts";
import {
  type Count,
  countsOf,
  type Group,
  type Level,
  okGroupsOf,
  type Summary,
  summariesOf,
  sweptKeys,
} from "../results/tables/views.ts";
import { checkKnown } from "./known.ts";
import { Labels, studyIn } from "./labels.ts";

export interface Selection {
  /** By default `ise` where there is one and more than one replicate, and otherwise all. */
  terms?: string[];
  measures?: string[];
  methods?: string[];
  /** The method to take paired differences from. By default the first, where there are two or three. */
  against?: string;
  /** Stops after the scenario that brings it to about so many rows. */
  mostRows?: number;
}

export interface Cell extends Measure {
  /** The method's replicates that are not ok, or for a test those that gave no verdict. A difference has no such count. */
  failed?: number;
}

export interface PivotRow {
  scenario: number;
  levels: Level[];
  term: string;
  measure: string;
  /** One for each column. */
  cells: (Cell | undefined)[];
  /** For each method, the scale of the term's interval. */
  scales: (Scale | undefined)[];
}

export interface Pivot {
  keys: string[];
  labels: Labels;
  /** Each method, and then each difference. */
  columns: { method: string; against?: string }[];
  rows: PivotRow[];
  /** Of the scenarios and methods that the rows have. */
  counts: Count[];
  /** Whether each scenario has one replicate, whose mean is its estimate. */
  isSingle: boolean;
  isPartial: boolean;
  /** Whether `mostRows` left scenarios out. */
  isCut: boolean;
}

const USUAL_MEASURES = ["mean", "bias", "empirical_se", "model_se", "rmse", "coverage", ...REJECTIONS];

/** `read` has the folder's counts, where the caller has them already. */
export async function pivotOf(folder: ResultFolder, selection: Selection = {}, read?: Count[]): Promise<Pivot> {
  const reader = await folder.reader("summary");
  const scenarios = new Map<number, Map<string, Summary>>();
  const known = { methods: new Set<string>(), terms: new Set<string>(), measures: new Set<string>() };
  const counts = read ?? (await countsOf(folder));
  const isSingle = counts.every(({ planned }) => planned === 1);
  const isPartial = counts.some(({ done, planned }) => done < planned);
  let [isCut, size] = [false, 0];
  for await (const summary of summariesOf(reader)) {
    const { scenario, method, terms } = summary;
    if (!scenarios.has(scenario)) {
      isCut = size >= (selection.mostRows ?? Infinity);
      if (isCut) break;
      size += terms.has("ise") ? 1 : 3 * terms.size;
    }
    scenarios.set(scenario, (scenarios.get(scenario) ?? new Map()).set(method, summary));
    known.methods.add(method);
    for (const { name, measures } of terms.values()) {
      known.terms.add(name);
      for (const measure of measures.keys()) known.measures.add(measure);
    }
  }
  for (const kind of ["methods", "terms", "measures"] as const)
    checkKnown(selection[kind] ?? [], [...known[kind]], kind.slice(0, -1), [kind]);
  const isMise = known.terms.has("ise") && !isSingle && !selection.terms;
  const { methods = [...known.methods], terms = isMise ? ["ise"] : [...known.terms] } = selection;
  const { measures = isMise ? ["mean"] : isSingle ? ["mean", "model_se"] : USUAL_MEASURES } = selection;
  const { against = isSingle || methods.length > 3 ? undefined : methods[0] } = selection;
  checkKnown(against === undefined ? [] : [against], [...known.methods], "method", ["against"]);
  const compared = against === undefined ? [] : methods.filter((method) => method !== against);

  const shown = counts.filter(({ scenario, method }) => scenarios.has(scenario) && methods.includes(method));
  const countOf = new Map(shown.map((count) => [`${count.scenario} ${count.method}`, count]));
  const cellOf = (measure: Measure, { done, failures }: Count): Cell => ({
    ...measure,
    // A test also fails with the other fit that it needs. In a partial study that fit may just be missing.
    failed:
      REJECTIONS.includes(measure.measure) && !isPartial
        ? done - measure.n
        : failures.reduce((sum, { n }) => sum + n, 0),
  });
  const rows = [...scenarios].flatMap(([scenario, byMethod]) => {
    const [{ levels }] = byMethod.values();
    return terms.flatMap((term) =>
      measures.flatMap((measure): PivotRow[] => {
        const cells = methods.map((method) => {
          const found = byMethod.get(method)?.terms.get(term)?.measures.get(measure);
          const count = countOf.get(`${scenario} ${method}`);
          return found && (count ? cellOf(found, count) : found);
        });
        const scales = methods.map((method) => byMethod.get(method)?.terms.get(term)?.scale);
        return cells.some(Boolean) ? [{ scenario, levels, term, measure, cells, scales }] : [];
      }),
    );
  });
  if (against !== undefined && compared.length > 0) await addDifferences(folder, rows, scenarios, compared, against);
  const columns = [...methods.map((method) => ({ method })), ...compared.map((method) => ({ method, against }))];
  const labels = new Labels(studyIn(reader));
  return { keys: sweptKeys(reader), labels, columns, rows, counts: shown, isSingle, isPartial, isCut };
}

/** Replicates are read a term at a time where there are many, to bound the memory. */
const MOST_HELD_VALUES = 2 ** 24;

async function addDifferences(
  folder: ResultFolder,
  rows: PivotRow[],
  summaries: Map<number, Map<string, Summary>>,
  compared: string[],
  against: string,
): Promise<void> {
  const reader = await folder.reader("replicates");
  const terms = [...new Set(rows.map(({ term }) => term))].filter((term) => reader.columns.includes(term));
  const most = rows.reduce((most, { cells }) => Math.max(most, ...cells.map((cell) => cell?.n ?? 0)), 1);
  const atOnce = Math.ceil(MOST_HELD_VALUES / (most * 2 * (compared.length + 1)));
  const byScenario = new Map<number, PivotRow[]>();
  for (const row of rows) {
    if (!byScenario.get(row.scenario)?.push(row)) byScenario.set(row.scenario, [row]);
    row.cells.push(...compared.map(() => undefined));
  }
  for (let from = 0; from < terms.length; from += atOnce) {
    const some = terms.slice(from, from + atOnce);
    const names = some
      .flatMap((name) => [name, errorColumn({ name }), ...boundColumns({ name })])
      .filter((name) => reader.columns.includes(name));
    const wanted = (scenario: number, method: string): boolean =>
      byScenario.has(scenario) && (method === against || compared.includes(method));
    let held = new Map<string, Group>();
    for await (const group of okGroupsOf(folder, "replicates", names, [], wanted)) {
      if ([...held.values()][0]?.scenario !== group.scenario) held = new Map();
      held.set(group.method, group);
      const pairs = compared.filter(
        (method) => held.has(method) && held.has(against) && [method, against].includes(group.method),
      );
      for (const method of pairs) {
        for (const row of byScenario.get(group.scenario)?.filter(({ term }) => some.includes(term)) ?? []) {
          const [a, b] = [method, against].map((name) => summaries.get(row.scenario)?.get(name)?.terms.get(row.term));
          if (!a || !b) continue;
          const [ours, theirs] = [method, against].map((name) => valuesIn(held.get(name) as Group, row.term));
          const difference = pairedDifference(row.measure, [a, ours], [b, theirs]);
          row.cells[row.cells.length - compared.length + compared.indexOf(method)] =
            difference && unlessHandful(difference);
        }
      }
    }
  }
}

/** By replicate, less 1. Failures leave gaps, and so may a stopped run. */
function valuesIn({ numbers, length }: Group, term: string): Values {
  const { replicate } = numbers;
  const spread = (values: Float64Array): Float64Array => {
    if (replicate[length - 1] === length) return values;
    const all = new Float64Array(replicate[length - 1]).fill(Number.NaN);
    for (let i = 0; i < length; i++) all[replicate[i] - 1] = values[i];
    return all;
  };
  // The table has another method's columns too, which are null for this one.
  const isOwn = (name: string): boolean => name === term || numbers[name]?.some((value) => !Number.isNaN(value));
  return valuesAmong({ name: term }, (name) => (isOwn(name) ? spread(numbers[name]) : undefined));
}
