/** What every figure draws on: the folder's tables, narrowed to what the user chose, and the names to show. */

import { range } from "d3-array";
import { SettingError } from "../../errors.ts";
import type { TableName } from "../../results/tables/assemble.ts";
import type { ResultFolder } from "../../results/tables/folder.ts";
import {
  type Count,
  type Group,
  groupsOf,
  type Keys,
  type Level,
  type MeasuredTerm,
  okGroupsOf,
  type Summary,
} from "../../results/tables/views.ts";
import type { FigureSettings } from "../../study/schema.ts";
import { label } from "../../study/sweep.ts";
import type { Key, Row } from "../drawing/figure.ts";
import { type Look, lookOf, MOST_SERIES } from "../drawing/looks.ts";
import { groupedBy } from "../grids.ts";
import { checkKnown } from "../known.ts";
import type { Labels, StudyRecord } from "../labels.ts";

/** At most so many of some items, evenly spaced and with both ends. */
export function spread<T>(items: T[], most: number): T[] {
  if (items.length <= most) return items;
  return range(most).map((i) => items[Math.round((i * (items.length - 1)) / Math.max(most - 1, 1))]);
}

export const distinct = <T>(items: Iterable<T>): T[] => [...new Set(items)];

/** The first rows of a group, split by replicate, for so many replicates. */
export function byReplicate({ numbers: { replicate }, length }: Group, most: number): number[][] {
  const rows: number[][] = [];
  for (let i = 0; i < length; i++) {
    if (replicate[i] !== replicate[i - 1] && rows.push([]) > most) return rows.slice(0, most);
    rows[rows.length - 1].push(i);
  }
  return rows;
}

/** These show what went into a fit and how it went, which is of most use where it failed. */
const DIAGNOSTIC_TABLES: TableName[] = ["paths", "traces"];

/** One result folder, as all of a report's figures share it. */
export interface Results {
  folder: ResultFolder;
  study: StudyRecord;
  labels: Labels;
  keys: string[];
  summaries: Summary[];
  counts: Count[];
}

/** With a `type` it asks for one figure. Without, it narrows those that the tables allow. */
export type Choice = Partial<FigureSettings>;

export class Context {
  readonly labels: Labels;
  readonly keys: string[];
  readonly summaries: Summary[];
  readonly counts: Count[];
  readonly methods: string[];
  readonly scenarios: number[];
  /** The terms worth a panel: those chosen, or the ISE, or else the model's own, or else all that vary. */
  readonly terms: string[];
  /** The methods in the order that gives them their looks. */
  private readonly styled: string[];
  private readonly writers: ((level: Level) => string)[];
  private readonly byScenario: Map<number, Summary[]>;
  private readonly held = new Map<string, Promise<Group[]>>();

  constructor(
    readonly results: Results,
    readonly choice: Choice,
  ) {
    const { labels, keys, summaries, counts } = results;
    [this.labels, this.keys] = [labels, keys];
    this.writers = keys.map((key, axis) => labels.levelWriter(key, distinct(counts.map(({ levels }) => levels[axis]))));
    const methods = distinct(counts.map(({ method }) => method));
    checkKnown(choice.methods ?? [], methods, "method", ["methods"]);
    const conditions = Object.entries(choice.where ?? {}).map(([key, wanted]) => this.conditionOf(key, wanted));
    const isChosen = (each: Keys): boolean =>
      (choice.methods?.includes(each.method) ?? true) && conditions.every((holds) => holds(each));
    [this.summaries, this.counts] = [summaries.filter(isChosen), counts.filter(isChosen)];
    if (this.counts.length === 0) throw new SettingError(["where"], "No scenario has all these levels.");
    this.methods = distinct(choice.methods ?? methods);
    this.styled = methods.length <= MOST_SERIES ? methods : this.methods;
    this.byScenario = groupedBy(this.summaries, ({ scenario }) => scenario);
    this.scenarios = [...this.byScenario.keys()];
    if (choice.terms) checkKnown(choice.terms, termsIn(summaries), "term", ["terms"]);
    this.terms = choice.terms ? distinct(choice.terms) : usualTerms(this.summaries);
  }

  /** A level may be given by its name, its value or the text that tables show for it. */
  private conditionOf(key: string, wanted: unknown): (keys: Keys) => boolean {
    checkKnown([key], this.keys, "swept key", ["where", key]);
    const axis = this.keys.indexOf(key);
    const levels = distinct(this.results.counts.map(({ levels }) => levels[axis]));
    const find = (text: string): Level | undefined =>
      levels.find((level) => level === text || level === Number(text || "x") || this.writers[axis](level) === text);
    const texts = (Array.isArray(wanted) && find(label(wanted)) === undefined ? wanted : [wanted]).map(label);
    const unknown = texts.filter((text) => find(text) === undefined);
    checkKnown(unknown, levels.map(this.writers[axis]), `${key} of`, ["where", key]);
    const kept = new Set(texts.map(find));
    return ({ levels }) => kept.has(levels[axis]);
  }

  /** How many panels a figure may have. One that the user asks for leaves out less. */
  most(usual: number): number {
    return this.choice.type ? 5 * usual : usual;
  }

  /** Whether an axis is logarithmic, where it would by itself be so or not. */
  isLog(axis: "x" | "y", isUsually: boolean): boolean {
    return (this.choice[`${axis}_scale`] ?? (isUsually ? "log" : "linear")) === "log";
  }

  /** Those of some terms that the user chose, or else all. */
  narrowed(terms: string[]): string[] {
    return this.choice.terms?.filter((term) => terms.includes(term)) ?? terms;
  }

  termIn({ scenario, method }: Keys, name: string): MeasuredTerm | undefined {
    return this.byScenario
      .get(scenario)
      ?.find((each) => each.method === method)
      ?.terms.get(name);
  }

  termLabel(term: string): string {
    const text = this.labels.term(term);
    return text === "ise" ? "ISE" : text;
  }

  lookOf(method: string): Look {
    return lookOf(this.styled.indexOf(method));
  }

  legendOf(groups: Pick<Keys, "method">[], swatch: Key["swatch"]): Key[] {
    return this.methods
      .filter((method) => groups.some((group) => group.method === method))
      .map((method) => ({ label: this.labels.method(method), swatch, ...this.lookOf(method) }));
  }

  /** A method's label, for a heading, where there are others to tell it from. */
  methodOf({ method }: Keys): string {
    return this.methods.length > 1 ? this.labels.method(method) : "";
  }

  levelText(axis: number, level: Level): string {
    if (this.isNumber(axis, level)) return this.writers[axis](level).replace(/^-/, "−");
    // A list or a set of keys is stored as JSON.
    return this.writers[axis](level).replace(/^[[{].*[\]}]$/, (json) =>
      json.replace(/[{}"]/g, "").replace(/:/g, " ").replace(/,/g, ", "),
    );
  }

  /** Whether a level is shown as a number, and not by a name. */
  isNumber(axis: number, level: Level): boolean {
    return typeof level === "number" && this.labels.levelName(this.keys[axis], level) === undefined;
  }

  /** Text speaks for itself, and a number needs its key. */
  describeLevel(axis: number, level: Level): string {
    return `${this.isNumber(axis, level) ? `${this.keyLabel(axis)} = ` : ""}${this.levelText(axis, level)}`;
  }

  /** A line for each swept key. */
  describe({ levels }: Pick<Keys, "levels">): string[] {
    return levels.map((level, axis) => this.describeLevel(axis, level));
  }

  /** The end of a key's path, as much of it as no other key has. */
  shortKey(axis: number): string {
    const [, parameter, covariate] = /parameters\.(.+?)\.covariates\.(.+)/.exec(this.keys[axis]) ?? [];
    if (covariate) return `beta_${parameter}_${covariate}`;
    const steps = this.keys[axis].split(".");
    const generic = /^(value|sd|columns)$/.test(steps.at(-1) as string) ? 2 : 1;
    for (let count = generic; count < steps.length; count++) {
      const end = steps.slice(-count).join(".");
      if (!this.keys.some((key, other) => other !== axis && key.endsWith(`.${end}`))) return end;
    }
    return this.keys[axis];
  }

  keyLabel(axis: number): string {
    const text = this.labels.key(this.keys[axis]);
    return text === this.keys[axis] ? this.shortKey(axis) : text;
  }

  /** A sentence for a caption, where a figure shows only some of the scenarios. */
  showing(shown: Keys[]): string {
    const scenarios = [...new Map(shown.map((each) => [each.scenario, each])).values()];
    if (scenarios.length === this.scenarios.length) return "";
    const which =
      scenarios.length === 1
        ? `Scenario ${scenarios[0].scenario} (${this.describe(scenarios[0]).join(", ")})`
        : `Scenarios ${scenarios.map(({ scenario }) => scenario).join(", ")}`;
    return ` ${which}, of ${this.scenarios.length}.`;
  }

  /** The first columns of a row of a figure's data, as the result tables have them. */
  identify({ scenario, levels, method }: Keys): Row {
    return { scenario, ...Object.fromEntries(this.keys.map((key, axis) => [key, levels[axis]])), method };
  }

  /** Some rows of a group, with all the columns that were read. */
  rowsOf<Name extends string = string>(group: Group, rows: number[]): Record<Name, number>[] {
    const [keys, columns] = [this.identify(group), Object.entries({ ...group.texts, ...group.numbers })];
    return rows.map((row) => {
      const cells = { ...keys };
      for (const [name, values] of columns) cells[name] = values[row];
      return cells as Record<Name, number>;
    });
  }

  /** Some columns of a table, for so many of the scenarios that have results. Empty if there is no such table. */
  read(table: TableName, numbers: string[] | undefined, texts: string[], mostScenarios: number): Promise<Group[]> {
    const request = JSON.stringify([table, numbers, texts, mostScenarios]);
    if (!this.held.has(request)) this.held.set(request, this.readAnew(table, numbers, texts, mostScenarios));
    return this.held.get(request) as Promise<Group[]>;
  }

  private async readAnew(...[table, numbers, texts, mostScenarios]: Parameters<Context["read"]>): Promise<Group[]> {
    const { folder } = this.results;
    if (!folder.tables.includes(table)) return [];
    const reader = await folder.reader(table);
    const hasResults = ({ terms }: Summary): boolean =>
      [...terms.values()].some(({ measures }) => (measures.get("mean")?.n ?? 0) > 0);
    const useful = distinct(this.summaries.filter(hasResults).map(({ scenario }) => scenario));
    const wanted = new Set(spread(useful.length > 0 ? useful : this.scenarios, mostScenarios));
    const columns =
      numbers?.filter((name) => reader.columns.includes(name)) ??
      reader.columns.slice(reader.columns.indexOf("replicate"));
    const groups: Group[] = [];
    // Only the first method has paths, and they are those of all.
    const isWanted = (scenario: number, method: string): boolean =>
      wanted.has(scenario) && (table === "paths" || this.methods.includes(method));
    const found = DIAGNOSTIC_TABLES.includes(table)
      ? groupsOf(reader, columns, texts, isWanted)
      : okGroupsOf(folder, table, columns, texts, isWanted);
    for await (const group of found) groups.push(group);
    const place = ({ method }: Keys): number => this.methods.indexOf(method);
    return groups.sort((a, b) => a.scenario - b.scenario || place(a) - place(b));
  }
}

/** Every term and test. */
export const termsIn = (summaries: Summary[]): string[] =>
  distinct(summaries.flatMap(({ terms }) => [...terms.keys()]));

function usualTerms(summaries: Summary[]): string[] {
  const all = summaries.flatMap(({ terms }) => [...terms.values()]).filter(({ measures }) => measures.has("mean"));
  const preferred = [
    all.filter(({ name }) => name === "ise"),
    all.filter(({ truth, scale }) => truth !== undefined || scale),
  ].find(({ length }) => length > 0);
  const varying = (preferred ?? all).filter(({ measures }) => (measures.get("empirical_se")?.value ?? 0) > 0);
  return distinct(varying.map(({ name }) => name));
}
