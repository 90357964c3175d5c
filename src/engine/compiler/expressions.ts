import type { Builder } from "./builder.ts";
import { constant } from "./fold.ts";
import { isConstant, type Operand } from "./ir.ts";
import { BUILTINS, binary, bitcast, componentwise, construct, unary } from "./operators.ts";
import { childOf, elementOf, type Place, read } from "./places.ts";
import { type Expression, type FunctionDeclaration, located, type Name, type Variable, WgslError } from "./syntax.ts";
import { coerce, concrete, describe, packed, scalarType, scalarValue, type Type, unify, type Value } from "./types.ts";

export interface Pointer {
  target: Place;
}

/** What a name or an expression stands for. */
export type Meaning = Value | Place | Pointer;

/** What an expression needs from the code around it. */
export interface Context {
  builder: Builder;
  indexedAtRunTime: Set<Variable>;
  lookUp(name: string): Meaning | Type | FunctionDeclaration | undefined;
  /** The same context without its local names. */
  moduleScope(): Context;
  inline(callee: FunctionDeclaration, args: Meaning[]): Value;
  /** Copies a value to memory, where it can be indexed at run time. */
  spill(value: Value): Place;
}

const SCALARS = { f: "f32", u: "u32", i: "i32" } as const;
export const NOTHING: Value = { type: { kind: "struct", name: "nothing", fields: [] }, parts: [] };

const literals = new Map<string, Value>();

export function valueFor(context: Context, expression: Expression): Value {
  const meaning = meaningOf(context, expression);
  return "parts" in meaning ? meaning : located(expression.at, () => load(context, meaning));
}

export function load({ builder }: Context, meaning: Meaning): Value {
  if ("target" in meaning) throw new WgslError("a pointer cannot be used as a value");
  return "parts" in meaning ? meaning : read(builder, meaning);
}

export function placeOf(context: Context, expression: Expression): Place {
  const meaning = meaningOf(context, expression);
  if ("parts" in meaning || "target" in meaning) throw new WgslError("this is not a variable").at(expression.at);
  return meaning;
}

export function conditionOf(context: Context, expression: Expression): Operand {
  return located(expression.at, () => coerce(valueFor(context, expression), scalarType("bool")).parts[0]);
}

/** Reads a variable, but leaves a pointer a pointer. */
export function argumentOf(context: Context, expression: Expression): Value | Pointer {
  const meaning = meaningOf(context, expression);
  return "target" in meaning ? meaning : load(context, meaning);
}

export function integerOf(context: Context, expression: Expression): number {
  const [operand] = valueFor(context, expression).parts;
  if (!isConstant(operand)) throw new WgslError("expected a constant").at(expression.at);
  return operand.value;
}

export function typeOf(context: Context, expression: Expression): Type {
  const type = expression.kind === "name" ? typeNamed(context, expression) : undefined;
  if (!type) throw new WgslError("expected a type of the supported subset of WGSL").at(expression.at);
  return type;
}

function typeNamed(context: Context, { name, template }: Name): Type | undefined {
  const declared = context.lookUp(name);
  if (declared) return "kind" in declared && declared.kind !== "fn" ? declared : undefined;
  if (name === "f32" || name === "u32" || name === "i32" || name === "bool") return scalarType(name);
  const [, size, suffix] = /^vec([234])([fui])?$/.exec(name) ?? [];
  if (suffix) return { kind: "vector", element: scalarType(SCALARS[suffix as "f"]), length: Number(size) };
  if (template.length === 0) return undefined;
  if (size) return { kind: "vector", element: typeOf(context, template[0]), length: Number(size) };
  if (name !== "array") return undefined;
  const length = template[1] ? integerOf(context, template[1]) : Infinity;
  return { kind: "array", element: typeOf(context, template[0]), length };
}

function meaningOf(context: Context, expression: Expression): Meaning {
  return located(expression.at, (): Meaning => {
    switch (expression.kind) {
      case "literal":
        return (
          literals.get(expression.text) ??
          (literals.set(expression.text, scalarValue(literal(expression.text))).get(expression.text) as Value)
        );
      case "name": {
        const meaning = context.lookUp(expression.name);
        if (!meaning || "kind" in meaning) throw new WgslError(`${expression.name} is not a variable or constant`);
        return meaning;
      }
      case "call":
        return call(context, expression.callee, expression.args);
      case "index": {
        const whole = dereferenced(meaningOf(context, expression.base));
        const [index] = valueFor(context, expression.index).parts;
        if (isConstant(index)) return childOf(whole, index.value);
        return elementOf(
          context.builder,
          "parts" in whole ? context.spill(concrete(whole)) : whole,
          index,
          context.indexedAtRunTime,
        );
      }
      case "member":
        return member(context, dereferenced(meaningOf(context, expression.base)), expression.member);
      case "unary":
        if (expression.operator === "&") return { target: placeOf(context, expression.operand) };
        if (expression.operator === "*") return dereferenced(meaningOf(context, expression.operand));
        return unary(context.builder, expression.operator, valueFor(context, expression.operand));
      case "binary": {
        const { operator, left, right } = expression;
        if (operator === "&&" || operator === "||") return shortCircuit(context, operator, left, right);
        return binary(context.builder, operator, valueFor(context, left), valueFor(context, right));
      }
    }
  });
}

const dereferenced = (meaning: Meaning): Value | Place => ("target" in meaning ? meaning.target : meaning);

function literal(text: string): Operand {
  if (text === "true" || text === "false") return constant("bool", Number(text === "true"));
  const [, digits, suffix] = /^(0x[\da-f]+|.*?)([fiu])?$/i.exec(text) ?? [];
  if (suffix) return constant(SCALARS[suffix as "f"], Number(digits));
  return constant(/^(0x.*|\d+)$/.test(digits) ? "int" : "float", Number(digits));
}

function member(context: Context, whole: Value | Place, name: string): Value | Place {
  const { type } = whole;
  const field = type.kind === "struct" ? type.fields.findIndex((each) => each.name === name) : -1;
  if (field >= 0) return childOf(whole, field);
  if (type.kind !== "vector" || !/^[xyzw]{1,4}$/.test(name)) {
    throw new WgslError(`${describe(type)} has no member ${name}`);
  }
  const components = [...name].map((letter) => childOf(whole, "xyzw".indexOf(letter)));
  return components.length === 1 ? components[0] : packed(components.flatMap((each) => load(context, each).parts));
}

function shortCircuit(context: Context, operator: "&&" | "||", left: Expression, right: Expression): Value {
  const { builder } = context;
  const first = conditionOf(context, left);
  const result = builder.declare(first);
  const second = (): void => builder.assign(result, conditionOf(context, right));
  if (operator === "&&") builder.branch(first, second);
  else builder.branch(first, () => {}, second);
  return scalarValue(builder.read(result));
}

function call(context: Context, callee: Name, expressions: Expression[]): Value {
  const { builder } = context;
  const { name } = callee;
  const meanings = expressions.map((expression) => argumentOf(context, expression));
  const declared = context.lookUp(name);
  if (declared && "body" in declared) return context.inline(declared, meanings);
  // The lanes of a workgroup run in lockstep, so they have always reached the barrier together.
  if (name === "workgroupBarrier" || name === "storageBarrier") return NOTHING;
  if (name === "workgroupUniformLoad") return load(context, dereferenced(meanings[0]));

  const args = meanings.map((meaning) => load(context, meaning));
  if (name === "bitcast") return bitcast(builder, typeOf(context, callee.template[0]), args[0]);
  const type = typeNamed(context, callee) ?? inferredType(name, args);
  if (type) return construct(builder, type, args);
  const polynomial = context.moduleScope().lookUp(`cpu_${name}`);
  if (polynomial && "body" in polynomial) {
    return componentwise(args, (operands) => context.inline(polynomial, operands.map(scalarValue)).parts[0]);
  }
  const [arity, apply] = BUILTINS.get(name) ?? [];
  if (!apply) throw new WgslError(`${name} is not a function of the supported subset of WGSL`);
  if (args.length !== arity) throw new WgslError(`${name} takes ${arity} arguments`);
  return apply(builder, args);
}

/** The type that `array(…)` or `vec2(…)` constructs. */
function inferredType(name: string, args: Value[]): Type | undefined {
  if (args.length === 0 || !/^(array|vec[234])$/.test(name)) return undefined;
  const scalar = () => concrete(scalarValue(unify(args.flatMap((arg) => arg.parts))[0])).type;
  if (name !== "array") return { kind: "vector", element: scalar(), length: Number(name[3]) };
  return { kind: "array", element: args[0].type.kind === "scalar" ? scalar() : args[0].type, length: args.length };
}
