import { cholesky, inverseQuadraticForm } from "../../maths/cholesky.ts";
import type { Model, ModelTerm } from "./model.ts";
import type { Scales } from "./scales.ts";

/** One replicate's results from the kernels. */
export interface Fit {
  /** The `Information` of shaders/nlme/information.wgsl, summed over subjects. */
  sums: number[];
  /** The kernels' terms. */
  terms: Float32Array;
  valueFor(term: ModelTerm): number;
  /** The share of each effect's variance that its conditional modes lack. */
  shrinkage: number[];
  /** How many draws the sums rest on, over all subjects. */
  draws: number;
  /** Whether subjects have more rows than effects. If not, the error can hide any sd. */
  hasReplication: boolean;
}

/** How many Monte Carlo errors the information must clear, in every direction, to count as positive. */
const MARGIN = 3;
/** The same for float32's rounding, as a share of the complete information. */
const ROUNDING = 1e-4;
/** Past this shrinkage an sd may be too near 0 to have a standard error, while the other terms keep theirs. */
const BOUNDARY_SHRINKAGE = 0.6;
/** Two terms whose scores correlate more than this cannot be told apart. */
const CONFOUNDED = 0.95;
/** An error's part is as good as 0 where it has this little of the information on both. */
const BOUNDARY_SHARE = 0.01;
/** An sd whose standard error is this many times itself is at 0, where its interval would cover everything. */
const WIDEST_ERROR = 2;
/** A Newton step of more standard errors than this means that SAEM stopped short. */
const FARTHEST_FROM_MAXIMUM = 1.5;

export const informationWords = ({ size }: Model): number => size * (size + 2);

/** Inverts the observed information in float64. */
export function standardErrors(model: Model, scales: Scales, fit: Fit): { errors: Map<string, number>; note?: string } {
  const triangle = (model.size * (model.size + 1)) / 2;
  const at = (a: number, b: number): number => (a < b ? at(b, a) : (a * (a + 1)) / 2 + b);
  const complete = (a: number, b: number): number => fit.sums[at(a, b)];
  const missing = (a: number, b: number): number => fit.sums[triangle + at(a, b)];
  // A variance from n draws has a relative error of √(2/n) for a normal score, and √(14/n) for a squared one.
  const noises = [2, 14].map((variance) => Math.sqrt(MARGIN * Math.sqrt(variance / fit.draws)));
  const { sdTerms } = model;
  const noise = (index: number): number => noises[index < sdTerms ? 0 : 1];

  const factorOf = (terms: ModelTerm[], strict: boolean): number[] | number =>
    cholesky(terms.length, (i, j) => {
      const a = terms[i].index;
      const b = terms[j].index;
      const doubt = strict
        ? noise(a) * noise(b) * missing(a, b) + (a === b ? ROUNDING * Math.abs(complete(a, a)) : 0)
        : 0;
      return complete(a, b) - missing(a, b) - doubt;
    });

  const errorWeight = (index: number): number => Math.abs(complete(index, index));
  const isAtBoundary = ({ index }: ModelTerm): boolean => {
    const additive = index - ((index - model.errorTerms) % 2);
    if (index >= model.errorTerms)
      return errorWeight(index) < BOUNDARY_SHARE * (errorWeight(additive) + errorWeight(additive + 1));
    if (index < model.pairTerms) return fit.shrinkage[index - model.sdTerms] > BOUNDARY_SHRINKAGE;
    const { first, second } = model.pairs[index - model.pairTerms];
    return (
      Math.max(fit.shrinkage[first], fit.shrinkage[second]) > BOUNDARY_SHRINKAGE || Math.abs(fit.terms[index]) > 0.95
    );
  };

  const free = model.terms.filter(({ fixed }) => !fixed);
  const isInformed = (term: ModelTerm): boolean => typeof factorOf([term], true) !== "number";
  const observed = ({ index: a }: ModelTerm, { index: b }: ModelTerm): number => complete(a, b) - missing(a, b);
  const isConfounded = (a: ModelTerm): boolean =>
    isInformed(a) &&
    free.some(
      (b) => b !== a && isInformed(b) && observed(a, b) ** 2 > CONFOUNDED ** 2 * observed(a, a) * observed(b, b),
    );
  const isSetAside = (term: ModelTerm): boolean =>
    fit.hasReplication && term.index >= model.sdTerms && isAtBoundary(term) && !isConfounded(term);
  const whole = factorOf(free, true);
  const terms = typeof whole === "number" ? free.filter((term) => !isSetAside(term)) : free;
  const [strict, factor] = [terms === free ? whole : factorOf(terms, true), factorOf(terms, false)];
  if (typeof strict === "number" || typeof factor === "number") {
    const { name } = terms[typeof strict === "number" ? strict : (factor as number)];
    return {
      errors: new Map(),
      note: `no standard errors, because the data do not identify ${name} apart from the other terms, or the fit is far from the maximum`,
    };
  }

  const restricted = (vector: ArrayLike<number>): number[] => terms.map(({ index }) => vector[index]);
  const errorOf = (term: ModelTerm): number =>
    Math.sqrt(
      inverseQuadraticForm(factor, restricted(scales.sensitivities(term.index, fit.terms, fit.valueFor(term)))),
    );
  const errors = new Map(terms.map((term) => [term.name, errorOf(term)]));
  for (const term of terms) {
    const isSpread = term.index >= model.sdTerms && (term.index < model.pairTerms || term.index >= model.errorTerms);
    if (isSpread && (errors.get(term.name) as number) > WIDEST_ERROR * fit.valueFor(term)) errors.delete(term.name);
  }
  if (Math.sqrt(inverseQuadraticForm(factor, restricted(fit.sums.slice(2 * triangle)))) > FARTHEST_FROM_MAXIMUM) {
    return { errors, note: "the fit stopped short of the maximum likelihood, so raise iterations or start nearer" };
  }
  const left = free.filter(({ name }) => !errors.has(name)).map(({ name }) => name);
  return {
    errors,
    note:
      left.length > 0
        ? `no standard error for ${left.join(", ")}, too near the edge of its range for the data to tell`
        : undefined,
  };
}
