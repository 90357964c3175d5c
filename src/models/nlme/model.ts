import { SettingError, type SettingPath, suggestion } from "../../errors.ts";
import { LINKS } from "../../maths/links.ts";
import { Cholesky, type Matrix } from "../../maths/matrix.ts";
import type { Term } from "../term.ts";
import { namesOf, termOf } from "../term.ts";
import { type Origins, type Recentring, recentringOf } from "./analysis/recentring.ts";
import { locate } from "./centres.ts";
import { type Coefficient, coefficientsOf } from "./covariates.ts";
import { byCodePoint, type Column, type Frame } from "./frame.ts";
import { type PathOf, type Response, responsesOf } from "./responses.ts";
import type { ModelSettings } from "./schema.ts";
import { Structure } from "./structure.ts";
import { type ModelTerm, type Pair, TermLayout } from "./term-layout.ts";
import type { Parameter } from "./transforms.ts";
import { TRANSFORMS } from "./transforms.ts";

const MOST_EFFECTS = 12;
const MOST_PARAMETERS = 24;
const MOST_COEFFICIENTS = 40;
export const RESERVED =
  /^(scenario|method|replicate|status|note|iteration|subject|draw|lag|loglik|loglik_mcse|loglik_laplace|aic|bic|se_.*|shrinkage_.*|failed_solves)$/;

const SCALES = { coefficient: "identity", sd: "log", correlation: "atanh", error: "log" } as const;

/** A checked model. */
export class Model extends TermLayout {
  override readonly parameters: Parameter[];
  override readonly effects: number;
  override readonly coefficients: Coefficient[];
  override readonly pairs: Pair[] = [];
  override readonly responses: Response[];
  override readonly terms: ModelTerm[] = [];
  override readonly recentring: Recentring;
  /** Its formulas as written, and as the kernels have them. */
  override readonly written: Structure;
  readonly structure: Structure;

  /** `originsFor` says which origins the kernels may measure from, given the formulas as written. */
  constructor(
    readonly settings: ModelSettings,
    frame: Frame,
    private readonly pathOf: PathOf,
    originsFor: (model: Model) => Origins,
  ) {
    super();
    const written = Object.entries(settings.parameters).map(([name, each]) => ({
      ...each,
      name,
      transform: TRANSFORMS[each.distribution],
    }));
    this.parameters = written.toSorted((a, b) => Number(b.sd > 0) - Number(a.sd > 0) || byCodePoint(a.name, b.name));
    // Data may be simulated with no effect at all, for which the kernels take one with an sd of 0.
    this.effects = Math.max(written.filter(({ sd }) => sd > 0).length, 1);
    this.coefficients = coefficientsOf(this.parameters, frame, pathOf("parameters"));
    this.checkSize();
    this.responses = responsesOf(settings, pathOf);
    const [names, expected] = [this.responses, frame.outline.responses].map((list) =>
      list.map(({ name }) => name).join(", "),
    );
    if (names !== expected)
      throw new SettingError(
        pathOf("responses"),
        "A method needs the responses of the study's model, in the same order.",
        "key",
      );
    const structureWith = (offsetOf: (column: Column) => number, shear?: Matrix): Structure =>
      new Structure(settings, this.responses, this.parameters, frame, pathOf, offsetOf, shear);
    this.written = structureWith(() => 0);

    const order = written.map((parameter) => this.parameters.indexOf(parameter));
    for (const q of order) {
      for (const [index, { owner, term, value, path }] of this.coefficients.entries()) {
        if (owner === q) this.addTerm(term, index, value, path);
      }
    }
    for (const p of order.filter((q) => q < this.effects)) {
      const { name, sd } = this.parameters[p];
      const path = [...pathOf("parameters"), name, "sd"];
      if (sd > 0) this.addTerm(termOf("sd", "sd", [name]), this.sdTerms + p, sd, path);
    }
    this.addCorrelations();
    this.addErrors();
    for (const [i, name] of (settings.fixed ?? []).entries()) this.term(name, [...pathOf("fixed"), i]).fixed = true;
    this.checkValues(pathOf("correlations"));

    this.recentring = recentringOf(this.written, frame, originsFor(this), this.effects, (q, r) => this.mayTake(q, r));
    const offsetOf = (column: Column): number => locate(column).stored - (this.recentring.columns.get(column) ?? 0);
    const { shear } = this.recentring;
    this.structure =
      shear || [...frame.columns.values()].some(offsetOf) ? structureWith(offsetOf, shear) : this.written;
    const [column, centre] = this.structure.unheldColumn() ?? [];
    if (column) {
      const remedy = `Subtract ${centre} from it, in the data or as in (${column} - ${centre}).`;
      throw new SettingError(
        this.responses[0].pathOf("predict"),
        `${column} varies too little beside its size for float32. ${remedy}`,
      );
    }
  }

  /** Replaces the values of some terms, as a method's `start` does. */
  startAt(values: Record<string, number>, path: SettingPath): void {
    for (const [name, value] of Object.entries(values))
      Object.assign(this.term(name, [...path, name], "key"), { value, path: [...path, name] });
    this.checkValues(path);
  }

  checkHasEffects(): void {
    if (this.parameters[0].sd === 0)
      throw new SettingError(this.pathOf("parameters"), "At least one parameter needs a random effect. Give it an sd.");
  }

  /** A parameter that the data cannot move would keep its starting value, and pass for an estimate. */
  checkEstimable(): void {
    const { written } = this;
    for (const [q, { name, lower = -Infinity, upper = Infinity }] of this.parameters.entries()) {
      const path = [...this.pathOf("parameters"), name];
      const { value, path: valuePath } = this.termAt(q) as ModelTerm;
      if (lower >= upper) throw new SettingError([...path, "upper"], "upper must be above lower.");
      if (value < lower || value > upper)
        throw new SettingError(valuePath, `${name} starts at ${value}, which is outside its bounds.`);
      if (!written.used[q]) throw new SettingError(path, `The prediction does not depend on ${name}.`, "key");
      if (q < this.effects || !this.isFree(q)) continue;
      const obstacle = !written.differentiable[q]
        ? "only decides a condition, so it has no derivative"
        : written.decidesJump(written.inputs[q]) && "moves a jump of the prediction, so its likelihood is a staircase";
      if (obstacle) throw new SettingError(path, `${name} ${obstacle}. Give it an sd, or list it under fixed.`, "key");
    }
  }

  /** Whether the model is of the same form once a multiple of parameter r is added to q. */
  private mayTake(q: number, r: number): boolean {
    const indicesOf = (parameter: number): number[] =>
      [...this.coefficients.keys()].filter((j) => this.coefficients[j].owner === parameter);
    const hasTwin = (j: number): boolean =>
      indicesOf(q).some(
        (k) => this.coefficients[k].regressor === this.coefficients[j].regressor && (this.isFree(k) || !this.isFree(j)),
      );
    const hasRoom = r >= this.effects || (this.pairTerm(q, r) !== undefined && this.hasFreeBlocks);
    return q !== r && !this.isBounded(q) && hasRoom && indicesOf(r).every(hasTwin);
  }

  private term(name: string, path: SettingPath, offset?: "key"): ModelTerm {
    const term = this.terms.find((each) => each.name === name);
    if (term) return term;
    throw new SettingError(path, `The model has no term "${name}".${suggestion(name, namesOf(this.terms))}`, offset);
  }

  private addTerm({ name, kind, parameters }: Term, index: number, value: number, path: SettingPath): void {
    if (RESERVED.test(name) || this.terms.some((each) => each.name === name)) {
      throw new SettingError(path, `The name ${name} is taken by another column of the results. Rename the parameter.`);
    }
    this.terms.push({
      ...{ name, kind, parameters, index, value, path },
      fixed: false,
      scale: kind === "mean" ? this.parameters[index].transform.scale : SCALES[kind as keyof typeof SCALES],
    });
  }

  private addCorrelations(): void {
    const random = this.parameters.filter(({ sd }) => sd > 0).map(({ name }) => name);
    const listed = Object.entries(this.settings.correlations ?? {}).map(([key, value]) => {
      const path = [...this.pathOf("correlations"), key];
      const names = key.split("~").map((name) => name.trim());
      if (names.length !== 2 || names[0] === names[1])
        throw new SettingError(path, "Name two parameters, as in a~b.", "key");
      const unknown = names.find((name) => !random.includes(name));
      if (unknown !== undefined)
        throw new SettingError(
          path,
          `"${unknown}" is not a parameter with an sd.${suggestion(unknown, random)}`,
          "key",
        );
      const [second, first] = names.map((name) => random.indexOf(name)).sort((a, b) => a - b);
      return { first, second, names, value, path };
    });
    this.pairs.push(...listed.toSorted((a, b) => a.first - b.first || a.second - b.second));
    for (const pair of listed) {
      const index = this.pairs.findIndex(({ first, second }) => first === pair.first && second === pair.second);
      if (this.pairs[index] !== pair) throw new SettingError(pair.path, "This pair is listed twice.", "key");
      const { names, value, path } = pair;
      this.addTerm(termOf("correlation", "cor", names), this.pairTerms + index, value, path);
    }
  }

  private addErrors(): void {
    for (const [r, { name, error, pathOf }] of this.responses.entries()) {
      for (const [kind, value] of Object.entries(error).filter(([, value]) => value !== undefined)) {
        const index = this.errorTerms + 2 * r + Number(kind === "proportional");
        const path = [...pathOf("error"), kind];
        this.addTerm(termOf("error", "sigma", [], kind, ...(name ? [name] : [])), index, value, path);
      }
    }
  }

  private checkSize(): void {
    const refuse = (message: string): never => {
      throw new SettingError(this.pathOf("parameters"), message);
    };
    if (this.parameters.length === 0) refuse("A model needs a parameter.");
    if (this.effects > MOST_EFFECTS) refuse(`A model may have ${MOST_EFFECTS} random effects, not ${this.effects}.`);
    if (this.parameters.length > MOST_PARAMETERS) refuse(`A model may have ${MOST_PARAMETERS} parameters.`);
    if (this.coefficients.length > MOST_COEFFICIENTS) {
      refuse(
        `A model may have ${MOST_COEFFICIENTS} parameters and coefficients of covariates together, not ${this.coefficients.length}.`,
      );
    }
  }

  private checkValues(correlationsPath: SettingPath): void {
    for (const { name, value, scale, path } of this.terms) {
      const link = LINKS[scale];
      if (!Number.isFinite(link.apply(value)))
        throw new SettingError(path, `${name} must be ${link.range}, not ${value}.`);
    }
    const values: number[] = [];
    for (const { index, value } of this.terms) values[index] = value;
    if (new Cholesky(this.correlationsIn(values)).dependent.length > 0) {
      throw new SettingError(
        correlationsPath,
        "These correlations contradict each other: their matrix is not positive definite.",
      );
    }
  }
}
