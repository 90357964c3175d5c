/** What tells one point of a measure from another: the swept keys, the method and the term. */

import { SettingError } from "../../errors.ts";
import type { Level } from "../../results/tables/views.ts";
import type { Key } from "../drawing/figure.ts";
import { type Look, lookOf } from "../drawing/looks.ts";
import { groupedBy } from "../grids.ts";
import { checkKnown } from "../known.ts";
import { type Context, distinct, spread } from "./context.ts";
import type { Point, Quantity } from "./quantities.ts";

export interface Factor {
  /** As the user writes it, and short for a file's name. */
  name: string;
  short: string;
  label: string;
  isKey: boolean;
  isNumeric: boolean;
  /** Those that have points. Numbers rise, and others keep the study's order. */
  levels: Level[];
  levelOf(point: Point): Level;
  text(level: Level): string;
  /** The same, where no axis says what it is a level of. */
  describe(level: Level): string;
  lookOf(level: Level): Look;
}

/** The points of one panel. */
export interface Facet {
  heading: string[];
  points: Point[];
}

export class Factors {
  readonly method: Factor;
  readonly term: Factor;
  /** The keys that vary. Of those that are zipped, the first speaks for all. */
  readonly free: Factor[];
  private readonly keys: Factor[];
  /** One for each scenario. */
  private readonly examples: Point[];
  private readonly settings = new Map<string, number>();

  constructor(
    private readonly context: Context,
    private readonly quantity: Quantity,
  ) {
    const { points } = quantity;
    this.examples = [...new Map(points.map((point) => [point.scenario, point])).values()];
    const named = (name: "method" | "term", order: string[], text: (level: string) => string): Factor => {
      const found = new Set(points.map((point) => point[name]));
      const levels = distinct([...order, ...found]).filter((level) => found.has(level));
      return {
        ...{ name, short: name, label: name, isKey: false, isNumeric: false, levels, levelOf: (point) => point[name] },
        ...{ text: (level) => text(`${level}`), describe: (level) => text(`${level}`) },
        lookOf: (level) => (name === "method" ? context.lookOf(`${level}`) : lookOf(levels.indexOf(`${level}`))),
      };
    };
    this.method = named("method", context.methods, context.labels.method);
    this.term = named("term", context.terms, (term) => context.termLabel(term));
    this.keys = context.keys.map((name, axis) => {
      const levels = distinct(this.examples.map(({ levels }) => levels[axis]));
      const isNumeric = levels.every((level) => context.isNumber(axis, level));
      if (isNumeric) levels.sort((a, b) => Number(a) - Number(b));
      return {
        ...{ name, short: context.shortKey(axis), label: context.keyLabel(axis), isKey: true, isNumeric, levels },
        levelOf: (point) => point.levels[axis],
        text: (level) => context.levelText(axis, level),
        describe: (level) => context.describeLevel(axis, level),
        lookOf: (level) => lookOf(levels.indexOf(level)),
      };
    });
    this.free = this.besides([]).filter(({ isKey }) => isKey);
  }

  /** The free keys, with those that make the best axis first: numbers, and then many levels. */
  get ranked(): Factor[] {
    const taken = [this.chosen("series"), ...this.chosenFacets];
    return this.besides(taken)
      .filter(({ isKey }) => isKey)
      .sort((a, b) => Number(b.isNumeric) - Number(a.isNumeric) || b.levels.length - a.levels.length);
  }

  /** What the user chose for a part of the figure. */
  chosen(part: "x" | "y" | "series"): Factor | undefined {
    const name = this.context.choice[part];
    return name === undefined ? undefined : this.find(name, part);
  }

  get chosenFacets(): Factor[] {
    return (this.context.choice.facets ?? []).map((name) => this.find(name, "facets"));
  }

  private find(name: string, part: string): Factor {
    const all = [...this.keys, this.method, this.term];
    const names = all.map((factor) => factor.name);
    checkKnown([name], names, "swept key or factor", [part]);
    const { x, y, series, facets = [] } = this.context.choice;
    if ([x, y, series, ...facets].filter((each) => each === name).length > 1)
      throw new SettingError([part], `${name} can have only one part in a figure.`);
    return all[names.indexOf(name)];
  }

  /** How many different settings the scenarios give some keys. */
  private settingsOf(keys: Factor[]): number {
    const id = JSON.stringify(keys.map(({ name }) => name).sort());
    if (!this.settings.has(id)) this.settings.set(id, new Set(this.examples.map((point) => cellOf(keys, point))).size);
    return this.settings.get(id) as number;
  }

  /** The factors that still tell points apart, once some are used. */
  besides(used: (Factor | undefined)[]): Factor[] {
    const known = used.filter((factor) => factor?.isKey) as Factor[];
    const keys = this.keys.filter(
      (key) => this.settingsOf([...known, key]) > this.settingsOf(known) && known.push(key),
    );
    return [
      ...keys,
      ...[this.method, this.term].filter((factor) => !used.includes(factor) && factor.levels.length > 1),
    ];
  }

  /** A panel for each setting of the factors that are not used, or for a spread of them, and a caption's words on that. */
  facets(used: (Factor | undefined)[], most: number): { facets: Facet[]; columns: number; caption: string } {
    const { context, quantity, term, chosenFacets } = this;
    const factors = [...this.besides([...used, ...chosenFacets]), ...chosenFacets];
    // Every term gets its panel, and every method if there is room, so the swept keys give way.
    const sizeOf = (some: Factor[]): number => some.reduce((product, { levels }) => product * levels.length, 1);
    const unswept = factors.filter(({ isKey }) => !isKey);
    const whole = unswept.filter((factor) => factor === term || sizeOf(unswept) <= context.most(most));
    const others = factors.filter((factor) => !whole.includes(factor));
    const settings = [...groupedBy(sortedBy(others, quantity.points), (point) => cellOf(others, point)).values()];
    const shown = spread(settings, Math.max(1, Math.floor(context.most(most) / sizeOf(whole))));
    const headed = factors.filter((factor) => whole.includes(factor) || shown.length > 1);
    const cells = [...groupedBy(sortedBy(factors, shown.flat()), (point) => cellOf(factors, point)).values()];
    const facets = cells.slice(0, 2 * context.most(most)).map((points) => ({
      points,
      heading: headed.toReversed().map((factor) => factor.describe(factor.levelOf(points[0]))),
    }));
    const fixed = [...this.keys, this.method, term].filter(
      (factor) =>
        (others.includes(factor) && shown.length === 1) || (factor.levels.length === 1 && this.isNarrowed(factor)),
    );
    const caption = [
      fixed.length > 0 && ` For ${fixed.map((factor) => factor.describe(factor.levelOf(shown[0][0]))).join(", ")}.`,
      shown.length < settings.length &&
        ` This shows ${shown.length} of ${settings.length} settings of the other factors.`,
      facets.length < cells.length && ` This shows ${facets.length} of ${cells.length} panels.`,
    ];
    // The last factor runs along the rows, where the panels form a whole grid of it.
    const last = headed.length > 1 ? (headed.at(-1) as Factor) : undefined;
    const across = last && (whole.includes(last) || shown.length === settings.length) ? last.levels.length : 0;
    const isFour = across === 4 || (across === 2 && facets.length > 6);
    const columns = isFour ? 4 : across === 2 || facets.length === 4 ? 2 : 3;
    return { facets, columns, caption: caption.filter(Boolean).join("") };
  }

  /** Whether a factor with one level needs naming. */
  private isNarrowed(factor: Factor): boolean {
    return factor === this.term ? this.quantity.name === "tests" : factor.isKey || this.context.methods.length > 1;
  }
}

const cellOf = (factors: Factor[], point: Point): string => factors.map((factor) => factor.levelOf(point)).join("\n");

/** With the last factor varying fastest. */
export function sortedBy(factors: Factor[], points: Point[]): Point[] {
  const places = factors.map(({ levels }) => new Map(levels.map((level, place) => [level, place])));
  const rankOf = (point: Point): number =>
    factors.reduce(
      (rank, { levels, levelOf }, i) => rank * levels.length + (places[i].get(levelOf(point)) as number),
      0,
    );
  return points
    .map((point) => ({ point, rank: rankOf(point) }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ point }) => point);
}

export interface Series {
  look: Look;
  label: string;
  has(point: Point): boolean;
}

/** The lines of a figure: one for each of a factor's first levels. */
export const seriesOf = ({ levels, levelOf, describe, lookOf }: Factor, most: number): Series[] =>
  levels
    .slice(0, most)
    .map((level) => ({ look: lookOf(level), label: describe(level), has: (point) => levelOf(point) === level }));

export const seriesKeys = (series: Series[], swatch: Key["swatch"]): Key[] =>
  series.map(({ look, label }) => ({ ...look, label, swatch }));
