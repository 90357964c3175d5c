/** Spells the arithmetic on the time with shaders/maths/wide.wgsl, wherever a large time would cancel in float32. */

import { floatLiteral } from "../engine/shader.ts";
import { asNumber, type Spelling, statement } from "./emit.ts";
import { type Node, reachable } from "./graph.ts";

const ARITHMETIC = new Map([
  ["+", "wide_sum"],
  ["-", "wide_difference"],
  ["*", "wide_product"],
  ["/", "wide_quotient"],
  ["negate", "-"],
]);
const CANCELS = /^([-+]|<=?|==|floor|sin|cos)$/;

/** The nodes to compute wide. Those that depend on an input which `isNarrow` stay in float32. */
export function wideNodes(roots: Node[], time: Node, isNarrow: (input: Node) => boolean): Set<Node> {
  const nodes = reachable(roots);
  const [linear, narrow] = [new Set([time]), new Set<Node>()];
  for (const node of nodes) {
    const { operation, args } = node;
    if (operation === "input" ? node !== time && isNarrow(node) : args.some((arg) => narrow.has(arg))) narrow.add(node);
    const [a, b] = args.map((arg) => linear.has(arg));
    const staysLinear = operation === "*" ? a !== b : operation === "/" ? a && !b : a || b;
    if (ARITHMETIC.has(operation) && staysLinear) linear.add(node);
  }
  const wanted = new Set(
    nodes.filter((node) => CANCELS.test(node.operation) && !narrow.has(node) && node.args.some((a) => linear.has(a))),
  );
  for (const { args } of wanted) for (const arg of args) if (ARITHMETIC.has(arg.operation)) wanted.add(arg);
  return wanted;
}

/** The WGSL has the time as `clock`. `widen` gives the wide form of any other input, unless it is to stay narrow. */
export function wideSpelling(roots: Node[], time: Node, widen: (input: Node) => string | undefined): Spelling {
  const wanted = wideNodes(roots, time, (input) => !widen(input));
  const asWide = (node: Node): string => {
    if (node === time) return "clock";
    if (node.operation === "input") return widen(node) as string;
    if (node.operation !== "number")
      return wanted.has(node) && ARITHMETIC.has(node.operation) ? `w${node.id}` : `wide(${asNumber(node)})`;
    const large = Math.fround(node.value);
    return `Wide(${floatLiteral(large)}, ${floatLiteral(Math.fround(node.value - large))})`;
  };
  return (node) => {
    if (!wanted.has(node)) return undefined;
    const { operation, id } = node;
    const args = node.args.map(asWide).join(", ");
    if (ARITHMETIC.has(operation))
      return `  let w${id} = ${ARITHMETIC.get(operation)}(${args});\n${statement(node, `w${id}.x`)}`;
    if (operation === "floor") return statement(node, `wide_floor(${args})`);
    if (operation === "sin" || operation === "cos")
      return statement(node, `wide_phasor(${args}).${operation === "sin" ? "y" : "x"}`);
    return statement(node, `wide_difference(${args}).x ${operation} 0.0`);
  };
}
