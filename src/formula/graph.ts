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

/** A value that is held as `base + offset`, where the base varies by about `spread`. */
export interface Offset {
  base: Node;
  offset: number;
  spread: number;
}

export class Graph {
  readonly offsets = new Map<Node, Offset>();
  private readonly nodes = new Map<string, Node>();

  number(value: number): Node {
    return this.intern(`${value}`, { operation: "number", value, args: [] });
  }

  /** The sum of the nodes, each times its weight. */
  combination(weights: number[], nodes: Node[]): Node {
    return nodes.reduce(
      (sum, node, i) => this.apply("+", sum, this.apply("*", this.number(weights[i]), node)),
      this.number(0),
    );
  }

  input(code: string): Node {
    return this.intern(code, { operation: "input", code, args: [] });
  }

  /** Offsets are then added up in float64 for as long as the formula allows, so that (t − 1.7e9) loses nothing. */
  offset(held: Offset): Node {
    if (held.offset === 0) return held.base;
    const args = [held.base, this.number(held.offset)];
    const node = this.intern(`offset(${args.map(({ id }) => id)})`, { operation: "+", args });
    this.offsets.set(node, held);
    return node;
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
    return (
      this.withOffsets(operation, args) ?? this.intern(`${operation}(${args.map(({ id }) => id)})`, { operation, args })
    );
  }

  private withOffsets(operation: Primitive, args: Node[]): Node | undefined {
    if (args.length !== 2 || !args.some((arg) => this.offsets.has(arg))) return undefined;
    const [a, b] = args.map((arg) =>
      arg.operation === "number" ? { base: this.number(0), offset: arg.value, spread: 0 } : this.offsets.get(arg),
    );
    if (!a || !b) return undefined;
    if (operation === "<" || operation === "<=" || operation === "==")
      return this.apply(operation, this.apply("-", a.base, b.base), this.number(b.offset - a.offset));
    if (operation === "+" || operation === "-") {
      const offset = operation === "+" ? a.offset + b.offset : a.offset - b.offset;
      return this.offset({ base: this.apply(operation, a.base, b.base), offset, spread: a.spread + b.spread });
    }
    const [held, constant] = a.spread > 0 ? [a, b] : [b, a];
    if (constant.spread > 0 || (operation !== "*" && (operation !== "/" || held !== a))) return undefined;
    const factor = operation === "*" ? constant.offset : 1 / constant.offset;
    const base = this.apply("*", held.base, this.number(factor));
    return this.offset({ base, offset: held.offset * factor, spread: held.spread * Math.abs(factor) });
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
