import { remembered } from "../../collections.ts";
import type { Fields } from "../../engine/records.ts";
import { LINKS } from "../../maths/links.ts";
import { Cholesky, type Matrix, matrixOf, sandwich, vectorOf } from "../../maths/matrix.ts";
import type { TermLayout } from "./term-layout.ts";
import { TRANSFORMS } from "./transforms.ts";

const NO_BOUND = 1e30;

/**
 * Converts between terms as users see them and as the kernels hold them: transformed, about the origins of the model's
 * recentring, and with centred covariates. Both are lists in the order of the terms' indices.
 */
export class Scales {
  /** The model's own values, as the kernels hold them. */
  readonly start: number[];
  /** The same for each parameter's least and greatest value. */
  readonly bounds: [number, number][];
  /** What is subtracted from each regressor. A value that is fixed or bounded holds at covariates of 0. */
  private readonly centres: number[];
  /** A unit of length for each parameter that has no sd to serve as one. */
  private readonly units: number[];

  constructor(private readonly model: TermLayout) {
    const { parameters, coefficients, recentring } = model;
    const Q = parameters.length;
    this.centres = coefficients.map(({ owner, mean, stored }) =>
      model.isFree(owner) && !model.isBounded(owner) ? stored + Math.fround(mean - stored) : 0,
    );
    const terms = vectorOf(model.size, () => 0);
    for (const { index, value, scale } of model.terms) terms[index] = index < Q ? LINKS[scale].apply(value) : value;
    this.start = this.mapped(terms, recentring.inward);
    for (let j = Q; j < coefficients.length; j++) this.start[coefficients[j].owner] += this.start[j] * this.centres[j];
    // Effects that are independent at a far origin are, to float32, one and the same at a near one.
    if (recentring.inward && new Cholesky(model.correlationsIn(this.start), 1e-4).dependent.length > 0)
      for (let c = model.pairTerms; c < model.errorTerms; c++) this.start[c] *= 0.999;
    this.units = parameters.map(({ distribution }, q) => (distribution === "normal" && Math.abs(this.start[q])) || 1);
    this.bounds = parameters.map(({ lower, upper, distribution }, q) => {
      const place = (bound: number | undefined, none: number): number => {
        const x = bound === undefined ? none : LINKS[TRANSFORMS[distribution].scale].apply(bound);
        return Number.isFinite(x) ? x + (recentring.inward?.[q][Q] ?? 0) : none;
      };
      return [place(lower, -Infinity), place(upper, Infinity)];
    });
  }

  /** Its fields of a `Slot` of shaders/models/nlme/model.wgsl, for responses that are stored less some centres. */
  given(responseCentres: number[]): Fields {
    const { model, units, bounds } = this;
    return {
      terms: this.start,
      units: this.centres.map((centre, j) => units[j] ?? centre - model.coefficients[j].stored),
      lower: bounds.map(([lower]) => Math.max(lower, -NO_BOUND)),
      upper: bounds.map(([, upper]) => Math.min(upper, NO_BOUND)),
      response_shifts: responseCentres.map((centre, r) => centre - model.recentring.responses[r]),
    };
  }

  /** The length by which the kernels measure a coefficient. */
  scaleOf(coefficient: number, terms: number[]): number {
    const { owner } = this.model.coefficients[coefficient];
    return owner < this.model.effects ? terms[this.model.sdTerms + owner] : this.units[owner];
  }

  reported(terms: ArrayLike<number>): number[] {
    const { parameters, terms: named } = this.model;
    const values = this.transformed(terms);
    for (let q = 0; q < parameters.length; q++) {
      const { distribution, lower, upper } = parameters[q];
      const side = terms[q] <= this.bounds[q][0] ? lower : terms[q] >= this.bounds[q][1] ? upper : undefined;
      values[q] = side ?? LINKS[TRANSFORMS[distribution].scale].inverse(values[q]);
    }
    for (const { index, fixed, value } of named) if (fixed) values[index] = value;
    return values;
  }

  /** A column for each term, from rows of the kernels' terms. */
  columns(rows: Float32Array): Record<string, Float64Array> {
    const { size, terms } = this.model;
    const columns = terms.map(() => new Float64Array(rows.length / size));
    for (let i = 0; i < rows.length / size; i++) {
      const values = this.reported(rows.subarray(i * size, (i + 1) * size));
      for (let t = 0; t < terms.length; t++) columns[t][i] = values[terms[t].index];
    }
    return Object.fromEntries(terms.map(({ name }, t) => [name, columns[t]]));
  }

  /** The derivative of each term, on its transformed scale, with respect to one of the kernels' coefficients. */
  coefficientSlopes(coefficient: number): number[] {
    const slopes = this.transformed(
      vectorOf(this.model.size, (index) => Number(index === coefficient)),
      0,
    );
    return slopes.fill(0, this.model.sdTerms);
  }

  private transformed(terms: ArrayLike<number>, translation = 1): number[] {
    const { coefficients, parameters, recentring, size } = this.model;
    const values = vectorOf(size, (index) => terms[index]);
    for (let j = parameters.length; j < coefficients.length; j++)
      values[coefficients[j].owner] -= values[j] * this.centres[j];
    return this.mapped(values, recentring.outward, translation);
  }

  /** The terms of the parameters (x, 1) after an affine map of them. */
  private mapped(terms: number[], map: Matrix | undefined, translation = 1): number[] {
    if (!map) return terms;
    const { model } = this;
    const { coefficients, effects: P, sdTerms, pairTerms } = model;
    const images = [...terms];
    for (const [j, { owner, regressor }] of coefficients.entries()) {
      images[j] = j !== owner ? 0 : translation * map[owner][map.length - 1];
      for (const [k, other] of coefficients.entries())
        if (other.regressor === regressor) images[j] += map[owner][other.owner] * terms[k];
    }
    const correlations = model.correlationsIn(terms);
    const covariance = sandwich(
      matrixOf(P, (p, s) => map[p][s]),
      matrixOf(P, (p, s) => terms[sdTerms + p] * terms[sdTerms + s] * correlations[p][s]),
    );
    for (let p = 0; p < P; p++) images[sdTerms + p] = Math.sqrt(Math.max(covariance[p][p], 0));
    for (const [c, { first, second }] of model.pairs.entries()) {
      const sds = images[sdTerms + first] * images[sdTerms + second];
      if (sds > 0) images[pairTerms + c] = Math.min(Math.max(covariance[first][second] / sds, -1), 1);
    }
    return images;
  }
}

const known = new WeakMap<TermLayout, Scales>();

export const scalesOf = (model: TermLayout): Scales => remembered(known, model, () => new Scales(model));
