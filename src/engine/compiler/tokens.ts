import { type Position, type SourceFile, WgslError } from "./syntax.ts";

export interface Token {
  kind: "number" | "word" | "symbol" | "end";
  text: string;
  at: Position;
}

const BLANK = /(?:\s+|\/\/.*)*/y;
const TOKEN = new RegExp(
  [
    /[A-Za-z_]\w*/,
    /0x[\da-fA-F]+[iu]?|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?[fiu]?/,
    /->|\+\+|--|&&|\|\||(?:<<|>>|[-+*/%&|^<>=!])=?|[~@()[\]{},;:.]/,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "y",
);

/** Where a sticky pattern's match at an offset ends, or 0 if there is none. */
function endOf(pattern: RegExp, text: string, offset: number): number {
  pattern.lastIndex = offset;
  return pattern.test(text) ? pattern.lastIndex : 0;
}

/** A cursor over the tokens of one file. */
export class Tokens {
  private readonly tokens: Token[] = [];
  private index = 0;

  constructor(file: SourceFile) {
    for (let offset = endOf(BLANK, file.text, 0); offset < file.text.length; ) {
      const end = endOf(TOKEN, file.text, offset);
      const at = { file, offset };
      if (end === 0) throw new WgslError(`unexpected character "${file.text[offset]}"`).at(at);
      const text = file.text.slice(offset, end);
      this.tokens.push({ kind: /^[A-Za-z_]/.test(text) ? "word" : /\d/.test(text) ? "number" : "symbol", text, at });
      offset = endOf(BLANK, file.text, end);
    }
    this.tokens.push({ kind: "end", text: "the end of the file", at: { file, offset: file.text.length } });
  }

  get next(): Token {
    return this.tokens[this.index];
  }

  take(): Token {
    if (this.next.kind === "end") this.fail("more");
    return this.tokens[this.index++];
  }

  accept(text: string): boolean {
    // In `array<vec2<f32>>` the first ">" closes a template and is not half of a shift.
    if (text === ">" && this.next.text.length > 1 && this.next.text.startsWith(">")) {
      this.next.text = this.next.text.slice(1);
      return true;
    }
    if (this.next.text !== text) return false;
    this.index++;
    return true;
  }

  expect(text: string): void {
    if (!this.accept(text)) this.fail(`"${text}"`);
  }

  word(): string {
    if (this.next.kind !== "word") this.fail("a name");
    return this.take().text;
  }

  /** Comma-separated items up to and including `close`. */
  list<T>(close: string, item: () => T): T[] {
    const items: T[] = [];
    while (!this.accept(close)) {
      items.push(item());
      if (this.accept(",")) continue;
      this.expect(close);
      break;
    }
    return items;
  }

  fail(expected: string): never {
    const { kind, text, at } = this.next;
    throw new WgslError(`expected ${expected}, found ${kind === "end" ? text : `"${text}"`}`).at(at);
  }
}
