/** A model's formulas, as a graph over its transformed parameters and the data's columns. */

import { parseNumber } from "../../data/table.ts";
import { SettingError, suggestion } from "../../errors.ts";
import { build, type Names } from "../../formula/build.ts";
import { derivative, domain } from "../../formula/calculus.ts";
import { Graph, isNumber, type Node, reachable } from "../../formula/graph.ts";
import { canonical, type Formula, fail, type Place, parseFormula } from "../../formula/parse.ts";
import { LINKS } from "../../maths/links.ts";
import type { Matrix } from "../../maths/matrix.ts";
import { decidingJumps } from "./analysis/jumps.ts";
import { Specimens } from "./analysis/specimens.ts";
import { columnCode, locate } from "./centres.ts";
import { byCodePoint, type Column, type Frame } from "./frame.ts";
import { Dynamics } from "./odes/dynamics.ts";
import { narrowlyRead } from "./odes/time-columns.ts";
import type { PathOf, Response } from "./responses.ts";
import type { ModelSettings } from "./schema.ts";
import type { Parameter } from "./transforms.ts";

const MOST_DEFINITIONS = 100;
const MOST_OPERATIONS = 2000;
/** Beyond so many of its spreads from 0, float32 rounds a column by more than a thousandth of that spread. */
const FARTHEST_COLUMN = 1e4;

/** The value by which a column holds a level. */
export function levelCode({ labels }: Column, name: string, level: string, refuse: (message: string) => never): number {
  // YAML reads a key TRUE as true.
  const matches = (label: string): boolean =>
    label.normalize() === level.normalize() || (/^(true|false)$/.test(level) && label.toLowerCase() === level);
  const code = labels ? labels.findIndex(matches) : parseNumber(level);
  if (labels && code < 0) refuse(`The column ${name} has no level "${level}".${suggestion(level, labels)}`);
  return Number.isNaN(code) ? refuse(`The column ${name} holds numbers, so it has no level "${level}".`) : code;
}

export class Structure implements Names {
  readonly graph = new Graph();
  /** Each parameter on its transformed scale, and on its natural one. */
  readonly inputs: Node[];
  private readonly naturals: Node[];
  /** The prediction of the row's response, or its logarithm under exponential error. */
  readonly value: Node;
  readonly defined: Node;
  readonly gradient: Node[];
  readonly dynamics?: Dynamics;
  /** The prediction, and the formulas of the ODEs. */
  readonly roots: Node[];
  /** For each parameter: whether the prediction depends on it, has a derivative in it, and may have kinks. */
  readonly used: boolean[];
  readonly differentiable: boolean[];
  readonly kinked: boolean[];
  /** A form that seeds are derived from, so it must not change. */
  readonly canonical: unknown;
  private readonly states: string[];
  private readonly definitions = new Map<string, Formula>();
  private readonly built = new Map<string, Node | "under way">();
  private deciding?: Set<Node>;

  /** `offsetOf` gives what a formula must add to a column as the kernels hold it, and `shear` mixes the parameters. */
  constructor(
    settings: ModelSettings,
    responses: Response[],
    private readonly parameters: Parameter[],
    private readonly frame: Frame,
    pathOf: PathOf,
    private readonly offsetOf: (column: Column) => number,
    shear?: Matrix,
  ) {
    const { graph } = this;
    const inputs = parameters.map((_, q) => graph.input(`x[${q}]`));
    this.inputs = inputs;
    this.naturals = parameters.map(({ transform }, q) =>
      transform.inverseNode(graph, shear ? graph.combination(shear[q], inputs) : inputs[q]),
    );
    const written = Object.entries(settings.define ?? {}).sort(([a], [b]) => byCodePoint(a, b));
    if (written.length > MOST_DEFINITIONS)
      throw new SettingError(pathOf("define"), `A model may have ${MOST_DEFINITIONS} definitions.`);
    for (const [name, text] of written) {
      const path = [...pathOf("define"), name];
      if (parameters.some((each) => each.name === name))
        throw new SettingError(path, `${name} is already a parameter.`, "key");
      this.definitions.set(name, parseFormula(text, path));
    }

    this.states = Object.keys(settings.odes ?? {});
    const taken = this.states.find(
      (name) => this.definitions.has(name) || parameters.some((each) => each.name === name),
    );
    if (taken)
      throw new SettingError([...pathOf("odes"), taken], `${taken} is already a parameter or a definition.`, "key");

    const formulas = responses.map((response) => parseFormula(response.predict, response.pathOf("predict")));
    this.value = formulas
      .map((formula, r) => {
        const prediction = build(graph, formula, this);
        // A prediction of 0, as before a dose, is sure to be censored.
        const positive = frame.isCensored ? graph.apply("max", prediction, graph.number(1e-30)) : prediction;
        return responses[r].error.exponential ? graph.apply("log", positive) : prediction;
      })
      .reduce((others, own, r) =>
        graph.apply("ifelse", graph.apply("==", graph.input("row[KIND]"), graph.number(r + 1)), own, others),
      );
    const dynamics = Dynamics.of(settings, this, inputs, frame, pathOf);
    this.dynamics = dynamics;
    const roots = [this.value, ...(dynamics?.formulas ?? [])];
    this.roots = roots;
    const nodes = new Set(reachable(roots));
    if (nodes.size > MOST_OPERATIONS)
      throw new SettingError(responses[0].pathOf("predict"), `A model may have ${MOST_OPERATIONS} operations.`);
    this.defined = domain(graph, this.value);
    this.gradient = inputs.map((input, q) => dynamics?.tangent(this.value, q) ?? derivative(graph, this.value, input));
    this.used = inputs.map((input) => nodes.has(input));
    const moving = [...roots, ...(dynamics?.gaps ?? [])];
    this.differentiable = inputs.map((input) => moving.some((root) => !isNumber(derivative(graph, root, input), 0)));
    const corners = [...nodes].filter(({ operation }) => ["min", "max", "abs", "<", "<="].includes(operation));
    const cornering = new Set(reachable([...corners, ...(dynamics?.dosing ?? [])]));
    this.kinked = inputs.map((input) => cornering.has(input));
    const used = [...this.definitions].filter(([name]) => this.built.has(name));
    const [first, ...others] = formulas.map(canonical);
    const more = [...others, ...(dynamics ? [dynamics.canonical] : [])];
    this.canonical = [first, used.map(([name, definition]) => [name, canonical(definition)]), ...more];
  }

  /** For each parameter, whether the prediction is continuous in it. */
  get smooth(): boolean[] {
    // Any parameter may move the moment at which a state crosses a switch.
    const hasStateJump = this.stateInputs.some((input) => this.decidesJump(input));
    return this.inputs.map((input) => !hasStateJump && !this.decidesJump(input));
  }

  /** A switch in a derivative leaves the states continuous, so it makes no jump. */
  decidesJump(input: Node): boolean {
    const { dynamics, inputs, parameters } = this;
    const specimens = new Specimens(this.frame);
    const draw = (code: string): number => {
      const wide = specimens.uniform() < 0.3 ? 3 : 1;
      const shift = wide * (2 * specimens.uniform() - 1);
      const parameter = parameters[this.parameterOf(code)];
      if (!parameter) return specimens.observed(code) ?? Math.exp(3 * shift);
      const { value, transform } = parameter;
      return transform.scale === "identity" && value !== 0
        ? value * Math.exp(shift)
        : LINKS[transform.scale].apply(value) + shift;
    };
    this.deciding ??= new Set([
      ...decidingJumps(
        this.roots.filter((root) => !dynamics?.rates.includes(root)),
        (node) => inputs.includes(node) || this.stateInputs.includes(node),
        draw,
      ),
      ...(dynamics?.timingOfJumps() ?? []),
    ]);
    return this.deciding.has(input);
  }

  /** Which parameter an input's code reads, or −1. */
  parameterOf(code: string): number {
    return this.inputs.findIndex((input) => input.operation === "input" && input.code === code);
  }

  uses(column: Column): boolean {
    return reachable(this.roots).includes(this.graph.input(columnCode(column)));
  }

  /** The name and the centre of a column whose offset the formulas do not cancel, and that float32 cannot hold. */
  unheldColumn(): [string, number] | undefined {
    const far = narrowlyRead(this.graph, this.roots, this.stateInputs).filter((node) => {
      const { offset = 0, spread = 0 } = this.graph.offsets.get(node) ?? {};
      return Math.abs(offset) > FARTHEST_COLUMN * spread;
    });
    const behind = new Set(reachable(far));
    const [name, column] =
      [...this.frame.columns].find(
        ([, each]) => this.offsetOf(each) === locate(each).stored && behind.has(this.graph.input(columnCode(each))),
      ) ?? [];
    return name !== undefined && column ? [name, locate(column).rounded] : undefined;
  }

  valueFor(name: string, at: Place): Node {
    const parameter = this.parameters.findIndex((each) => each.name === name);
    if (parameter >= 0) return this.naturals[parameter];
    const definition = this.definitions.get(name);
    if (definition) return this.define(name, definition, at);
    if (this.states.includes(name)) return this.graph.input(`y[0][${this.states.indexOf(name)}]`);
    if (this.frame.dosing && /^(amt|amount)$/i.test(name)) return this.graph.input("row[AMOUNT]");
    if (this.isTime(name)) return this.graph.input("time");
    if (name === "pi" && !this.frame.names.includes(name)) return this.graph.number(Math.PI);
    const column = this.column(name, at);
    if (column.labels)
      fail(at, `The column ${name} holds text. Compare it with a level, as in ${name} == "${column.labels[0]}".`);
    return this.nodeOf(column);
  }

  hasLevel(name: string, level: string, at: Place): Node {
    const column = this.column(name, at);
    const code = levelCode(column, name, level, (message) => fail(at, message));
    return this.graph.apply("==", this.nodeOf(column), this.graph.number(code));
  }

  private get stateInputs(): Node[] {
    return this.states.map((_, i) => this.graph.input(`y[0][${i}]`));
  }

  private nodeOf(column: Column): Node {
    const base = this.graph.input(columnCode(column));
    return this.graph.offset({ base, offset: this.offsetOf(column), spread: locate(column).spread });
  }

  /** Under ODEs the time runs between rows, so it is no column. */
  private isTime(name: string): boolean {
    const { timeName, dosing, names } = this.frame;
    return (
      dosing !== undefined &&
      (name.toLowerCase() === timeName?.toLowerCase() || (/^(t|time)$/.test(name) && !names.includes(name)))
    );
  }

  private define(name: string, definition: Formula, at: Place): Node {
    const known = this.built.get(name);
    if (known === "under way") return fail(at, `${name} is defined in terms of itself.`);
    this.built.set(name, "under way");
    const node = known ?? build(this.graph, definition, this);
    this.built.set(name, node);
    return node;
  }

  private column(name: string, at: Place): Column {
    const own = [...this.parameters.map((each) => each.name), ...this.definitions.keys(), ...this.states];
    // Columns match in any case, so without this `cl` could silently be a column CL and not the parameter.
    const isMisspelt =
      !this.frame.names.includes(name) && own.some((each) => each.toLowerCase() === name.toLowerCase());
    const column = isMisspelt ? undefined : this.frame.column(name, "formula");
    return (
      column ??
      fail(
        at,
        `"${name}" is not a parameter, a definition${this.states.length > 0 ? ", a state" : ""} or a column.${suggestion(name, [...own, ...this.frame.names])}`,
      )
    );
  }
}
