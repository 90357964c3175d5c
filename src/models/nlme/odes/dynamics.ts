/** A model's ODEs, their initial values and what becomes of doses, as graphs with their sensitivities. */

import { SettingError, type SettingPath, suggestion } from "../../../errors.ts";
import { build, type Names } from "../../../formula/build.ts";
import { derivative, domain, switches, tangent } from "../../../formula/calculus.ts";
import { type Graph, isNumber, type Node, reachable } from "../../../formula/graph.ts";
import { canonical, parseFormula } from "../../../formula/parse.ts";
import { type Switch, switchesIn } from "../../../formula/switches.ts";
import type { Frame } from "../frame.ts";
import type { PathOf } from "../responses.ts";
import { AS_MODELLED, MODELLED_DURATION, MODELLED_RATE } from "../row.ts";
import type { ModelSettings } from "../schema.ts";
import type { Compartments } from "./compartments.ts";
import { compartmentsAmong } from "./compartments.ts";
import { keepRests } from "./time-columns.ts";
import type { Dosing } from "./timeline.ts";

const MOST_STATES = 12;
/** In the order of `dosing_of` in shaders/models/nlme/odes/doses.wgsl, each with its value where the model says nothing. */
const DOSE_KEYS = { lag: 0, bioavailability: 1, duration: 0, rate: 0 };

type Scope = Names & { graph: Graph; value: Node };

/** A state may have a name that every object has, such as `constructor`. */
const ownKeys = <T>(record?: Record<string, T>): Record<string, T> => Object.assign(Object.create(null), record);

export class Dynamics {
  readonly states: string[];
  readonly rates: Node[];
  readonly initial: Node[];
  /** The lag, bioavailability, duration and rate of a row's dose. */
  readonly dosing: Node[];
  readonly isExact: boolean;
  /** The rows of [A b] in dy/dt = A y + b, to be evaluated at y = 0. Those of states that are not linear are 0. */
  readonly coefficients: Node[];
  /** The states that a fit solves in closed form. */
  readonly compartments?: Compartments;
  /** Each rate's derivative with respect to each state. */
  readonly jacobian: Node[][];
  readonly switches: Record<"time" | "state", Switch[]>;
  /** The time and the states, as formulas read them. */
  readonly time: Node;
  readonly inputs: Node[];
  readonly tolerance: number;
  readonly steps: number;
  /** The flags of shaders/models/nlme/odes/. */
  readonly flags: Record<string, boolean | boolean[]>;
  readonly notes: string[] = [];
  /** A form that seeds are derived from, so it must not change. */
  readonly canonical: unknown[] = [];
  private readonly graph: Graph;
  private readonly lags: Node[];

  /** Undefined for a model with no states. */
  static of(
    settings: ModelSettings,
    scope: Scope,
    parameters: Node[],
    frame: Frame,
    pathOf: PathOf,
  ): Dynamics | undefined {
    const states = Object.keys(settings.odes ?? {});
    if (states.length === 0) {
      const stray = (["initial", "doses", "solver", "tolerance", "steps", "t0", "ties", "interpolation"] as const).find(
        (key) => settings[key] !== undefined,
      );
      if (stray && !frame.dosing) throw new SettingError(pathOf(stray), `${stray} is for a model with odes.`, "key");
      if (frame.dosing) keepRests(scope.graph, [scope.value], frame);
      return undefined;
    }
    if (states.length > MOST_STATES)
      throw new SettingError(pathOf("odes"), `A model may have ${MOST_STATES} states.`, "key");
    if (!frame.dosing)
      throw new SettingError(pathOf("odes"), "A method may have odes only if the study's model has.", "key");
    return new Dynamics(settings, scope, parameters, frame, frame.dosing, pathOf);
  }

  private constructor(
    settings: ModelSettings,
    private readonly scope: Scope,
    private readonly parameters: Node[],
    frame: Frame,
    dosing: Dosing,
    pathOf: PathOf,
  ) {
    const { graph } = scope;
    const [initial, doses] = [ownKeys(settings.initial), ownKeys(settings.doses)];
    const { odes = {}, solver = "auto", tolerance = 1e-4, steps = 1000 } = settings;
    [this.graph, this.states, this.tolerance, this.steps] = [graph, Object.keys(odes), tolerance, steps];
    const { states } = this;
    this.time = graph.input("time");
    this.inputs = states.map((_, i) => graph.input(`y[0][${i}]`));
    for (const [key, named] of [
      ["initial", initial],
      ["doses", doses],
    ] as const) {
      const unknown = Object.keys(named).find((name) => !states.includes(name));
      if (unknown)
        throw new SettingError(
          [...pathOf(key), unknown],
          `There is no state "${unknown}".${suggestion(unknown, states)}`,
          "key",
        );
    }
    this.rates = states.map((name) => this.built(odes[name], [...pathOf("odes"), name]));
    this.jacobian = this.rates.map((rate) => this.inputs.map((input) => derivative(graph, rate, input)));
    this.switches = switchesIn(graph, this.rates, this.time, this.inputs);
    this.initial = states.map((name) => this.stateless(initial[name] ?? "0", [...pathOf("initial"), name]));
    const byState = Object.entries(DOSE_KEYS).map(([key, usual]) =>
      states.map((name) => this.stateless(doses[name]?.[key as "lag"] ?? `${usual}`, [...pathOf("doses"), name, key])),
    );
    [this.lags] = byState;
    const isTarget = (i: number): Node => graph.apply("==", graph.input("row[TARGET]"), graph.number(i));
    this.dosing = byState.map((nodes) =>
      nodes.reduce((others, own, i) => graph.apply("ifelse", isTarget(i), own, others)),
    );
    keepRests(graph, [scope.value, ...this.formulas], frame);
    if (!this.usesStates(scope.value))
      throw new SettingError(pathOf("odes"), "No prediction uses these states.", "key");

    if (reachable([scope.value, ...this.rates, ...this.initial]).includes(graph.input("row[AMOUNT]")))
      throw new SettingError(
        pathOf("odes"),
        "A dose's amount is known only to the formulas under doses. For others, copy it into a column of its own.",
        "key",
      );

    const dosed = new Set([...dosing.targets.values()].flatMap((targets) => [...targets]));
    this.checkDoses(doses, frame, dosing, dosed, pathOf);
    const idle = dosing.hasDoses ? [] : this.idleStates();
    if (idle.length > 0) {
      const remedy = "Give the design doses, or name the file's column of amounts as data.amt, or give initial values.";
      throw new SettingError(pathOf("odes"), `With no dose, ${idle.join(" and ")} would always be 0. ${remedy}`, "key");
    }
    const isModelled = (i: number): boolean => !isNumber(byState[2][i], 0) || !isNumber(byState[3][i], 0);
    const infused = states.map((_, i) => Boolean(dosing.targets.get(1)?.has(i)) || isModelled(i));
    const obstacles = states.map((_, i) => this.obstacleToExactness(i));
    const obstacle = obstacles.find(Boolean);
    if (solver === "exact" && obstacle)
      throw new SettingError(
        pathOf("solver"),
        `The exact solver needs linear ODEs with constant coefficients, but ${obstacle}.`,
      );
    if (dosing.addsSteadyStates && obstacle)
      throw new SettingError(
        pathOf("odes"),
        `An SS of 2 adds steady states together, which needs linear ODEs with constant coefficients, but ${obstacle}. Give the doses with ADDL.`,
        "key",
      );
    this.isExact = solver !== "adaptive" && !obstacle;
    this.coefficients = this.rates.flatMap((rate, i) =>
      [...this.jacobian[i], rate].map((node) => (obstacles[i] ? graph.number(0) : node)),
    );
    const compartments = compartmentsAmong(
      this.rates.map((rate, i) => ({
        isLinear: solver !== "adaptive" && !obstacles[i],
        uses: [...states.keys()].filter((j) => !isNumber(this.jacobian[i][j], 0)),
        hasInput: infused[i] || !this.vanishesAtZero(rate),
      })),
    );
    const closed = compartments && compartments.block.length + Number(compartments.depot !== undefined);
    if (!this.isExact || closed === states.length) this.compartments = compartments;
    const radicands = reachable(this.rates).flatMap(({ operation, args }) =>
      /^(power|sqrt)$/.test(operation) ? args[0] : [],
    );
    this.flags = {
      IS_DOSED: states.map((_, i) => dosed.has(i)),
      HAS_LAGS: this.lags.some((lag) => !isNumber(lag, 0)),
      HAS_INFUSIONS: infused.some(Boolean),
      HAS_STEADY_STATE: dosing.hasSteadyState,
      ADDS_STEADY_STATES: dosing.addsSteadyStates,
      HAS_CONSTANT_INFUSIONS: dosing.hasConstantInfusions,
      HAS_ROOTS_OF_STATES: radicands.some((base) => this.usesStates(base)),
      HAS_ROOTS_OF_TIME: reachable(radicands).includes(this.time),
      CARRIES_BACKWARD: frame.outline.rules.interpolation === "nocb",
      REACHES: this.reaches(this.coefficients, infused),
    };
    const tied = [...dosing.tied].find((i) => this.isPredicted(i) && isNumber(this.lags[i], 0) && !isModelled(i));
    if (tied !== undefined && frame.outline.rules.ties === undefined) {
      const rule =
        "Rows count in the order listed, and doses of ADDL or of a design come first. model.ties changes that.";
      this.notes.push(`Some observations fall at the very time of a bolus into ${states[tied]}. ${rule}`);
    }
    const { farStart } = dosing;
    const movesUndosed = this.idleStates().length < states.length || this.switches.time.length > 0;
    if (farStart !== undefined && frame.outline.rules.t0 === undefined && movesUndosed) {
      const remedy = "Set model.t0 to when they should start, or to first for each subject's first row.";
      this.notes.push(`The states start at time 0, long before the first row at ${farStart}. ${remedy}`);
    }
  }

  get formulas(): Node[] {
    return [...this.rates, ...this.initial, ...this.dosing];
  }

  /** What passes through 0 where a rate jumps. The states have a derivative in whatever moves that moment. */
  get gaps(): Node[] {
    return [...this.switches.time, ...this.switches.state].flatMap(({ gap }) => gap ?? []);
  }

  /** The derivative with respect to parameter q, both direct and through the states. */
  tangent(root: Node, q: number): Node {
    const { graph } = this;
    const through = this.inputs.map((input, i): [Node, Node] => [input, graph.input(`y[${q + 1}][${i}]`)]);
    return tangent(graph, root, new Map([[this.parameters[q], graph.number(1)], ...through]));
  }

  tangents(roots: Node[]): Node[][] {
    return this.parameters.map((_, q) => roots.map((root) => this.tangent(root, q)));
  }

  /** The fields of a `Switch` in shaders/models/nlme/odes/state.wgsl. */
  describe({ mode, gap = this.graph.number(0) }: Switch): [mode: Node, gap: Node[], speed: Node] {
    const { graph } = this;
    const slopes = this.inputs.map((input, i): [Node, Node] => [input, graph.input(`slope[0][${i}]`)]);
    const speed = tangent(graph, gap, new Map([[this.time, graph.number(1)], ...slopes]));
    return [mode, [gap, ...this.tangents([gap]).flat()], speed];
  }

  domainOf(roots: Node[]): Node {
    return roots
      .map((root) => domain(this.graph, root))
      .reduce((all, own) => (isNumber(own, 1) ? all : this.graph.apply("&", all, own)));
  }

  /** A lag on a dose into a state that is predicted moves a jump of the prediction. */
  timingOfJumps(): Node[] {
    return reachable(this.lags.filter((_, i) => this.isPredicted(i)));
  }

  private usesStates(root: Node): boolean {
    return reachable([root]).some((node) => this.inputs.includes(node));
  }

  private isPredicted(state: number): boolean {
    return reachable([this.scope.value]).includes(this.inputs[state]);
  }

  private built(text: string, path: SettingPath): Node {
    const formula = parseFormula(text, path);
    this.canonical.push(canonical(formula));
    return build(this.graph, formula, this.scope);
  }

  private stateless(text: string, path: SettingPath): Node {
    const node = this.built(text, path);
    const state = this.inputs.findIndex((input) => reachable([node]).includes(input));
    if (state >= 0) throw new SettingError(path, `This cannot depend on the state ${this.states[state]}.`);
    return node;
  }

  private checkDoses(
    doses: NonNullable<ModelSettings["doses"]>,
    { outline }: Frame,
    { targets }: Dosing,
    dosed: Set<number>,
    pathOf: PathOf,
  ): void {
    const misplaced = [...dosed].find(
      (i) =>
        i >= this.states.length || (this.states.includes(outline.states[i]) && this.states[i] !== outline.states[i]),
    );
    if (misplaced !== undefined)
      throw new SettingError(
        pathOf("odes"),
        `Doses enter state ${misplaced + 1}, so ${outline.states[misplaced]} must have that place here too.`,
        "key",
      );
    for (const [i, name] of this.states.entries()) {
      const path = [...pathOf("doses"), name];
      if (doses[name] && !dosed.has(i)) throw new SettingError(path, `No dose enters ${name}.`, "key");
      if (doses[name]?.rate && doses[name].duration)
        throw new SettingError(path, "An infusion has a rate or a duration, not both.", "key");
      for (const [key, code] of [
        ["rate", MODELLED_RATE],
        ["duration", MODELLED_DURATION],
      ] as const) {
        const isAsked = Boolean(targets.get(code)?.has(i));
        if (isAsked && !doses[name]?.[key])
          throw new SettingError(
            pathOf("odes"),
            `A RATE of ${code} needs doses: { ${name}: { ${key}: … } } in the model.`,
            "key",
          );
        if (doses[name]?.[key] && !isAsked && !targets.get(AS_MODELLED)?.has(i))
          throw new SettingError(
            [...path, key],
            `No dose into ${name} has a RATE of ${code}, so this would have no effect.`,
            "key",
          );
      }
    }
  }

  private obstacleToExactness(i: number): string | undefined {
    const { inputs, states, rates } = this;
    if (reachable([rates[i]]).includes(this.time)) return `that of ${states[i]} depends on the time`;
    const varying = new Set([...switches(rates[i]), ...reachable(this.jacobian[i])]);
    const state = inputs.findIndex((input) => varying.has(input));
    return state < 0 ? undefined : `that of ${states[i]} is not linear in ${states[state]}`;
  }

  /** Which entries of the exponential of [A b] can be other than 0. */
  private reaches(coefficients: Node[], infused: boolean[]): boolean[] {
    const n = this.states.length;
    const reaches = coefficients.map((node, entry) => {
      const [i, j] = [Math.floor(entry / (n + 1)), entry % (n + 1)];
      return j < n ? i === j || !isNumber(node, 0) : infused[i] || !this.vanishesAtZero(node);
    });
    for (let k = 0; k < n; k++)
      for (let i = 0; i < n; i++)
        for (let j = 0; j <= n; j++) reaches[i * (n + 1) + j] ||= reaches[i * (n + 1) + k] && reaches[k * (n + 1) + j];
    return reaches;
  }

  /** The states that start at 0, and that nothing but a dose could move. */
  private idleStates(): string[] {
    let idle = [...this.states.keys()].filter((i) => isNumber(this.initial[i], 0));
    for (const _ of this.states) {
      const zeros = idle.map((i) => this.inputs[i]);
      idle = idle.filter((i) => this.vanishesAtZero(this.rates[i], zeros));
    }
    return idle.map((i) => this.states[i]);
  }

  private vanishesAtZero(root: Node, inputs = this.inputs): boolean {
    const zeros = new Set(inputs);
    for (const node of reachable([root])) {
      const [a, b] = node.args.map((arg) => zeros.has(arg));
      const rules: Record<string, boolean> = {
        "*": a || b,
        "/": a,
        negate: a,
        "+": a && b,
        "-": a && b,
        number: isNumber(node, 0),
      };
      if (rules[node.operation]) zeros.add(node);
    }
    return zeros.has(root);
  }
}
