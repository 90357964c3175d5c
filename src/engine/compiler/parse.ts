import type { Attributes, Declaration, Expression, Field, FunctionDeclaration, Module, Name } from "./syntax.ts";
import { type SourceFile, type Statement, type Variable, WgslError } from "./syntax.ts";
import { Tokens } from "./tokens.ts";

const LOOSEST_FIRST = ["||", "&&", "|", "^", "&", "< > <= >= == !=", "<< >>", "+ -", "* / %"];
const PRECEDENCE = new Map(LOOSEST_FIRST.flatMap((row, level) => row.split(" ").map((operator) => [operator, level])));
const ADDITIVE = LOOSEST_FIRST.indexOf("+ -");
const TEMPLATED = new Set(["array", "bitcast", "ptr", "vec2", "vec3", "vec4"]);
const UNSUPPORTED = new Set(["switch", "continuing", "discard", "override", "const_assert", "_"]);

const parsed = new WeakMap<SourceFile, Declaration[]>();

export function parseModule(files: SourceFile[]): Module {
  const module: Module = new Map();
  for (const file of files) {
    const declarations = parsed.get(file) ?? [...new Parser(file).declarations()];
    parsed.set(file, declarations);
    for (const declaration of declarations) {
      if (module.has(declaration.name)) throw new WgslError(`${declaration.name} is declared twice`).at(declaration.at);
      module.set(declaration.name, declaration);
    }
  }
  return module;
}

class Parser extends Tokens {
  private mentions: FunctionDeclaration["mentions"] = { calls: new Set(), names: new Set() };

  *declarations(): Generator<Declaration> {
    while (this.next.kind !== "end") {
      if (this.accept(";")) continue;
      if (this.accept("enable") || this.accept("diagnostic")) while (!this.accept(";")) this.take();
      else yield this.declaration();
    }
  }

  private declaration(): Declaration {
    const attributes = this.attributes();
    const { at } = this.next;
    if (this.accept("fn")) {
      const name = this.word();
      this.expect("(");
      const parameters = this.list(")", () => this.field());
      const result = this.accept("->") ? this.name() : undefined;
      this.mentions = { calls: new Set(), names: new Set() };
      const { mentions } = this;
      const body = this.block();
      return { kind: "fn", at, name, attributes, parameters, result, body, mentions };
    }
    if (this.accept("struct")) {
      const name = this.word();
      this.expect("{");
      return { kind: "struct", at, name, fields: this.list("}", () => this.field()) };
    }
    if (this.accept("alias")) {
      const name = this.word();
      this.expect("=");
      return this.terminated({ kind: "alias", at, name, type: this.name() });
    }
    this.refuseUnsupported();
    return this.terminated(this.variable(attributes) ?? this.fail("a declaration"));
  }

  private attributes(): Attributes {
    const attributes: Attributes = new Map();
    while (this.accept("@")) attributes.set(this.word(), this.accept("(") ? this.args() : []);
    return attributes;
  }

  private field(): Field {
    const attributes = this.attributes();
    const name = this.word();
    this.expect(":");
    return { name, attributes, type: this.name() };
  }

  private variable(attributes: Attributes = new Map()): Variable | undefined {
    const { at } = this.next;
    const kind = (["var", "let", "const"] as const).find((keyword) => this.accept(keyword));
    if (!kind) return undefined;
    const space = this.accept("<") ? this.list(">", () => this.word()) : [];
    const name = this.word();
    const type = this.accept(":") ? this.name() : undefined;
    return { kind, at, name, space, attributes, type, value: this.accept("=") ? this.expression() : undefined };
  }

  private block(): Statement {
    const { at } = this.next;
    const body: Statement[] = [];
    this.expect("{");
    while (!this.accept("}")) if (!this.accept(";")) body.push(this.statement());
    return { kind: "block", at, body };
  }

  private statement(): Statement {
    const { at, text } = this.next;
    this.refuseUnsupported();
    if (text === "{") return this.block();
    if (this.accept("if")) {
      const condition = this.expression();
      const consequent = this.block();
      const alternative = this.accept("else") ? this.statement() : undefined;
      return { kind: "if", at, condition, consequent, alternative };
    }
    if (this.accept("loop")) return { kind: "loop", at, body: this.block() };
    if (this.accept("while")) return { kind: "loop", at, condition: this.expression(), body: this.block() };
    if (this.accept("for")) {
      this.expect("(");
      const start = this.upTo(";", () => this.simpleStatement());
      const condition = this.upTo(";", () => this.expression());
      const update = this.upTo(")", () => this.simpleStatement());
      return { kind: "loop", at, start, condition, update, body: this.block() };
    }
    if (this.accept("return")) return { kind: "return", at, value: this.upTo(";", () => this.expression()) };
    if (this.accept("break")) return this.terminated({ kind: "break", at });
    if (this.accept("continue")) return this.terminated({ kind: "continue", at });
    return this.terminated(this.simpleStatement());
  }

  private simpleStatement(): Statement {
    const variable = this.variable();
    if (variable) return variable;
    const target = this.unary();
    if (target.kind === "call") return { kind: "evaluate", at: target.at, value: target };
    const { text, at } = this.next;
    if (this.accept("++") || this.accept("--")) {
      return { kind: "assign", at, target, operator: text[0], value: { kind: "literal", at, text: "1" } };
    }
    if (!/^(<<|>>|[-+*/%&|^])?=$/.test(text)) this.fail("an assignment");
    this.take();
    return { kind: "assign", at, target, operator: text.slice(0, -1) || undefined, value: this.expression() };
  }

  private expression(loosest = 0): Expression {
    let left = this.unary();
    for (;;) {
      const { text: operator, at } = this.next;
      const level = PRECEDENCE.get(operator);
      if (level === undefined || level < loosest) return left;
      this.take();
      left = { kind: "binary", at, operator, left, right: this.expression(level + 1) };
    }
  }

  private unary(): Expression {
    const { text: operator, at } = this.next;
    if (["-", "!", "~", "*", "&"].some((symbol) => this.accept(symbol))) {
      return { kind: "unary", at, operator, operand: this.unary() };
    }
    let base = this.primary();
    for (;;) {
      const { at } = this.next;
      if (this.accept(".")) base = { kind: "member", at, base, member: this.word() };
      else if (this.accept("[")) base = { kind: "index", at, base, index: this.terminated(this.expression(), "]") };
      else return base;
    }
  }

  private primary(): Expression {
    const { kind, text, at } = this.next;
    if (this.accept("(")) return this.terminated(this.expression(), ")");
    if (kind === "number" || text === "true" || text === "false")
      return { kind: "literal", at, text: this.take().text };
    if (kind !== "word") this.fail("an expression");
    const callee = this.name();
    const isCall = this.accept("(");
    this.mentions[isCall ? "calls" : "names"].add(callee.name);
    return isCall ? { kind: "call", at, callee, args: this.args() } : callee;
  }

  private name(): Name {
    const { at } = this.next;
    const name = this.word();
    const template = TEMPLATED.has(name) && this.accept("<") ? this.list(">", () => this.expression(ADDITIVE)) : [];
    return { kind: "name", at, name, template };
  }

  private args(): Expression[] {
    return this.list(")", () => this.expression());
  }

  private terminated<const T>(node: T, close = ";"): T {
    this.expect(close);
    return node;
  }

  private upTo<T>(close: string, optional: () => T): T | undefined {
    return this.accept(close) ? undefined : this.terminated(optional(), close);
  }

  private refuseUnsupported(): void {
    const { text, at } = this.next;
    if (UNSUPPORTED.has(text)) throw new WgslError(`"${text}" is outside the supported subset of WGSL`).at(at);
  }
}
