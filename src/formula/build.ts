import { counted, suggestion } from "../errors.ts";
import type { Graph, Node, Primitive } from "./graph.ts";
import { type Formula, fail, type Place } from "./parse.ts";

/** What the names in a formula stand for. */
export interface Names {
  valueFor(name: string, at: Place): Node;
  /** 1 where a categorical column has this level, and 0 elsewhere. */
  hasLevel(name: string, level: string, at: Place): Node;
}

type Definition = (g: Graph, ...args: Node[]) => Node;

const LARGEST_NUMBER = 1e30;
const LARGEST_MULTIPLIED_POWER = 16;

const unary =
  (operation: Primitive): Definition =>
  (g, a) =>
    g.apply(operation, a);
const binary =
  (operation: Primitive): Definition =>
  (g, a, b) =>
    g.apply(operation, a, b);
const logIn =
  (base: number): Definition =>
  (g, a) =>
    g.apply("*", g.apply("log", a), g.number(1 / Math.log(base)));
const logit: Definition = (g, a) => g.apply("log", g.apply("/", a, g.apply("-", g.number(1), a)));

const tanh: Definition = (g, a) => {
  const twice = g.apply("+", a, a);
  return g.apply("-", g.apply("expit", twice), g.apply("expit", g.apply("negate", twice)));
};

const power: Definition = (g, base, exponent) => {
  const n = exponent.operation === "number" ? exponent.value : Number.NaN;
  if (n === 0.5) return g.apply("sqrt", base);
  if (!Number.isInteger(n) || Math.abs(n) > LARGEST_MULTIPLIED_POWER) return g.apply("power", base, exponent);
  if (n < 0) return power(g, g.apply("/", g.number(1), base), g.number(-n));
  if (n < 2) return n === 1 ? base : g.number(1);
  const half = power(g, base, g.number(Math.floor(n / 2)));
  return g.apply("*", g.apply("*", half, half), n % 2 === 1 ? base : g.number(1));
};

const OPERATORS: Record<string, Definition> = {
  ...Object.fromEntries((["+", "-", "*", "/", "<", "<=", "==", "&", "|"] as const).map((name) => [name, binary(name)])),
  negate: unary("negate"),
  "!": unary("!"),
  "^": power,
  ">": (g, a, b) => g.apply("<", b, a),
  ">=": (g, a, b) => g.apply("<=", b, a),
  "!=": (g, a, b) => g.apply("!", g.apply("==", a, b)),
};

const FUNCTIONS: Record<string, Definition> = {
  ...Object.fromEntries(
    (["exp", "log", "sqrt", "abs", "sin", "cos", "floor", "expit", "pnorm"] as const).map((name) => [
      name,
      unary(name),
    ]),
  ),
  min: binary("min"),
  max: binary("max"),
  pmin: binary("min"),
  pmax: binary("max"),
  pow: power,
  log2: logIn(2),
  log10: logIn(10),
  logit,
  qlogis: logit,
  plogis: unary("expit"),
  tan: (g, a) => g.apply("/", g.apply("sin", a), g.apply("cos", a)),
  tanh,
  ifelse: (g, condition, yes, no) => g.apply("ifelse", condition, yes, no),
};

const DEFINITIONS = new Map(Object.entries({ ...OPERATORS, ...FUNCTIONS }));

export function build(g: Graph, formula: Formula, names: Names): Node {
  const { at } = formula;
  if (formula.kind === "name") return names.valueFor(formula.name, at);
  if (formula.kind === "text")
    return fail(at, `Text can only be compared with a column, as in sex == "${formula.value}".`);
  if (formula.kind === "number") {
    return formula.value <= LARGEST_NUMBER
      ? g.number(formula.value)
      : fail(at, `A number may be at most ${LARGEST_NUMBER}.`);
  }
  const { name } = formula;
  const definition =
    DEFINITIONS.get(name) ?? fail(at, `Unknown function "${name}".${suggestion(name, Object.keys(FUNCTIONS))}`);
  const args = formula.args.map(({ label, value }) =>
    label ? fail(value.at, `${name} takes no named arguments.`) : value,
  );

  const [column, level] = args[0]?.kind === "text" ? args.toReversed() : args;
  if ((name === "==" || name === "!=") && column.kind === "name" && level.kind === "text") {
    const matches = names.hasLevel(column.name, level.value, level.at);
    return name === "==" ? matches : g.apply("!", matches);
  }
  const arity = definition.length - 1;
  const takesMore = /^p?(min|max)$/.test(name) && args.length > arity;
  if (args.length !== arity && !takesMore) fail(at, `${name} takes ${counted(arity, "argument")}, not ${args.length}.`);
  const nodes = args.map((arg) => build(g, arg, names));
  return takesMore ? nodes.reduce((a, b) => definition(g, a, b)) : definition(g, ...nodes);
}
