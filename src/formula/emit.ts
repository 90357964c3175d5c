import { floatLiteral } from "../engine/shader.ts";
import { isLogical, type Node, reachable } from "./graph.ts";

export const asNumber = (node: Node): string => (isLogical(node) ? `f32(n${node.id})` : `n${node.id}`);

export const asCondition = (node: Node): string => (isLogical(node) ? `n${node.id}` : `(n${node.id} != 0.0)`);

/** WGSL statements that compute some nodes. They hold only numbered names, so none of a user's text reaches a shader. */
export function emitNodes(roots: Node[]): string {
  return reachable(roots)
    .map((node) => `  let n${node.id} = ${expression(node)};\n`)
    .join("");
}

function expression(node: Node): string {
  const numbers = node.args.map(asNumber);
  const conditions = node.args.map(asCondition);
  switch (node.operation) {
    case "number":
      return floatLiteral(Math.fround(node.value));
    case "input":
      return node.code;
    case "negate":
      return `-${numbers[0]}`;
    case "!":
      return `!${conditions[0]}`;
    case "&":
    case "|":
      return conditions.join(` ${node.operation} `);
    case "ifelse":
      return `select(${numbers[2]}, ${numbers[1]}, ${conditions[0]})`;
    case "cos":
      return `phasor(${numbers[0]}).x`;
    case "sin":
      return `phasor(${numbers[0]}).y`;
    default:
      return /^\w/.test(node.operation)
        ? `${node.operation}(${numbers.join(", ")})`
        : numbers.join(` ${node.operation} `);
  }
}
