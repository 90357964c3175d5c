import { SettingError, type SettingPath } from "../errors.ts";

/** Where a piece of a formula stands: its setting, and its offset in that setting's text. */
export interface Place {
  path: SettingPath;
  offset: number;
}

export interface Argument {
  label?: string;
  value: Formula;
}

/** Operators are calls too: `a + b` calls "+", and a conditional calls "ifelse". */
export type Formula = { at: Place } & (
  | { kind: "number"; value: number }
  | { kind: "text"; value: string }
  | { kind: "name"; name: string }
  | { kind: "call"; name: string; args: Argument[]; height: number }
);

const LONGEST_FORMULA = 10_000;
const DEEPEST_FORMULA = 200;

const TOO_DEEP = `A formula may be ${DEEPEST_FORMULA} operations deep.`;

const TOKEN =
  /\s*(?:(?<number>(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)|(?<name>[\p{L}_][\p{L}\p{N}_.]*|`[^`]+`)|(?<text>"[^"]*"|'[^']*')|(?<symbol>\*\*|&&|\|\||[<>=!]=|\S))/uy;

/** Other spellings of operators, among them those that word processors produce. */
const SYNONYMS: Record<string, string> = {
  "**": "^",
  "&&": "&",
  "||": "|",
  "−": "-",
  "–": "-",
  "×": "*",
  "≤": "<=",
  "≥": ">=",
};

// As in R: ^ binds tightest and to the right, so -x^2 is -(x^2), and 2^-1 is allowed.
const LOOSEST_FIRST = ["|", "&", "!", "< <= > >= == !=", "+ -", "* /", "sign", "^"];
const LEVELS = new Map(LOOSEST_FIRST.flatMap((row, level) => row.split(" ").map((operator) => [operator, level])));
const levelOf = (operator: string): number => LEVELS.get(operator) ?? -1;

export function fail({ path, offset }: Place, message: string): never {
  throw new SettingError(path, message, offset);
}

export function parseFormula(source: string, path: SettingPath): Formula {
  if (source.length > LONGEST_FORMULA) fail({ path, offset: 0 }, `A formula may have ${LONGEST_FORMULA} characters.`);
  const parser = new Parser(source, path);
  const formula = parser.expression();
  parser.expectEnd();
  return formula;
}

interface Token {
  kind: "number" | "name" | "text" | "symbol" | "end";
  text: string;
  at: Place;
}

class Parser {
  private readonly tokens: Token[] = [];
  private index = 0;
  private depth = 0;

  constructor(source: string, path: SettingPath) {
    TOKEN.lastIndex = 0;
    for (let match = TOKEN.exec(source); match?.groups; match = TOKEN.exec(source)) {
      const [kind, text] = Object.entries(match.groups).find(([, found]) => found) as [Token["kind"], string];
      const at = { path, offset: TOKEN.lastIndex - text.length };
      this.tokens.push({ kind, text: kind === "symbol" ? (SYNONYMS[text] ?? text) : text, at });
    }
    this.tokens.push({ kind: "end", text: "", at: { path, offset: source.trimEnd().length } });
  }

  expression(): Formula {
    const condition = this.binary(0);
    const { at } = this.next;
    if (!this.accept("?")) return condition;
    const consequent = this.nested(() => this.expression());
    this.expect(":");
    return call("ifelse", at, [condition, consequent, this.nested(() => this.expression())]);
  }

  expectEnd(): void {
    if (this.next.kind !== "end") this.unexpected("an operator such as *");
  }

  private get next(): Token {
    return this.tokens[this.index];
  }

  private binary(loosest: number): Formula {
    return this.nested(() => {
      let left = this.unary();
      for (;;) {
        const { kind, text, at } = this.next;
        const level = kind === "symbol" && text !== "!" ? levelOf(text) : -1;
        if (level < loosest) return left;
        this.index++;
        const right = this.binary(text === "^" ? level : level + 1);
        if (level === levelOf("<") && levelOf(this.next.text) === level) {
          fail(this.next.at, "Comparisons cannot be chained. Write a < x & x < b.");
        }
        left = call(text, at, [left, right]);
      }
    });
  }

  private unary(): Formula {
    const { at } = this.next;
    if (this.accept("-")) return call("negate", at, [this.binary(levelOf("sign"))]);
    if (this.accept("+")) return this.binary(levelOf("sign"));
    if (this.accept("!")) return call("!", at, [this.binary(levelOf("!"))]);
    if (this.accept("(")) return this.closed(this.expression());
    if (this.accept("if")) {
      this.expect("(");
      const [condition, consequent] = [this.closed(this.expression()), this.expression()];
      this.expect("else");
      return call("ifelse", at, [condition, consequent, this.expression()]);
    }
    const { kind, text } = this.next;
    if (kind === "symbol" || kind === "end") this.unexpected("a number, a name or (");
    this.index++;
    if (kind === "number") return { kind, at, value: Number(text) };
    if (kind === "text") return { kind, at, value: text.slice(1, -1) };
    const name = text.replaceAll("`", "");
    return this.accept("(") ? labelledCall(name, at, this.args()) : { kind: "name", at, name };
  }

  private args(): Argument[] {
    const args: Argument[] = [];
    if (this.accept(")")) return args;
    do {
      const label = this.next.kind === "name" && this.tokens[this.index + 1].text === "=" ? this.next.text : undefined;
      if (label) this.index += 2;
      args.push({ label, value: this.expression() });
    } while (this.accept(","));
    return this.closed(args);
  }

  private nested(parse: () => Formula): Formula {
    if (++this.depth > DEEPEST_FORMULA) fail(this.next.at, TOO_DEEP);
    const formula = parse();
    this.depth--;
    return formula;
  }

  private closed<T>(inside: T): T {
    this.expect(")");
    return inside;
  }

  private accept(text: string): boolean {
    if (this.next.text !== text) return false;
    this.index++;
    return true;
  }

  private expect(text: string): void {
    if (!this.accept(text)) this.unexpected(`"${text}"`);
  }

  private unexpected(expected: string): never {
    const { kind, text, at } = this.next;
    return fail(at, `Expected ${expected}, but ${kind === "end" ? "the formula ends" : `found "${text}"`}.`);
  }
}

function call(name: string, at: Place, args: Formula[]): Formula {
  return labelledCall(
    name,
    at,
    args.map((value) => ({ value })),
  );
}

/** A long sum is deep too, though reading it takes no recursion. */
function labelledCall(name: string, at: Place, args: Argument[]): Formula {
  const height = 1 + Math.max(0, ...args.map(({ value }) => (value.kind === "call" ? value.height : 0)));
  return height > DEEPEST_FORMULA ? fail(at, TOO_DEEP) : { kind: "call", at, name, args, height };
}

/** One spelling for all the ways to space and bracket a formula. Seeds are derived from it, so it must not change. */
export function canonical(formula: Formula): string {
  if (formula.kind === "call") return `${formula.name}(${formula.args.map(({ value }) => canonical(value))})`;
  return formula.kind === "name" ? `\`${formula.name}\`` : JSON.stringify(formula.value);
}
