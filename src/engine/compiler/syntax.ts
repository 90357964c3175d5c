/** The syntax tree of the WGSL subset that docs/engines.md describes. */

/** What a file leaves to the host. Its `type` is all that follows its name. */
export interface Override {
  name: string;
  type: string;
  isFunction: boolean;
}

export interface SourceFile {
  name: string;
  text: string;
  uses?: string[];
  overrides?: Override[];
}

export interface Position {
  file: SourceFile;
  offset: number;
}

export class WgslError extends Error {
  private located = false;

  /** Prefixes the message with a position, once, so the innermost construct is the one named. */
  at({ file, offset }: Position): this {
    if (!this.located) {
      const lines = file.text.slice(0, offset).split("\n");
      this.message = `${file.name}:${lines.length}:${lines[lines.length - 1].length + 1}: ${this.message}`;
      this.located = true;
    }
    return this;
  }
}

export function located<T>(position: Position, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw error instanceof WgslError ? error.at(position) : error;
  }
}

/** A variable, function or type, with any template arguments: `x`, `array<f32, 4>`. */
export interface Name {
  kind: "name";
  at: Position;
  name: string;
  template: Expression[];
}

export type Expression =
  | Name
  | ({ at: Position } & (
      | { kind: "literal"; text: string }
      | { kind: "call"; callee: Name; args: Expression[] }
      | { kind: "index"; base: Expression; index: Expression }
      | { kind: "member"; base: Expression; member: string }
      | { kind: "unary"; operator: string; operand: Expression }
      | { kind: "binary"; operator: string; left: Expression; right: Expression }
    ));

export type Attributes = Map<string, Expression[]>;

export interface Variable {
  kind: "var" | "let" | "const";
  at: Position;
  name: string;
  /** Address space and access mode, as in `var<storage, read>`. */
  space: string[];
  attributes: Attributes;
  type?: Name;
  value?: Expression;
}

export interface Loop {
  kind: "loop";
  at: Position;
  start?: Statement;
  condition?: Expression;
  update?: Statement;
  body: Statement;
}

export type Statement =
  | Variable
  | Loop
  | ({ at: Position } & (
      | { kind: "block"; body: Statement[] }
      | { kind: "assign"; target: Expression; operator?: string; value: Expression }
      | { kind: "evaluate"; value: Expression }
      | { kind: "if"; condition: Expression; consequent: Statement; alternative?: Statement }
      | { kind: "return"; value?: Expression }
      | { kind: "break" | "continue" }
    ));

export interface Field {
  name: string;
  type: Name;
  attributes: Attributes;
}

export interface FunctionDeclaration {
  kind: "fn";
  at: Position;
  name: string;
  attributes: Attributes;
  parameters: Field[];
  result?: Name;
  body: Statement;
  /** The functions that the body calls, and the other names that it uses. */
  mentions: Record<"calls" | "names", Set<string>>;
}

export type Declaration =
  | Variable
  | FunctionDeclaration
  | { kind: "struct"; at: Position; name: string; fields: Field[] }
  | { kind: "alias"; at: Position; name: string; type: Name };

export type Module = Map<string, Declaration>;
