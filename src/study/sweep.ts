import { counted, SettingError, type SettingPath, suggestion } from "../errors.ts";

const MOST_SCENARIOS = 100_000;
/** Sweeping these would change the shape of the result tables. */
const FIXED = /^(name|sweep|keep|methods$|model$|model\.type$)/;

type Settings = Record<string, unknown>;

const isSettings = (value: unknown): value is Settings =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export interface Axis {
  /** As written, which is also its column's name. */
  key: string;
  path: string[];
  values: unknown[];
}

/** The crossed levels of a study's `sweep`. The last key varies fastest. */
export class Sweep {
  readonly axes: Axis[];
  readonly size: number;

  constructor(
    private readonly base: Settings,
    sweep: Record<string, unknown[]>,
  ) {
    this.axes = Object.entries(sweep).map(([key, values]) => ({ key, values, path: pathOf(key, base) }));
    for (const axis of this.axes) this.check(axis);
    this.size = this.axes.reduce((product, { values }) => product * values.length, 1);
    if (this.size > MOST_SCENARIOS) {
      throw new SettingError(
        ["sweep"],
        `This sweep has ${counted(this.size, "scenario")}, and the limit is ${MOST_SCENARIOS}.`,
      );
    }
  }

  /** Which value of each axis a scenario takes. Scenarios count from 0 here. */
  levels(scenario: number): number[] {
    let stride = this.size;
    return this.axes.map(({ values: { length } }) => {
      stride /= length;
      return Math.floor(scenario / stride) % length;
    });
  }

  settings(scenario: number): Settings {
    const levels = this.levels(scenario);
    return this.axes.reduce(
      (settings, { path, values }, i) => withSetting(settings, path, values[levels[i]]),
      this.base,
    );
  }

  /** Points a scenario's mistake at the swept value where that is its cause, and names the scenario. */
  blame(error: SettingError, scenario: number): SettingError {
    const levels = this.levels(scenario);
    const swept = this.axes.findIndex(({ path }) => startsWith(error.path, path));
    if (swept < 0) {
      const described = this.axes.map(({ key, values }, i) => `${key} = ${label(values[levels[i]])}`).join(", ");
      const where = scenario > 0 || this.axes.length > 0 ? ` (Scenario ${scenario + 1}: ${described})` : "";
      return new SettingError(error.path, error.message + (error.offset === undefined ? where : ""), error.offset);
    }
    const { key, path } = this.axes[swept];
    const inside = error.path.slice(path.length);
    const blamesKey = error.offset === "key" && inside.length === 0;
    return new SettingError(
      ["sweep", key, ...(blamesKey ? [] : [levels[swept], ...inside])],
      error.message,
      error.offset,
    );
  }

  private check({ key, path, values }: Axis): void {
    const refuse = (message: string, ...inside: number[]): never => {
      throw new SettingError(["sweep", key, ...inside], message, inside.length > 0 ? undefined : "key");
    };
    if (FIXED.test(key)) refuse(`${key} cannot be swept.`);
    const wider = this.axes.find((other) => other.key !== key && startsWith(path, other.path));
    if (wider) refuse(`${key} is part of ${wider.key}, which is swept too.`);
    const seen = new Set<string>();
    const repeated = values.findIndex((value) => seen.size === seen.add(JSON.stringify(value)).size);
    if (repeated >= 0) refuse(`${label(values[repeated])} is listed twice.`, repeated);
  }
}

export const label = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));

const startsWith = (path: SettingPath, prefix: string[]): boolean => prefix.every((step, i) => `${path[i]}` === step);

/** A copy with one setting replaced, which shares all that it does not change. */
function withSetting(settings: Settings, [key, ...rest]: string[], value: unknown): Settings {
  const inner = settings[key];
  return { ...settings, [key]: rest.length > 0 ? withSetting(isSettings(inner) ? inner : {}, rest, value) : value };
}

/** Matches the longest key that exists at each depth, because a key may hold a dot. The last may be a new one. */
function pathOf(key: string, base: Settings): string[] {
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
      throw new SettingError(["sweep", key], problem + (step ? "" : hint), "key");
    }
    path.push(step);
    [rest, settings] = [rest.slice(step.length + 1), inner];
  }
}
