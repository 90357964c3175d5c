/** Formulas as a graph in which equal subexpressions are one node. */

export type Primitive =
  | ("+" | "-" | "*" | "/" | "negate" | "power" | "min" | "max" | "ifelse")
  | ("exp" | "log" | "sqrt" | "abs" | "sin" | "cos" | "floor" | "expit" | "pnorm")
  | ("log_or_zero" | "reciprocal_or_zero")
  | ("<" | "<=" | "==" | "&" | "|" | "!");

export type Node = { id: number; args: Node[] } & (
  | { operation: "number"; value: number }
  /** `code` is the WGSL that reads it. */
  | { operation: "input"; code: string }
  | { operation: Primitive }
);

export const isNumber = (node: Node, value: number): boolean => node.operation === "number" && node.value === value;

/** Whether its value is 0 or 1, and is held as a boolean. */
export const isLogical = ({ operation }: Node): boolean => ["<", "<=", "==", "&", "|", "!"].includes(operation);

type Unnumbered<T> = T extends Node ? Omit<T, "id"> : never;

export class Graph {
  private readonly nodes = new Map<string, Node>();

  number(value: number): Node {
    return this.intern(`${value}`, { operation: "number", value, args: [] });
  }

  input(code: string): Node {
    return this.intern(code, { operation: "input", code, args: [] });
  }

  /** Drops the zeros and ones that differentiation leaves behind. */
  apply(operation: Primitive, ...args: Node[]): Node {
    const [a, b, c] = args;
    if ((operation === "+" || operation === "-") && isNumber(b, 0)) return a;
    if (operation === "+" && isNumber(a, 0)) return b;
    if (operation === "-" && isNumber(a, 0)) return this.apply("negate", b);
    if (operation === "negate" && a.operation === "number") return this.number(0 - a.value);
    if (operation === "*" && (isNumber(a, 0) || isNumber(b, 1))) return a;
    if (operation === "*" && (isNumber(b, 0) || isNumber(a, 1))) return b;
    if (operation === "ifelse" && b === c) return b;
    return this.intern(`${operation}(${args.map(({ id }) => id)})`, { operation, args });
  }

  private intern(key: string, content: Unnumbered<Node>): Node {
    const node = this.nodes.get(key) ?? { ...content, id: this.nodes.size };
    this.nodes.set(key, node);
    return node;
  }
}

/** The nodes that some roots depend on, each after its arguments. */
export function reachable(roots: Node[]): Node[] {
  const seen = new Set(roots);
  for (const node of seen) for (const arg of node.args) seen.add(arg);
  return [...seen].sort((a, b) => a.id - b.id);
}
