import { SettingError, type SettingPath, suggestion } from "../../errors.ts";
import { cholesky } from "../../maths/cholesky.ts";
import { LINKS, type Scale } from "../../maths/links.ts";
import { type Coefficient, coefficientsOf } from "./covariates.ts";
import { byCodePoint, type Frame } from "./frame.ts";
import { TRANSFORMS, type Transform } from "./links.ts";
import { type PathOf, type Response, responsesOf } from "./responses.ts";
import type { ModelSettings, ParameterSettings } from "./schema.ts";
import { Structure } from "./structure.ts";

const MOST_EFFECTS = 12;
const MOST_PARAMETERS = 24;
const MOST_COEFFICIENTS = 40;
const RESERVED =
  /^(scenario|method|replicate|status|note|iteration|subject|draw|lag|loglik|loglik_laplace|aic|bic|se_.*|shrinkage_.*|failed_solves)$/;

export interface Parameter extends ParameterSettings {
  name: string;
  transform: Transform;
}

export interface ModelTerm {
  name: string;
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

/** A checked model, laid out as shaders/nlme/model.wgsl has it. */
export class Model {
  /** Those with a random effect first, and by name, so that the order of writing changes no result. */
  readonly parameters: Parameter[];
  readonly effects: number;
  /** Each parameter's intercept, and then the coefficients of covariates. */
  readonly coefficients: Coefficient[];
  readonly pairs: Pair[] = [];
  readonly responses: Response[];
  readonly structure: Structure;
  /** In the order in which they are reported. */
  readonly terms: ModelTerm[] = [];

  constructor(
    readonly settings: ModelSettings,
    frame: Frame,
    private readonly pathOf: PathOf,
  ) {
    const written = Object.entries(settings.parameters).map(([name, each]) => ({
      ...each,
      name,
      transform: TRANSFORMS[each.distribution],
    }));
    this.parameters = written.toSorted((a, b) => Number(b.sd > 0) - Number(a.sd > 0) || byCodePoint(a.name, b.name));
    this.effects = written.filter(({ sd }) => sd > 0).length;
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
    this.structure = new Structure(settings, this.responses, this.parameters, frame, pathOf);

    const order = written.map((parameter) => this.parameters.indexOf(parameter));
    for (const q of order) {
      for (const [index, { owner, name, value, path }] of this.coefficients.entries()) {
        if (owner === q)
          this.addTerm(name, index, value, index === q ? this.parameters[q].transform.scale : "identity", path);
      }
    }
    for (const p of order.filter((q) => q < this.effects)) {
      const { name, sd } = this.parameters[p];
      this.addTerm(`sd_${name}`, this.sdTerms + p, sd, "log", [...pathOf("parameters"), name, "sd"]);
    }
    this.addCorrelations();
    this.addErrors();
    for (const [i, name] of (settings.fixed ?? []).entries()) this.term(name, [...pathOf("fixed"), i]).fixed = true;
    this.checkValues(pathOf("correlations"));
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

  termAt(index: number): ModelTerm | undefined {
    return this.terms.find((term) => term.index === index);
  }

  isFree(index: number): boolean {
    return this.termAt(index)?.fixed === false;
  }

  /** Replaces the values of some terms, as a method's `start` does. */
  startAt(values: Record<string, number>, path: SettingPath): void {
    for (const [name, value] of Object.entries(values))
      Object.assign(this.term(name, [...path, name], "key"), { value, path: [...path, name] });
    this.checkValues(path);
  }

  /** A parameter that the data cannot move would keep its starting value, and pass for an estimate. */
  checkEstimable(): void {
    for (const [q, { name }] of this.parameters.entries()) {
      const path = [...this.pathOf("parameters"), name];
      if (!this.structure.used[q]) throw new SettingError(path, `The prediction does not depend on ${name}.`, "key");
      if (q >= this.effects && this.isFree(q) && !this.structure.differentiable[q]) {
        throw new SettingError(
          path,
          `${name} only decides a condition, so it has no derivative. Give it an sd, or list it under fixed.`,
          "key",
        );
      }
    }
  }

  private term(name: string, path: SettingPath, offset?: "key"): ModelTerm {
    const term = this.terms.find((each) => each.name === name);
    if (term) return term;
    throw new SettingError(
      path,
      `The model has no term "${name}".${suggestion(
        name,
        this.terms.map((each) => each.name),
      )}`,
      offset,
    );
  }

  private addTerm(name: string, index: number, value: number, scale: Scale, path: SettingPath): void {
    if (RESERVED.test(name) || this.terms.some((term) => term.name === name)) {
      throw new SettingError(path, `The name ${name} is taken by another column of the results. Rename the parameter.`);
    }
    this.terms.push({ name, index, value, fixed: false, scale, path });
  }

  private addCorrelations(): void {
    const random = this.parameters.slice(0, this.effects).map(({ name }) => name);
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
      this.addTerm(`cor_${pair.names.join("_")}`, this.pairTerms + index, pair.value, "atanh", pair.path);
    }
  }

  private addErrors(): void {
    for (const [r, { name, error, pathOf }] of this.responses.entries()) {
      for (const [kind, value] of Object.entries(error).filter(([, value]) => value !== undefined)) {
        const index = this.errorTerms + 2 * r + Number(kind === "proportional");
        this.addTerm(`sigma_${kind}${name && `_${name}`}`, index, value, "log", [...pathOf("error"), kind]);
      }
    }
  }

  private checkSize(): void {
    const refuse = (message: string): never => {
      throw new SettingError(this.pathOf("parameters"), message);
    };
    if (this.effects === 0) refuse("At least one parameter needs a random effect. Give it an sd.");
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
    const entry = (i: number, j: number): number => {
      const pair = this.pairs.findIndex(({ first, second }) => first === i && second === j);
      return pair < 0 ? Number(i === j) : (this.termAt(this.pairTerms + pair) as ModelTerm).value;
    };
    if (typeof cholesky(this.effects, entry) === "number") {
      throw new SettingError(
        correlationsPath,
        "These correlations contradict each other: their matrix is not positive definite.",
      );
    }
  }
}
