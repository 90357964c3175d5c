import { LINKS } from "../../maths/links.ts";
import type { Model } from "./model.ts";

/** Converts between terms as users see them and as the kernels hold them: transformed, with centred covariates. */
export class Scales {
  /** What is subtracted from each regressor. A fixed value holds at covariates of 0, so its own are not centred. */
  readonly centres: number[];
  /** A unit of length for each parameter that has no sd to serve as one. */
  readonly units: number[];

  constructor(private readonly model: Model) {
    this.centres = model.coefficients.map(({ owner, mean }) => (model.isFree(owner) ? Math.fround(mean) : 0));
    this.units = model.parameters.map(
      ({ distribution }, q) => (distribution === "normal" && Math.abs(model.termAt(q)?.value ?? 0)) || 1,
    );
  }

  /** The `given` of shaders/nlme/model.wgsl. */
  given(): Float32Array {
    const { model, centres, units } = this;
    const terms: number[] = Array(model.size).fill(0);
    for (const { index, value, scale } of model.terms)
      terms[index] = index < model.parameters.length ? LINKS[scale].apply(value) : value;
    for (const [j, { owner }] of model.coefficients.entries()) if (j !== owner) terms[owner] += terms[j] * centres[j];
    return Float32Array.from([...terms, ...units, ...centres.slice(units.length)]);
  }

  /** A column for each term, from rows of the kernels' terms. */
  reported(rows: Float32Array): Record<string, Float64Array> {
    const { model, centres } = this;
    const { size } = model;
    const columns = model.terms.map(({ name, index, fixed, value }) => {
      const column = new Float64Array(rows.length / size);
      if (fixed) return [name, column.fill(value)];
      for (let i = 0; i < column.length; i++) column[i] = rows[i * size + index];
      for (const [j, { owner }] of model.coefficients.entries()) {
        if (owner === index && j !== owner)
          for (let i = 0; i < column.length; i++) column[i] -= rows[i * size + j] * centres[j];
      }
      return [
        name,
        index < model.parameters.length ? column.map(LINKS[model.parameters[index].transform.scale].inverse) : column,
      ];
    });
    return Object.fromEntries(columns);
  }

  /**
   * The derivatives of a reported term with respect to the coordinates of shaders/nlme/information.wgsl, given the
   * kernels' terms and the term's reported value.
   */
  sensitivities(index: number, terms: Float32Array, value: number): number[] {
    const { model, centres, units } = this;
    const slopes: number[] = Array(model.size).fill(0);
    if (index >= model.sdTerms) {
      slopes[index] = index >= model.pairTerms && index < model.errorTerms ? 1 : value;
      return slopes;
    }
    const { owner } = model.coefficients[index];
    const scale = owner < model.effects ? terms[model.sdTerms + owner] : units[owner];
    slopes[index] = index === owner ? scale / LINKS[model.parameters[owner].transform.scale].slope(value) : scale;
    for (const [j, other] of model.coefficients.entries())
      if (other.owner === index && j !== index) slopes[j] = -centres[j] * slopes[index];
    return slopes;
  }
}
