import type { Builder } from "./builder.ts";
import {
  argumentOf,
  type Context,
  conditionOf,
  load,
  type Meaning,
  NOTHING,
  placeOf,
  typeOf,
  valueFor,
} from "./expressions.ts";
import { type Block, isConstant, type Register } from "./ir.ts";
import { binary } from "./operators.ts";
import { type Place, read, write } from "./places.ts";
import {
  type Expression,
  type FunctionDeclaration,
  type Loop,
  located,
  type Statement,
  type Variable,
  WgslError,
} from "./syntax.ts";
import { coerce, concrete, type Type, type Value, zeroValue } from "./types.ts";

/** The longest loop with constant bounds that is unrolled, which lets its arrays live in registers. */
const LONGEST_UNROLLED = 64;

/** What is shared by all the code of one entry point. */
export interface Globals {
  builder: Builder;
  lookUp: Context["lookUp"];
  /** Room for one variable of each lane. */
  allocate(type: Type): Place;
  indexedAtRunTime: Set<Variable>;
}

interface Exits {
  callers: FunctionDeclaration[];
  return?: { block: Block; type: Type; registers: Register[] };
  break?: Block;
  continue?: Block;
}

function returns(statement: Statement | undefined): boolean {
  if (statement?.kind === "block") return statement.body.some(returns);
  if (statement?.kind === "if") return returns(statement.consequent) || returns(statement.alternative);
  return statement?.kind === "loop" ? returns(statement.body) : statement?.kind === "return";
}

/** A lexical scope, which lowers the statements inside it. */
export class Scope implements Context {
  readonly builder: Builder;
  readonly indexedAtRunTime: Set<Variable>;
  private readonly names = new Map<string, Meaning>();

  constructor(
    private readonly globals: Globals,
    private readonly parent?: Scope,
    private readonly exits: Exits = { callers: [] },
  ) {
    this.builder = globals.builder;
    this.indexedAtRunTime = globals.indexedAtRunTime;
  }

  lookUp(name: string): ReturnType<Context["lookUp"]> {
    return this.names.get(name) ?? (this.parent ?? this.globals).lookUp(name);
  }

  moduleScope(): Scope {
    return new Scope(this.globals);
  }

  spill(value: Value, isFinal = true): Place {
    const place = this.globals.allocate(value.type);
    write(this.builder, place, value, isFinal);
    return place;
  }

  inline(callee: FunctionDeclaration, args: Meaning[]): Value {
    const { builder } = this;
    const { name, parameters, result } = callee;
    if (this.exits.callers.includes(callee)) throw new WgslError(`${name} calls itself`);
    if (args.length !== parameters.length) throw new WgslError(`${name} takes ${parameters.length} arguments`);
    const outer = this.moduleScope();
    const type = result ? typeOf(outer, result) : NOTHING.type;
    const scopeWith = (exit?: Exits["return"]): Scope => {
      const scope = new Scope(this.globals, undefined, { callers: [...this.exits.callers, callee], return: exit });
      for (const [i, { name, type }] of parameters.entries())
        scope.names.set(name, type.name === "ptr" ? args[i] : coerce(load(this, args[i]), typeOf(outer, type)));
      return scope;
    };
    const statements = callee.body.kind === "block" ? callee.body.body : [callee.body];
    const last = statements.at(-1);
    // Most functions return only at their end, and need no variables for their result.
    if (last?.kind === "return" && last.value && !statements.slice(0, -1).some(returns)) {
      const scope = scopeWith();
      for (const statement of statements.slice(0, -1)) scope.lower(statement);
      return located(last.at, () => coerce(valueFor(scope, last.value as Expression), type));
    }
    const registers = zeroValue(type).parts.map((zero) => builder.declare(zero));
    builder.block((block) => scopeWith({ block, type, registers }).lower(callee.body));
    return { type, parts: registers.map((register) => builder.read(register)) };
  }

  initialValue({ kind, type, value }: Variable): Meaning {
    // Through Dawn and Mesa, an array declared in a loop without a value keeps the last pass's contents.
    if (!value) throw new WgslError("a declaration needs a value, as in var x = Type()");
    const given = argumentOf(this, value);
    if ("target" in given) return given;
    if (type) return coerce(given, typeOf(this, type));
    return kind === "const" ? given : concrete(given);
  }

  private nested(exits: Partial<Exits> = {}): Scope {
    return new Scope(this.globals, this, { ...this.exits, ...exits });
  }

  private lower(statement: Statement | undefined): void {
    if (statement && !this.builder.unreachable) located(statement.at, () => this.lowerReachable(statement));
  }

  private lowerReachable(statement: Statement): void {
    const { builder } = this;
    switch (statement.kind) {
      case "block": {
        const scope = this.nested();
        for (const inner of statement.body) scope.lower(inner);
        break;
      }
      case "let":
      case "const":
        this.names.set(statement.name, this.initialValue(statement));
        break;
      case "var":
        this.declare(statement);
        break;
      case "assign": {
        const place = placeOf(this, statement.target);
        const { operator, value } = statement;
        const updated = operator && binary(builder, operator, read(builder, place), valueFor(this, value));
        write(builder, place, updated || valueFor(this, value));
        break;
      }
      case "evaluate":
        valueFor(this, statement.value);
        break;
      case "if":
        builder.branch(
          conditionOf(this, statement.condition),
          () => this.lower(statement.consequent),
          () => this.lower(statement.alternative),
        );
        break;
      case "loop":
        builder.block((block) => this.nested({ break: block }).loop(statement, block));
        break;
      case "return": {
        const { block, type, registers } = this.exits.return as Required<Exits>["return"];
        const { parts } = coerce(statement.value ? valueFor(this, statement.value) : NOTHING, type);
        for (const [i, register] of registers.entries()) builder.assign(register, parts[i]);
        builder.exit(block);
        break;
      }
      default: {
        const block = this.exits[statement.kind];
        if (!block) throw new WgslError(`"${statement.kind}" is outside a loop`);
        builder.exit(block);
      }
    }
  }

  private declare(declaration: Variable): Place {
    const value = load(this, this.initialValue(declaration));
    const place = this.indexedAtRunTime.has(declaration)
      ? this.spill(value, false)
      : { type: value.type, registers: value.parts.map((part) => this.builder.declare(part)), declaration };
    this.names.set(declaration.name, place);
    return place;
  }

  private loop(loop: Loop, whole: Block): void {
    const { builder } = this;
    const pass = (): void => builder.block((block) => this.nested({ continue: block }).lower(loop.body));
    const counts = this.constantCounts(loop);
    if (counts) {
      for (const count of counts) {
        this.names.set((loop.start as Variable).name, count);
        if (!builder.unreachable) pass();
      }
      return;
    }
    this.lower(loop.start);
    // Testing at the bottom lets V8 hoist constants and invariants out of the body.
    const test = (): void => {
      if (!loop.condition || builder.unreachable) return;
      builder.branch(
        conditionOf(this, loop.condition),
        () => {},
        () => builder.exit(whole),
      );
    };
    test();
    if (builder.unreachable) return;
    builder.repeat(() => {
      pass();
      this.lower(loop.update);
      test();
    });
  }

  /** The values that the counter of a `for` takes, where they are few and known. */
  private constantCounts({ start, condition, update }: Loop): Value[] | undefined {
    if (start?.kind !== "var" || !condition || update?.kind !== "assign") return undefined;
    if (update.target.kind !== "name" || update.target.name !== start.name) return undefined;
    let counts: Value[] | undefined;
    this.builder.knowingNothing(() => {
      const scope = this.nested();
      const counter = scope.declare(start);
      for (const seen: Value[] = []; seen.length <= LONGEST_UNROLLED; scope.lower(update)) {
        const count = read(this.builder, counter);
        const goesOn = conditionOf(scope, condition);
        if (!isConstant(goesOn) || !count.parts.every(isConstant)) return;
        if (!goesOn.value) {
          counts = seen;
          return;
        }
        seen.push(count);
      }
    });
    return counts;
  }
}
