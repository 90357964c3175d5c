import { Cholesky, dot, identity, type Matrix, zeroMatrix } from "../../maths/matrix.ts";
import type { ModelTerm, TermLayout } from "../../models/nlme/term-layout.ts";

/** The kernels' terms, and the Cholesky factor of the effects' correlations. */
export interface Theta {
  terms: number[];
  factor: Matrix;
}

export type Axis = "coefficient" | "variance" | "covariance" | "sd" | "correlation";

/** Differences shrink near a singular covariance matrix, but no further than float64 resolves them. */
const LEAST_STEP_SHARE = 1e-7;

/**
 * The free terms as a vector z, with the coefficients first. The likelihood is nearly quadratic in variances and
 * covariances, so those are the usual coordinates. The polar ones, sds and partial correlations, serve where the
 * covariance matrix is nearly singular, because that edge is then a bound on one coordinate.
 */
export class Coordinates {
  readonly free: ModelTerm[];
  readonly axes: Axis[];
  /** How many are coefficients. */
  readonly means: number;
  private readonly independent: Matrix;

  /** `given` holds the values of the fixed terms. */
  constructor(
    readonly model: TermLayout,
    private readonly given: number[],
    readonly isPolar: boolean,
  ) {
    this.free = model.terms.filter(({ fixed }) => !fixed).sort((a, b) => a.index - b.index);
    this.axes = this.free.map(({ kind, index }) => {
      if (kind === "sd") return isPolar && model.isCorrelated(index - model.sdTerms) ? "sd" : "variance";
      if (kind === "correlation") return isPolar ? kind : "covariance";
      return kind === "error" ? "variance" : "coefficient";
    });
    this.means = this.axes.filter((axis) => axis === "coefficient").length;
    this.independent = identity(model.effects);
  }

  of(terms: ArrayLike<number>): number[] {
    const { model } = this;
    return this.free.map(({ index }, i) => {
      if (this.axes[i] === "variance") return terms[index] ** 2;
      if (this.axes[i] === "covariance") return terms[index] * this.sdsOfPair(index, terms);
      if (this.axes[i] !== "correlation") return terms[index];
      const { first, second } = model.pairs[index - model.pairTerms];
      const row = new Cholesky(model.correlationsIn(terms)).lower[first];
      return row[second] / Math.hypot(...row.slice(second));
    });
  }

  /** Undefined where the correlations contradict each other. */
  thetaAt(z: number[]): Theta | undefined {
    const { model, free, axes } = this;
    const terms = [...this.given];
    for (let i = 0; i < free.length; i++) {
      const { index } = free[i];
      if (axes[i] === "covariance") terms[index] = z[i] / this.sdsOfPair(index, terms) || 0;
      else terms[index] = axes[i] === "variance" ? Math.sqrt(z[i]) : z[i];
    }
    if (model.pairs.length === 0) return { terms, factor: this.independent };

    const factor = zeroMatrix(model.effects);
    for (const [p, row] of factor.entries()) {
      for (let s = 0; s < p; s++) {
        const index = model.pairTerm(p, s);
        if (index !== undefined && this.isPolar && model.isFree(index)) {
          row[s] = terms[index] * Math.sqrt(1 - dot(row, row));
          terms[index] = dot(row, factor[s]);
        } else {
          const rest = (index === undefined ? 0 : terms[index]) - dot(row, factor[s]);
          row[s] = rest === 0 ? 0 : rest / factor[s][s];
        }
      }
      const left = 1 - dot(row, row);
      if (!(left > -1e-12)) return undefined;
      row[p] = Math.sqrt(Math.max(left, 0));
    }
    return { terms, factor };
  }

  /** The derivatives of `values` along each coordinate that is not a coefficient. */
  slopes(z: number[], here: Theta, values: (theta: Theta) => number[]): Matrix {
    const before = values(here);
    const unexplained = Math.max(Math.min(...here.factor.map((row, p) => row[p] ** 2)), LEAST_STEP_SHARE);
    return z.slice(this.means).map((value, k) => {
      const i = this.means + k;
      const unit =
        this.axes[i] === "covariance"
          ? this.sdsOfPair(this.free[i].index, here.terms)
          : this.axes[i] === "correlation"
            ? 1
            : value;
      const step = 1e-5 * unit * (this.axes[i] === "sd" ? 1 : unexplained);
      const after = values(this.thetaAt(z.with(i, value + step)) ?? here);
      return after.map((each, j) => (each - before[j]) / (value + step - value));
    });
  }

  private sdsOfPair(index: number, terms: ArrayLike<number>): number {
    const { pairs, pairTerms, sdTerms } = this.model;
    const { first, second } = pairs[index - pairTerms];
    return terms[sdTerms + first] * terms[sdTerms + second];
  }
}
