/** From the subjects' own estimates to the population's, in float64. */

import { range, sum } from "d3-array";
import type { RecordLayout } from "../../engine/records.ts";
import { LINKS } from "../../maths/links.ts";
import { Cholesky, dot, matrixOf, plus, times, unit } from "../../maths/matrix.ts";
import type { Model } from "../../models/nlme/model.ts";
import { scalesOf } from "../../models/nlme/scales.ts";

/** A part of an error falls by at most this factor of its variance in one round, unless it is the only part. */
const FASTEST_FALL = 0.1;

export const isOwn = (model: Model, q: number): boolean => q < model.effects || model.hasFreeCoefficient(q);

export class SecondStage {
  /** Each response's additive and proportional sd, and their standard errors. */
  readonly errors: number[];
  private readonly errorsOfErrors: number[] = [];
  /** The `Fit` of each subject that has one. */
  subjects: Float32Array[] = [];

  constructor(
    private readonly model: Model,
    private readonly layout: RecordLayout,
  ) {
    this.errors = scalesOf(model).start.slice(model.errorTerms);
  }

  /** Takes one round's fits, and pools their residuals by a step of Fisher's scoring. */
  take(fits: Float32Array): void {
    const { model, errors } = this;
    const { at, words } = this.layout;
    this.subjects = range(0, fits.length, words)
      .map((first) => fits.subarray(first, first + words))
      .filter((fit) => fit[at.is_fitted]);
    const own = model.parameters.filter((_, q) => isOwn(model, q)).length;
    const weightOf = (fit: Float32Array, r: number, i: number, j: number): number =>
      fit[at.error_weights + 3 * r + i + j];
    // The share of a subject's rows that its own estimates use up.
    const spent = this.subjects.map((fit) =>
      Math.min(own / sum(model.responses, (_, r) => sum(matrixOf(2, (i, j) => weightOf(fit, r, i, j)).flat())), 1),
    );
    for (const r of model.responses.keys()) {
      const total = (term: (fit: Float32Array, share: number) => number): number =>
        sum(this.subjects, (fit, n) => term(fit, spent[n]));
      const isHeld = [0, 1].map((i) => !model.isFree(model.errorTerms + 2 * r + i));
      const information = new Cholesky(
        matrixOf(2, (i, j) => total((fit, share) => (1 - share) * weightOf(fit, r, i, j))),
        1e-9,
        isHeld,
      );
      const score = [0, 1].map((i) =>
        total(
          (fit, share) =>
            fit[at.error_gradients + 2 * r + i] + share * (weightOf(fit, r, i, 0) + weightOf(fit, r, i, 1)),
        ),
      );
      const [changes, variances] = [information.solve(score), information.inverseDiagonal()];
      for (const i of [0, 1]) {
        errors[2 * r + i] *= Math.sqrt(Math.max(1 + changes[i], isHeld[1 - i] ? FASTEST_FALL ** 6 : FASTEST_FALL));
        this.errorsOfErrors[2 * r + i] = information.has(i)
          ? errors[2 * r + i] * Math.sqrt(variances[i] / 2)
          : Number.NaN;
      }
    }
  }

  /** By each term's index. Undefined where the subjects are too few for that. */
  estimates(): Record<"values" | "errors", number[]> | undefined {
    const { model } = this;
    const [values, errors]: number[][] = [[], []];
    const regressions = model.parameters.map((_, q) => this.regress(q, values, errors));
    if (regressions.some(({ freedom }) => freedom < 1)) return undefined;
    for (const [p, { residuals, freedom }] of regressions.slice(0, model.effects).entries()) {
      values[model.sdTerms + p] = Math.sqrt(dot(residuals, residuals) / freedom);
      errors[model.sdTerms + p] = values[model.sdTerms + p] / Math.sqrt(2 * freedom);
    }
    for (const [c, { first, second }] of model.pairs.entries()) {
      const [a, b] = [regressions[first].residuals, regressions[second].residuals];
      values[model.pairTerms + c] = dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b));
      errors[model.pairTerms + c] = (1 - values[model.pairTerms + c] ** 2) / Math.sqrt(regressions[first].freedom - 2);
    }
    for (const [k, error] of this.errorsOfErrors.entries())
      [values[model.errorTerms + k], errors[model.errorTerms + k]] = [
        Number.isNaN(error) ? error : this.errors[k],
        error,
      ];
    for (const { index, fixed, value } of model.terms) if (fixed) values[index] = value;
    return { values, errors };
  }

  /** Least squares of one parameter's estimates on its covariates. It writes their coefficients, with standard errors. */
  private regress(q: number, values: number[], errors: number[]): { residuals: number[]; freedom: number } {
    const { model, subjects } = this;
    const { at } = this.layout;
    const { transform, lower = -Infinity, upper = Infinity } = model.parameters[q];
    const link = LINKS[transform.scale];
    const terms = model.terms.filter(({ index }) => model.coefficients[index]?.owner === q);
    const columns = terms.map(({ index }) =>
      subjects.map((fit) => fit[at.regressors + index] + model.coefficients[index].stored),
    );
    // The kernels may have moved origins and mixed the parameters.
    const outward = model.recentring.outward?.[q] ?? unit(model.parameters.length + 1, q);
    let residuals = subjects.map((fit) => dot(outward, [...fit.subarray(at.x, at.x + model.parameters.length), 1]));
    for (const [k, { fixed, index, value }] of terms.entries())
      if (fixed) residuals = plus(residuals, -(index === q ? link.apply(value) : value), columns[k]);

    const isHeld = terms.map(({ fixed }) => fixed);
    const normal = new Cholesky(
      matrixOf(terms.length, (j, k) => dot(columns[j], columns[k])),
      1e-13,
      isHeld,
    );
    const coefficients = normal.solve(times(columns, residuals));
    for (const [k, column] of columns.entries()) residuals = plus(residuals, -coefficients[k], column);
    const freedom = normal.dependent.length > 0 ? 0 : subjects.length - isHeld.filter((held) => !held).length;
    for (const [k, variance] of normal.inverseDiagonal().entries()) {
      const { index } = terms[k];
      const error = Math.sqrt((variance * dot(residuals, residuals)) / freedom);
      values[index] = index === q ? Math.min(Math.max(link.inverse(coefficients[k]), lower), upper) : coefficients[k];
      const isOnBound = values[index] === lower || values[index] === upper;
      errors[index] = index !== q ? error : isOnBound ? Number.NaN : error / link.slope(values[index]);
    }
    return { residuals, freedom };
  }
}
