import type { TableName } from "../../results/tables/assemble.ts";
import type { ResultFolder } from "../../results/tables/folder.ts";
import { type Group, groupsOf, type Keys, okGroupsOf, type Summary } from "../../results/tables/views.ts";
import { colourOf, type Key } from "../svg.ts";
import { levelWriter } from "../text.ts";

/** At most so many of some items, evenly spaced and with both ends. */
export function spread<T>(items: T[], most: number): T[] {
  if (items.length <= most) return items;
  return Array.from({ length: most }, (_, i) => items[Math.round((i * (items.length - 1)) / Math.max(most - 1, 1))]);
}

export const indices = (length: number): number[] => Array.from({ length }, (_, i) => i);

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

/** What every figure draws on. */
export class Context {
  readonly methods: string[];
  readonly scenarios: number[];
  private readonly writers: ReturnType<typeof levelWriter>[];

  constructor(
    readonly folder: ResultFolder,
    readonly keys: string[],
    readonly summaries: Summary[],
    /** What to call a model's only response. */
    readonly response: string,
  ) {
    this.methods = [...new Set(summaries.map(({ method }) => method))];
    this.writers = keys.map((_, axis) => levelWriter(summaries.map(({ levels }) => levels[axis])));
    this.scenarios = [...new Set(summaries.map(({ scenario }) => scenario))];
  }

  /** The terms worth a panel: the ISE, or else the model's own, or else all that vary. */
  get terms(): string[] {
    const all = this.summaries
      .flatMap(({ terms }) => [...terms.values()])
      .filter(({ measures }) => measures.has("mean"));
    const own = all.filter(({ truth, scale }) => truth !== undefined || scale);
    const varying = (terms: typeof all): string[] => [
      ...new Set(
        terms.filter(({ measures }) => (measures.get("empirical_se")?.value ?? 0) > 0).map(({ name }) => name),
      ),
    ];
    return all.some(({ name }) => name === "ise")
      ? varying(all).filter((name) => name === "ise")
      : varying(own.length > 0 ? own : all);
  }

  colourOf(method: string): string {
    return colourOf(this.methods.indexOf(method));
  }

  legendOf(methods: string[]): Key[] {
    return methods.length > 1 ? methods.map((label) => ({ label, colour: this.colourOf(label) })) : [];
  }

  /** A scenario's levels in few words. Text speaks for itself, and a number needs its key. */
  describe({ levels }: Pick<Keys, "levels">, axes = indices(levels.length)): string {
    return axes
      .map((axis) =>
        typeof levels[axis] === "number"
          ? `${this.shortKey(axis)} = ${this.writers[axis](levels[axis])}`
          : levels[axis],
      )
      .join(", ");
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

  /** A sentence for a caption, where a figure shows only some of the scenarios. */
  showing(shown: Keys[]): string {
    const scenarios = [...new Map(shown.map((each) => [each.scenario, each])).values()];
    if (scenarios.length === this.scenarios.length) return "";
    const which =
      scenarios.length === 1
        ? `Scenario ${scenarios[0].scenario} (${this.describe(scenarios[0])})`
        : `Scenarios ${scenarios.map(({ scenario }) => scenario).join(", ")}`;
    return ` ${which}, of ${this.scenarios.length}.`;
  }

  /** Some columns of a table, for so many of the scenarios that have results. Empty if there is no such table. */
  async read(
    table: TableName,
    numbers: string[] | undefined,
    texts: string[],
    mostScenarios: number,
  ): Promise<Group[]> {
    if (!this.folder.tables.includes(table)) return [];
    const reader = await this.folder.reader(table);
    const hasResults = ({ terms }: Summary): boolean =>
      [...terms.values()].some(({ measures }) => (measures.get("mean")?.n ?? 0) > 0);
    const useful = [...new Set(this.summaries.filter(hasResults).map(({ scenario }) => scenario))];
    const wanted = new Set(spread(useful.length > 0 ? useful : this.scenarios, mostScenarios));
    const columns =
      numbers?.filter((name) => reader.columns.includes(name)) ??
      reader.columns.slice(reader.columns.indexOf("replicate"));
    const groups: Group[] = [];
    const isWanted = (scenario: number): boolean => wanted.has(scenario);
    const found = DIAGNOSTIC_TABLES.includes(table)
      ? groupsOf(reader, columns, texts, isWanted)
      : okGroupsOf(this.folder, table, columns, texts, isWanted);
    for await (const group of found) groups.push(group);
    return groups;
  }
}
