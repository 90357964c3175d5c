import { normalProbability } from "../maths/normal.ts";
import { type Node, type Primitive, reachable } from "./graph.ts";

const OPERATIONS: Record<Primitive, (a: number, b: number, c: number) => number | boolean> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  "==": (a, b) => a === b,
  "&": (a, b) => a !== 0 && b !== 0,
  "|": (a, b) => a !== 0 || b !== 0,
  "!": (a) => a === 0,
  negate: (a) => -a,
  power: (a, b) => a ** b,
  min: (a, b) => Math.min(a, b),
  max: (a, b) => Math.max(a, b),
  ifelse: (a, b, c) => (a !== 0 ? b : c),
  exp: Math.exp,
  log: Math.log,
  sqrt: Math.sqrt,
  abs: Math.abs,
  sin: Math.sin,
  cos: Math.cos,
  floor: Math.floor,
  expit: (a) => 1 / (1 + Math.exp(-a)),
  pnorm: normalProbability,
  log_or_zero: (a) => (a > 0 ? Math.log(a) : 0),
  reciprocal_or_zero: (a) => (a === 0 ? 0 : 1 / a),
};

/** The value of each input, by its code. */
export type Inputs = (code: string) => number;

/** The float64 values of some nodes, which come each after its arguments, by their ids. */
export function evaluate(
  nodes: Node[],
  inputs: Inputs,
  values = new Float64Array((nodes.at(-1)?.id ?? 0) + 1),
): Float64Array {
  for (const node of nodes) {
    const [a, b, c] = node.args;
    if (node.operation === "number" || node.operation === "input")
      values[node.id] = node.operation === "input" ? inputs(node.code) : node.value;
    else values[node.id] = Number(OPERATIONS[node.operation](values[a.id], b ? values[b.id] : 0, c ? values[c.id] : 0));
  }
  return values;
}

/** A formula of one input as a function, for reducing a data file before any kernel sees it. */
export function evaluator(root: Node): (input: number) => number {
  const nodes = reachable([root]);
  const values = new Float64Array(root.id + 1);
  return (input) => evaluate(nodes, () => input, values)[root.id];
}
