import * as z from "zod";
import { counted, SettingError, type SettingPath, suggestion } from "../errors.ts";
import { levels, MOST_SCENARIOS, valuesOf } from "./levels.ts";

/** Before exclusions. */
const MOST_COMBINATIONS = 10 * MOST_SCENARIOS;
/** Sweeping these would change the shape of the result tables. */
const FIXED = /^((name|sweep|keep|until|tests|report)(\.|$)|methods$|model$|model\.type$)/;

// A list gets through, so that its message can be about names and not about ranges.
const namedSchema = z.strictObject({
  named: z.union([z.record(z.string(), z.unknown()), z.array(z.unknown())]).describe("Each level, after its name"),
});
const namedOrNot = z.union([...levels.options, namedSchema]);
type WrittenLevels = z.infer<typeof namedOrNot>;

const zipped = z.record(z.string(), namedOrNot);
const rule = z.record(z.string(), z.unknown());

export const sweepSchema = z
  .object({
    zip: z
      .union([zipped, z.array(zipped)])
      .optional()
      .describe("Keys whose lists advance together"),
    exclude: z
      .union([rule, z.array(rule)])
      .optional()
      .describe("Combinations of values to leave out"),
  })
  .catchall(namedOrNot);

type Settings = Record<string, unknown>;

const isSettings = (value: unknown): value is Settings =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export interface Axis {
  /** As written, which is also its column's name. */
  key: string;
  /** Distinct. */
  values: unknown[];
}

interface WrittenAxis extends Axis {
  path: string[];
  /** Where its list stands in the study, and the level of each of the list's items. */
  place: SettingPath;
  listed: number[];
  /** Of the list's items, where they have names. */
  names: string[];
}

/** Pairs each item of a setting that may be one item or a list with its place. */
const itemsOf = <T>(written: T | T[] = [], place: SettingPath): [T, SettingPath][] =>
  Array.isArray(written) ? written.map((item, i) => [item, [...place, i]]) : [[written, place]];

const namedIn = (written: unknown): Settings | undefined =>
  isSettings(written) && isSettings(written.named) ? written.named : undefined;

/** For each key of a written sweep, its levels' names by their `label`. */
export function levelNamesIn({ zip, exclude: _, ...crossed }: Settings): Map<string, Map<string, string>> {
  const lists = [crossed, zip].flat().filter(isSettings).flatMap(Object.entries);
  const namesOf = (written: unknown) =>
    new Map(Object.entries(namedIn(written) ?? {}).map(([name, value]) => [label(value), name]));
  return new Map(lists.map(([key, written]) => [key, namesOf(written)]));
}

function namedValues({ named }: z.infer<typeof namedSchema>, place: SettingPath): unknown[] {
  const [names, values] = [Object.keys(named), Object.values(named)];
  if (names.length === 0 || Array.isArray(named))
    throw new SettingError([...place, "named"], "Write each level after its name, as in { low: 0.1, high: 2 }.", "key");
  const texts = values.map(label);
  for (const [i, name] of names.entries()) {
    const first = names[texts.indexOf(texts[i])];
    // JavaScript would move such a name to the front, and so change the order of the scenarios.
    const problem = /^\d*$/.test(name)
      ? "A level's name must be more than a whole number."
      : first !== name && `This level already has the name "${first}".`;
    if (problem) throw new SettingError([...place, "named", name], problem, "key");
  }
  return values;
}

/** Where an item of an axis's list stands in the study. */
const placeOf = ({ place, names }: WrittenAxis, item: number): SettingPath =>
  names.length > 0 ? [...place, "named", names[item]] : [...place, item];

/** The scenarios of a study's `sweep`. Keys and zipped groups of keys are crossed, and the last varies fastest. */
export class Sweep {
  axes: WrittenAxis[];
  /** For each scenario, which value of each axis it takes. */
  scenarios: number[][] = [];

  /** `order` has the sweep's keys as they were written. */
  constructor(
    private base: Settings,
    sweep: z.infer<typeof sweepSchema>,
    order: string[],
  ) {
    const groups = order.flatMap((key) => {
      if (key === "zip") return itemsOf(sweep.zip, ["sweep", key]).map(([keys, place]) => this.groupOf(keys, place));
      return key === "exclude" ? [] : [this.groupOf({ [key]: sweep[key] }, ["sweep"])];
    });
    this.axes = groups.flatMap(({ axes }) => axes);
    for (const axis of this.axes) this.check(axis);
    const rules = itemsOf(sweep.exclude, ["sweep", "exclude"]).map(([rule, place]) => this.matcherOf(rule, place));
    const tooMany = (count: number): never => {
      const limit = `${MOST_SCENARIOS}${rules.length > 0 ? `, or ${MOST_COMBINATIONS} before exclusions` : ""}`;
      throw new SettingError(["sweep"], `This sweep has ${counted(count, "scenario")}, and the limit is ${limit}.`);
    };
    const crossed = groups.reduce((product, { rows }) => product * rows.length, 1);
    if (crossed > (rules.length > 0 ? MOST_COMBINATIONS : MOST_SCENARIOS)) tooMany(crossed);
    const extend = (chosen: number[], group: number): void => {
      if (group < groups.length) for (const row of groups[group].rows) extend([...chosen, ...row], group + 1);
      else if (!rules.some((matches) => matches(chosen))) this.scenarios.push(chosen);
    };
    extend([], 0);
    if (this.scenarios.length > MOST_SCENARIOS) tooMany(this.scenarios.length);
    if (this.scenarios.length === 0) throw new SettingError(["sweep", "exclude"], "This leaves no scenario.", "key");
  }

  /** Takes a key of the study away, with the axes under it and the scenarios that only those told apart. */
  drop(key: string): void {
    const kept = [...this.axes.keys()].filter((axis) => this.axes[axis].path[0] !== key);
    const scenarios = this.scenarios.map((levels) => kept.map((axis) => levels[axis]));
    this.scenarios = [...new Map(scenarios.map((levels) => [`${levels}`, levels])).values()];
    this.axes = kept.map((axis) => this.axes[axis]);
    this.base = { ...this.base, [key]: undefined };
  }

  /** Scenarios count from 0 here. */
  settings(scenario: number): Settings {
    return this.axes.reduce(
      (settings, { path, values }, i) => withSetting(settings, path, values[this.scenarios[scenario][i]]),
      this.base,
    );
  }

  /** Points a scenario's mistake at the swept value where that is its cause, and names the scenario. */
  blame(error: SettingError, scenario: number): SettingError {
    const levels = this.scenarios[scenario];
    const swept = this.axes.findIndex(({ path }) => startsWith(error.path, path));
    if (swept < 0) {
      const described = this.axes.map(({ key, values }, i) => `${key} = ${label(values[levels[i]])}`).join(", ");
      const where = this.axes.length > 0 ? ` (Scenario ${scenario + 1}: ${described})` : "";
      return new SettingError(error.path, error.message + (error.offset === undefined ? where : ""), error.offset);
    }
    const { place, path, listed } = this.axes[swept];
    const inside = error.path.slice(path.length);
    const blamesKey = error.offset === "key" && inside.length === 0;
    return new SettingError(
      blamesKey ? place : [...placeOf(this.axes[swept], listed.indexOf(levels[swept])), ...inside],
      error.message,
      error.offset,
    );
  }

  /** Keys that advance together, with their levels at each step. */
  private groupOf(
    lists: Record<string, WrittenLevels>,
    within: SettingPath,
  ): { axes: WrittenAxis[]; rows: number[][] } {
    const axes = Object.entries(lists).map(([key, written]): WrittenAxis => {
      const place = [...within, key];
      const known = new Map<string, number>();
      const listed = ("named" in written ? namedValues(written, place) : valuesOf(written, place)).map((value) => {
        const text = JSON.stringify(value);
        return known.get(text) ?? known.set(text, known.size).size - 1;
      });
      const values = [...known.keys()].map((text) => JSON.parse(text));
      return {
        key,
        values,
        path: pathOf(key, this.base, place),
        place,
        listed,
        names: Object.keys(namedIn(written) ?? {}),
      };
    });
    const [first] = axes;
    if (!first) throw new SettingError(within, "Name the keys that advance together.");
    const odd = axes.find(({ listed }) => listed.length !== first.listed.length);
    if (odd) {
      const lengths = `${first.key} has ${first.listed.length}, and ${odd.key} has ${odd.listed.length}`;
      throw new SettingError(odd.place, `Zipped keys need as many values as each other, but ${lengths}.`, "key");
    }
    const rows = first.listed.map((_, step) => axes.map(({ listed }) => listed[step]));
    const seen = new Set<string>();
    const repeated = rows.findIndex((row) => seen.size === seen.add(`${row}`).size);
    if (repeated >= 0) {
      const values = axes.map(({ values }, i) => label(values[rows[repeated][i]]));
      throw new SettingError(
        [...first.place, repeated],
        `${values.join(" with ")} is listed twice${Array.isArray(lists[first.key]) ? "" : " once it is rounded, so ask for fewer values"}.`,
      );
    }
    return { axes, rows };
  }

  /** A rule matches where each of its keys has its value, or one of its list of values. */
  private matcherOf(rule: Settings, place: SettingPath): (levels: number[]) => boolean {
    const conditions = Object.entries(rule).map(([key, written]) => {
      const axis = this.axes.findIndex((each) => each.key === key);
      const keys = this.axes.map((each) => each.key);
      if (axis < 0) throw new SettingError([...place, key], `${key} is not swept.${suggestion(key, keys)}`, "key");
      const { values, names } = this.axes[axis];
      const known = values.map(label);
      const levelOf = (value: string): string => known[names.indexOf(value)] ?? value;
      const named = (Array.isArray(written) && !known.includes(label(written)) ? written : [written])
        .map(label)
        .map(levelOf);
      const unknown = named.find((value) => !known.includes(value));
      if (unknown !== undefined)
        throw new SettingError([...place, key], `${key} never is ${unknown}.${nearest(unknown, [...names, ...known])}`);
      return { axis, excluded: new Set(named.map((value) => known.indexOf(value))) };
    });
    return (levels) => conditions.every(({ axis, excluded }) => excluded.has(levels[axis]));
  }

  private check(axis: WrittenAxis): void {
    const { key, path, place } = axis;
    const isNewMethod =
      path.length === 2 && path[0] === "methods" && !Object.hasOwn(this.base.methods as object, path[1]);
    if (FIXED.test(key) || isNewMethod) throw new SettingError(place, `${key} cannot be swept.`, "key");
    const wider = this.axes.find((other) => other !== axis && startsWith(path, other.path));
    if (!wider) return;
    const problem = wider.key === key ? "is swept twice" : `is part of ${wider.key}, which is swept too`;
    throw new SettingError(place, `${key} ${problem}.`, "key");
  }
}

function nearest(unknown: string, known: string[]): string {
  const [closest] = known.toSorted((a, b) => Math.abs(+a - +unknown) - Math.abs(+b - +unknown));
  return Number.isNaN(+closest - +unknown) ? suggestion(unknown, known) : ` The nearest value is ${closest}.`;
}

export const label = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));

const startsWith = (path: SettingPath, prefix: string[]): boolean => prefix.every((step, i) => `${path[i]}` === step);

/** A copy with one setting replaced, which shares all that it does not change. */
function withSetting(settings: Settings, [key, ...rest]: string[], value: unknown): Settings {
  const inner = settings[key];
  return { ...settings, [key]: rest.length > 0 ? withSetting(isSettings(inner) ? inner : {}, rest, value) : value };
}

/** Matches the longest key that exists at each depth, because a key may hold a dot. The last may be a new one. */
function pathOf(key: string, base: Settings, place: SettingPath): string[] {
  const path: string[] = [];
  for (let [rest, settings] = [key, base]; ; ) {
    const keys = Object.keys(settings);
    if (keys.includes(rest) || !rest.includes(".")) return [...path, rest];
    const [step] = keys.filter((each) => rest.startsWith(`${each}.`)).sort((a, b) => b.length - a.length);
    const inner = settings[step];
    if (!isSettings(inner)) {
      const [unknown] = rest.split(".");
      const nearest = suggestion(unknown, keys);
      const hint = nearest.includes("?") ? nearest : ` Write it in the study first, if only as ${unknown}: {}.`;
      const problem = step
        ? `${[...path, step].join(".")} has no keys of its own.`
        : `There is no ${[...path, unknown].join(".")} to sweep.`;
      throw new SettingError(place, problem + (step ? "" : hint), "key");
    }
    path.push(step);
    [rest, settings] = [rest.slice(step.length + 1), inner];
  }
}
