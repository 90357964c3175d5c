/** Which parameters move a jump of a formula. Many conditionals are continuous, which only trying them can show. */

import { evaluate, type Inputs } from "../../../formula/evaluate.ts";
import { type Node, reachable } from "../../../formula/graph.ts";
import { Specimens } from "./specimens.ts";

const [TRIALS, BISECTIONS] = [48, 48];
/** Across a continuous switch a formula changes by less than this share of its size nearby. */
const JUMP = 1e-5;

/**
 * The inputs that decide a switch at which some of `roots` jump. `isUnknown` tells the inputs that are no data, and
 * `draw` gives an input a likely value.
 */
export function decidingJumps(
  roots: Node[],
  isUnknown: (node: Node) => boolean,
  draw: (code: string) => number,
): Node[] {
  return reachable(roots)
    .filter(({ operation }) => ["<", "<=", "floor"].includes(operation))
    .flatMap((node) => {
      const unknowns = reachable([node]).filter(isUnknown);
      return unknowns.length > 0 && jumpsAt(node, roots, unknowns, draw) ? unknowns : [];
    });
}

function jumpsAt(node: Node, roots: Node[], unknowns: Node[], draw: (code: string) => number): boolean {
  const moving = new Set(unknowns.map((each) => (each.operation === "input" ? each.code : "")));
  const [deciding, all] = [reachable([node]), reachable(roots)];
  for (let trial = 0; trial < TRIALS; trial++) {
    const [from, to] = [Specimens.of(draw), Specimens.of(draw)];
    const at =
      (share: number): Inputs =>
      (code) =>
        moving.has(code) ? from(code) + share * (to(code) - from(code)) : from(code);
    const sideAt = (share: number): number => evaluate(deciding, at(share))[node.id];
    const side = sideAt(0);
    if (side === sideAt(1)) continue;
    let [low, high] = [0, 1];
    for (let i = 0; i < BISECTIONS; i++)
      if (sideAt((low + high) / 2) === side) low = (low + high) / 2;
      else high = (low + high) / 2;
    const [before, after, ...nearby] = [low, high, low - 0.01, high + 0.01].map((share) => evaluate(all, at(share)));
    const sizeOf = (id: number): number =>
      Math.max(...[before, after, ...nearby].map((values) => Math.abs(values[id]) || 0));
    if (roots.some(({ id }) => Math.abs(after[id] - before[id]) > JUMP * sizeOf(id))) return true;
  }
  return false;
}
