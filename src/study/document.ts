import { type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter, type Node, parseDocument } from "yaml";
import { InputError, SettingError } from "../errors.ts";

const MOST_ALIASES = 1000;

/** A parsed study file, which knows where each setting was written. */
export class StudyDocument {
  readonly settings: Record<string, unknown>;
  private readonly lines = new LineCounter();
  private readonly document: Document;

  constructor(
    readonly file: string,
    private readonly text: string,
  ) {
    this.document = parseDocument(text, {
      lineCounter: this.lines,
      prettyErrors: false,
      merge: true,
      logLevel: "error",
    });
    const [problem] = [...this.document.errors, ...this.document.warnings];
    if (problem) {
      const message = problem.code === "MULTIPLE_DOCS" ? "A file holds one study" : problem.message.replace(/\.$/, "");
      const hint =
        /: +$/.test(text.slice(0, problem.pos[0])) && text.startsWith("- ", problem.pos[0])
          ? " Write a leading minus with no space after it."
          : "";
      throw new InputError(`${this.position(problem.pos[0])}: ${message}.${hint}\n${this.excerpt(problem.pos[0])}`);
    }
    if (!isMap(this.document.contents)) {
      throw new InputError(`${this.position(0)}: A study is a set of keys, such as model, design and methods.`);
    }
    try {
      // Through JSON, so that aliases become copies and a sweep changes one place only.
      this.settings = JSON.parse(JSON.stringify(this.document.toJS({ maxAliasCount: MOST_ALIASES })));
    } catch (error) {
      throw new InputError(
        `${this.position(0)}: Its aliases cannot be expanded. ${(error as Error).message.split("\n")[0]}`,
      );
    }
  }

  /** Gives any mistake that `action` finds in a setting its file, line and column, and the line itself. */
  explaining<T>(action: () => T): T {
    try {
      return action();
    } catch (error) {
      if (!(error instanceof SettingError)) throw error;
      const offset = this.offsetOf(error);
      throw new InputError(`${this.position(offset)}: ${error.message}\n${this.excerpt(offset)}`);
    }
  }

  /** Where the setting is or, if it is absent, the key that should have held it. */
  private offsetOf({ path, offset }: SettingError): number {
    let [key, node]: (Node | null | undefined)[] = [undefined, this.document.contents];
    for (const step of path) {
      if (isAlias(node)) node = node.resolve(this.document);
      const pair = isMap(node)
        ? node.items.find((item) => isScalar(item.key) && `${item.key.value}` === `${step}`)
        : undefined;
      const child = isSeq(node) ? node.items[Number(step)] : (pair?.value ?? pair?.key);
      if (!isNode(child)) return (key ?? node)?.range?.[0] ?? 0;
      [key, node] = [pair?.key as Node | undefined, child];
    }
    const start = node?.range?.[0] ?? 0;
    if (offset === "key" || !isScalar(node) || node.value === null) return key?.range?.[0] ?? start;
    return offset === undefined
      ? start
      : this.offsetInside(
          node.type?.startsWith("BLOCK") ? this.text.indexOf("\n", start) : start,
          `${node.value}`,
          offset,
        );
  }

  /** Quotes, indentation and folded lines set a value apart from its source, so this follows its visible characters. */
  private offsetInside(start: number, value: string, offset: number): number {
    let next = start;
    for (const character of value.slice(0, offset + 1).replace(/\s/g, "")) {
      next = this.text.indexOf(character, next) + 1;
      if (next === 0) return start;
    }
    return offset < value.length ? next - 1 : next;
  }

  private position(offset: number): string {
    const { line, col } = this.lines.linePos(offset);
    return `${this.file}:${line}:${col}`;
  }

  private excerpt(offset: number): string {
    const { line, col } = this.lines.linePos(offset);
    const skipped = Math.max(0, col - 80);
    const shown = (this.text.split("\n")[line - 1] ?? "").slice(skipped, skipped + 120).replace(/\p{Cc}/gu, " ");
    return `  ${shown}\n  ${" ".repeat(col - 1 - skipped)}^`;
  }
}
