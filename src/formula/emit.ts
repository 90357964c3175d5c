import { floatLiteral } from "../engine/shader.ts";
import { isLogical, type Node, reachable } from "./graph.ts";

export const asNumber = (node: Node): string => (isLogical(node) ? `f32(n${node.id})` : `n${node.id}`);

export const asCondition = (node: Node): string => (isLogical(node) ? `n${node.id}` : `(n${node.id} != 0.0)`);

/** The statements for a node, where they are not the usual one. */
export type Spelling = (node: Node) => string | undefined;

export const statement = (node: Node, value = expression(node)): string => `  let n${node.id} = ${value};\n`;

/** WGSL statements that compute some nodes. They hold only numbered names, so none of a user's text reaches a shader. */
export function emitNodes(roots: Node[], spell?: Spelling): string {
  return reachable(roots)
    .map((node) => spell?.(node) ?? statement(node))
    .join("");
}

/** Whether it is expit(x) - expit(-x), which is how a graph holds tanh. */
function isTanh({ operation, args }: Node): boolean {
  if (operation !== "-" || args.some((arg) => arg.operation !== "expit")) return false;
  const [x, opposite] = args.map((arg) => arg.args[0]);
  return opposite.operation === "negate" && opposite.args[0] === x;
}

function expression(node: Node): string {
  const numbers = node.args.map(asNumber);
  const conditions = node.args.map(asCondition);
  if (isTanh(node)) return `tanh_of_half(${asNumber(node.args[0].args[0])})`;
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
    case "log":
      return `logarithm(${numbers[0]})`;
    case "cos":
      return `wide_phasor(wide(${numbers[0]})).x`;
    case "sin":
      return `wide_phasor(wide(${numbers[0]})).y`;
    default:
      return /^\w/.test(node.operation)
        ? `${node.operation}(${numbers.join(", ")})`
        : numbers.join(` ${node.operation} `);
  }
}
