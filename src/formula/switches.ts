/** The places in ODEs' rates at which a solver must stop. */

import { derivative } from "./calculus.ts";
import { type Graph, type Node, reachable } from "./graph.ts";

export interface Switch {
  /** Changes at the stop, and nowhere else. */
  mode: Node;
  /** Where a rate may jump: a quantity that passes through 0 there. */
  gap?: Node;
}

/** These change by orders of magnitude, so there is a stop at each stride of their argument, within a range. */
const STEEP = {
  exp: { stride: 16, least: -88, most: 88 },
  expit: { stride: 4, least: -13, most: 13 },
  pnorm: { stride: 2, least: -5, most: 5 },
};

/** The nodes under `roots` that depend on any of `inputs`. */
function dependents(roots: Node[], inputs: Node[]): Set<Node> {
  const found = new Set(inputs);
  for (const node of reachable(roots)) if (node.args.some((arg) => found.has(arg))) found.add(node);
  return found;
}

/**
 * The switches that follow from the time alone, and those that follow from the states. Each comes after its causes.
 *
 * Whatever could sharpen a function of time into a pulse is given arguments that are monotonic from stop to stop, by
 * stopping where they turn. A pulse then has a stop at its edges or its peak.
 */
export function switchesIn(g: Graph, rates: Node[], time: Node, states: Node[]): Record<"time" | "state", Switch[]> {
  const zero = g.number(0);
  const ofStates = dependents(rates, states);
  const flowing = new Set([time]);
  const inTime = new Map<Node, Switch>();
  const inStates: Switch[] = [];
  const monotonic = new Set<Node>();

  const stopAt = (mode: Node): unknown => inTime.has(mode) || inTime.set(mode, { mode });
  const stopAtMultiples = (a: Node, of: number): unknown => stopAt(g.apply("floor", g.apply("/", a, g.number(of))));
  const stopAlong = (a: Node, { stride, least, most }: (typeof STEEP)["exp"]): unknown =>
    stopAtMultiples(g.apply("min", g.apply("max", a, g.number(least)), g.number(most)), stride);
  const stopAtTurn = (node: Node): unknown => stopAt(g.apply("<", zero, derivative(g, node, time)));
  const varies = (node?: Node): boolean => flowing.has(node as Node);

  const keepMonotonic = (node: Node): void => {
    if (!varies(node) || monotonic.has(node)) return;
    monotonic.add(node);
    const { operation, args } = node;
    const [a, b] = args;
    args.forEach(keepMonotonic);
    if (operation === "sin" || operation === "cos") stopAtMultiples(a, Math.PI / 2);
    else if (operation === "exp") stopAlong(a, STEEP.exp);
    else if (/^([-+*/]|power)$/.test(operation) && varies(a) && varies(b) && a !== b) stopAtTurn(node);
  };
  const stopAtZero = (a: Node, b = zero): void => {
    keepMonotonic(a);
    keepMonotonic(b);
    if (varies(a) && varies(b)) stopAtTurn(g.apply("-", a, b));
    if (varies(a) || varies(b)) stopAt(g.apply("<", a, b));
  };

  for (const node of reachable(rates)) {
    const { operation, args } = node;
    const [a, b] = args;
    const isJump = operation === "<" || operation === "<=" || operation === "floor";
    // Between stops, what follows only from a jump is constant.
    if (!isJump && operation !== "==" && !ofStates.has(node) && args.some(varies)) flowing.add(node);
    if (isJump) {
      const gap = g.apply("-", a, b ?? g.apply("floor", g.apply("+", a, g.number(0.5))));
      args.forEach(keepMonotonic);
      if (varies(a) && varies(b)) stopAtTurn(gap);
      if (ofStates.has(node)) inStates.push({ mode: node, gap });
      else if (args.some(varies)) inTime.set(node, { mode: node, gap });
    } else if ((operation === "expit" || operation === "pnorm") && varies(a)) {
      keepMonotonic(a);
      stopAlong(a, STEEP[operation]);
    } else if (/^(min|max|abs)$/.test(operation)) stopAtZero(a, b);
    else if (operation === "power" || (operation === "*" && a === b)) stopAtZero(a);
    else if (operation === "exp" || operation === "/") keepMonotonic(b ?? a);
    else if (operation === "*" && varies(a) && varies(b)) keepMonotonic(node);
  }
  return { time: [...inTime.values()], state: inStates };
}
