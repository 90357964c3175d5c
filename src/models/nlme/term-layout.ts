import type { SettingPath } from "../../errors.ts";
import type { Scale } from "../../maths/links.ts";
import { type Matrix, matrixOf } from "../../maths/matrix.ts";
import type { Term } from "../term.ts";
import { termOf } from "../term.ts";
import type { ParameterSettings, ResponseSettings } from "./schema.ts";

export interface ModelTerm extends Pick<Term, "name" | "kind" | "parameters"> {
  /** Its place in the kernels' list: intercepts, other coefficients, sds, correlations, and two for each error. */
  index: number;
  /** As users give and read it. */
  value: number;
  fixed: boolean;
  scale: Scale;
  path: SettingPath;
}

export interface Pair {
  first: number;
  second: number;
}

/** What a layout holds. It is plain data, which can be sent to another thread. */
export interface PlainLayout {
  /** Those with a random effect first, and by name, so that the order of writing changes no result. */
  parameters: Pick<ParameterSettings, "distribution" | "lower" | "upper">[];
  effects: number;
  /**
   * Each parameter's intercept, and then the coefficients of covariates. Those with one `regressor` multiply the same
   * thing, which has about this `mean`, and is `stored` less that much.
   */
  coefficients: { owner: number; regressor: string; mean: number; stored: number }[];
  pairs: Pair[];
  responses: Pick<ResponseSettings, "error">[];
  /** In the order in which they are reported. */
  terms: ModelTerm[];
  /** For each parameter: whether the prediction is continuous in it, and whether it may have kinks. */
  written: { smooth: boolean[]; kinked: boolean[] };
  /** As recentring.ts finds it. */
  recentring: { responses: number[]; outward?: Matrix; inward?: Matrix };
}

/** A model's terms without its formulas, laid out as shaders/models/nlme/model.wgsl has them. */
export class TermLayout implements PlainLayout {
  declare readonly parameters: PlainLayout["parameters"];
  declare readonly effects: number;
  declare readonly coefficients: PlainLayout["coefficients"];
  declare readonly pairs: Pair[];
  declare readonly responses: PlainLayout["responses"];
  declare readonly terms: ModelTerm[];
  declare readonly written: PlainLayout["written"];
  declare readonly recentring: PlainLayout["recentring"];

  static from(plain: PlainLayout): TermLayout {
    return Object.assign(new TermLayout(), plain);
  }

  get plain(): PlainLayout {
    const { parameters, effects, coefficients, pairs, responses, terms, written, recentring } = this;
    return {
      ...{ effects, pairs, terms },
      parameters: parameters.map(({ distribution, lower, upper }) => ({ distribution, lower, upper })),
      coefficients: coefficients.map(({ owner, regressor, mean, stored }) => ({ owner, regressor, mean, stored })),
      responses: responses.map(({ error }) => ({ error })),
      written: { smooth: written.smooth, kinked: written.kinked },
      recentring: { responses: recentring.responses, outward: recentring.outward, inward: recentring.inward },
    };
  }

  get sdTerms(): number {
    return this.coefficients.length;
  }

  get pairTerms(): number {
    return this.sdTerms + this.effects;
  }

  get errorTerms(): number {
    return this.pairTerms + this.pairs.length;
  }

  /** The length of the kernels' list, which has room for both parts of each error. */
  get size(): number {
    return this.errorTerms + 2 * this.responses.length;
  }

  get hasKinkedEffect(): boolean {
    return this.written.kinked.slice(0, this.effects).some(Boolean);
  }

  /** The means of the random effects, whose indices are the effects', in the order written. */
  get effectTerms(): ModelTerm[] {
    return this.terms.filter(({ index }) => index < this.effects);
  }

  /** One for each label and random effect, with that effect's index. */
  termsOfEffects(labels: string[]): (Term & { label: string; effect: number })[] {
    return labels.flatMap((label) =>
      this.effectTerms.map(({ name, index }) => ({ ...termOf("derived", label, [name]), label, effect: index })),
    );
  }

  /** Its terms as a method reports them. */
  reportedTerms(hasErrors: boolean): Term[] {
    return this.terms.map(({ name, kind, parameters, scale, fixed, value }) => ({
      ...{ name, kind, parameters },
      scale: hasErrors && !fixed ? scale : undefined,
      fixed: fixed ? value : undefined,
    }));
  }

  termAt(index: number): ModelTerm | undefined {
    return this.terms.find((term) => term.index === index);
  }

  isFree(index: number): boolean {
    return this.termAt(index)?.fixed === false;
  }

  hasFreeCoefficient(q: number): boolean {
    return this.coefficients.some(({ owner }, j) => owner === q && this.isFree(j));
  }

  isBounded(q: number): boolean {
    return (this.parameters[q].lower ?? this.parameters[q].upper) !== undefined;
  }

  isCorrelated(p: number): boolean {
    return this.pairs.some(({ first, second }) => first === p || second === p);
  }

  /** The index of two effects' correlation, if it is a term. */
  pairTerm(p: number, s: number): number | undefined {
    const pair = this.pairs.findIndex(({ first, second }) => first === Math.max(p, s) && second === Math.min(p, s));
    return pair < 0 ? undefined : this.pairTerms + pair;
  }

  correlationsIn(terms: ArrayLike<number>): Matrix {
    return matrixOf(this.effects, (p, s) => terms[this.pairTerm(p, s) ?? -1] ?? Number(p === s));
  }

  /** Whether the correlated effects form complete blocks with no fixed term, whose maximum has a closed form. */
  get hasFreeBlocks(): boolean {
    const blockOf = (p: number): string =>
      `${[...this.parameters.keys()].filter((s) => s === p || this.pairTerm(p, s) !== undefined)}`;
    return this.pairs.every(
      ({ first, second }, pair) =>
        blockOf(first) === blockOf(second) &&
        [this.pairTerms + pair, this.sdTerms + first, this.sdTerms + second].every((term) => this.isFree(term)),
    );
  }
}
