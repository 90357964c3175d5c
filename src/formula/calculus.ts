import { type Graph, isLogical, isNumber, type Node, reachable } from "./graph.ts";

const [SMALLEST_NORMAL, LARGEST] = [2 ** -126, 3e38];

/** Whether it may be infinite at ordinary values, as `ED50 / dose` is at a dose of 0. */
const mayOverflow = (root: Node): boolean =>
  reachable([root]).some(
    ({ operation, args: [a] }) =>
      operation === "/" || operation === "power" || (operation === "exp" && a.operation !== "input"),
  );

/** The exact derivative of `root` with respect to an input. At a kink it is that of the branch taken. */
export const derivative = (g: Graph, root: Node, input: Node): Node =>
  tangent(g, root, new Map([[input, g.number(1)]]));

/** How `root` changes when each of some inputs changes by its seed. */
export function tangent(g: Graph, root: Node, seeds: Map<Node, Node>): Node {
  const [zero, one] = [g.number(0), g.number(1)];
  const times = (...factors: Node[]): Node => factors.reduce((a, b) => g.apply("*", a, b));
  const over = (divisor: Node): Node => g.apply("reciprocal_or_zero", divisor);
  const isUnder = (a: Node, size: number): Node => g.apply("<", g.apply("abs", a), g.number(size));

  const rule = (node: Node, [da, db, dc]: Node[]): Node => {
    const [a, b] = node.args;
    switch (node.operation) {
      case "+":
      case "-":
        return g.apply(node.operation, da, db);
      case "negate":
        return g.apply("negate", da);
      case "*":
        return g.apply("+", times(da, b), times(a, db));
      case "/": {
        const slope = times(g.apply("-", da, times(node, db)), over(b));
        if (isNumber(slope, 0) || !mayOverflow(b)) return slope;
        // A quotient is flat where its divisor overflows.
        return g.apply("ifelse", g.apply("|", isUnder(b, 1e18), isUnder(slope, LARGEST)), slope, zero);
      }
      case "power": {
        const lowered = times(b, g.apply("power", a, g.apply("-", b, one)));
        const inBase = g.apply("ifelse", isUnder(a, SMALLEST_NORMAL), g.apply("==", b, one), lowered);
        return g.apply("+", times(inBase, da), times(node, g.apply("log_or_zero", g.apply("abs", a)), db));
      }
      case "min":
        return g.apply("ifelse", g.apply("<", b, a), db, da);
      case "max":
        return g.apply("ifelse", g.apply("<", a, b), db, da);
      case "ifelse":
        return g.apply("ifelse", a, db, dc);
      case "abs":
        return g.apply("ifelse", g.apply("<", a, zero), g.apply("negate", da), da);
      case "exp":
        return times(node, da);
      case "log":
        return times(over(a), da);
      case "sqrt":
        return times(g.number(0.5), da, over(node));
      case "sin":
        return times(g.apply("cos", a), da);
      case "cos":
        return times(g.apply("negate", g.apply("sin", a)), da);
      case "expit":
        return times(node, g.apply("expit", g.apply("negate", a)), da);
      case "pnorm":
        return times(g.number(1 / Math.sqrt(2 * Math.PI)), g.apply("exp", times(g.number(-0.5), a, a)), da);
      default:
        return zero;
    }
  };

  const derivatives = new Map(seeds);
  for (const node of reachable([root])) {
    const inner = node.args.map((arg) => derivatives.get(arg) ?? zero);
    if (!inner.every((each) => isNumber(each, 0))) derivatives.set(node, rule(node, inner));
  }
  return derivatives.get(root) ?? zero;
}

/** 1 where every function that `root` needs is inside its domain. WGSL leaves results outside it unspecified. */
export function domain(g: Graph, root: Node): Node {
  const [zero, always] = [g.number(0), g.number(1)];
  const both = (a: Node, b: Node): Node => (a === always || a === b ? b : b === always ? a : g.apply("&", a, b));

  const own = ({ operation, args: [a, b] }: Node): Node => {
    if (operation === "log") return g.apply("<", zero, a);
    if (operation === "sqrt") return g.apply("<=", zero, a);
    if (operation !== "power") return always;
    const atZero = g.apply("&", g.apply("==", a, zero), g.apply("<=", zero, b));
    const belowZero = g.apply("&", g.apply("<", a, zero), g.apply("==", g.apply("floor", b), b));
    return g.apply("|", g.apply("<", zero, a), g.apply("|", atZero, belowZero));
  };

  const domains = new Map<Node, Node>();
  for (const node of reachable([root])) {
    const inner = node.args.map((arg) => domains.get(arg) ?? always);
    const needed =
      node.operation === "ifelse" ? [inner[0], g.apply("ifelse", node.args[0], inner[1], inner[2])] : inner;
    domains.set(node, needed.reduce(both, own(node)));
  }
  return domains.get(root) ?? always;
}

/** The nodes that decide a comparison or a rounding, across which `root` may jump. */
export function switches(root: Node): Set<Node> {
  const deciding = reachable([root]).flatMap((node) =>
    isLogical(node) || node.operation === "floor" ? node.args : [],
  );
  return new Set(reachable(deciding));
}
