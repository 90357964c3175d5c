/** WGSL's operators, constructors and built-in functions, on values. */

import type { Builder } from "./builder.ts";
import { constant } from "./fold.ts";
import { isConstant, type Operand, type Operation, type ScalarType } from "./ir.ts";
import { WgslError } from "./syntax.ts";
import {
  childrenOf,
  coerce,
  coerceScalar,
  concrete,
  describe,
  packed,
  scalarsOf,
  scalarValue,
  type Type,
  unify,
  type Value,
  zeroValue,
} from "./types.ts";

const ARITHMETIC: Record<string, Operation> = { "+": "add", "-": "sub", "*": "mul", "/": "div", "%": "rem" };
const BITWISE: Record<string, Operation> = { "&": "and", "|": "or", "^": "xor", "<<": "shl", ">>": "shr" };
const COMPARISON: Record<string, Operation> = { "==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge" };

const isFloat = ({ type }: Operand): boolean => type === "f32" || type === "float";

/** Applies a scalar function along vectors, repeating any scalar argument. */
export function componentwise(values: Value[], apply: (operands: Operand[]) => Operand): Value {
  if (values.every(({ type }) => type.kind === "scalar"))
    return scalarValue(apply(values.map(({ parts }) => parts[0])));
  const length = Math.max(...values.map((value) => value.parts.length));
  for (const { type } of values) {
    if (type.kind !== "scalar" && !(type.kind === "vector" && type.length === length)) {
      throw new WgslError(`${describe(type)} cannot be an operand here`);
    }
  }
  return packed(Array.from({ length }, (_, i) => apply(values.map(({ parts }) => parts[i] ?? parts[0]))));
}

export function binary(builder: Builder, operator: string, left: Value, right: Value): Value {
  const apply = ([a, b]: Operand[]): Operand => {
    if (operator in COMPARISON) return builder.compute(COMPARISON[operator], unify([a, b]), "bool");
    const isShift = operator === "<<" || operator === ">>";
    const args = isShift ? [a, coerceScalar(b, "u32")] : unify([a, b]);
    const dividesSigned = (operator === "/" || operator === "%") && args[0].type === "i32";
    if (dividesSigned || (isFloat(args[0]) && (operator === "%" || operator in BITWISE))) {
      throw new WgslError(`"${operator}" on ${args[0].type} is outside the supported subset of WGSL`);
    }
    return builder.compute(ARITHMETIC[operator] ?? BITWISE[operator], args);
  };
  if (left.type.kind === "scalar" && right.type.kind === "scalar")
    return scalarValue(apply([left.parts[0], right.parts[0]]));
  return componentwise([left, right], apply);
}

export function unary(builder: Builder, operator: string, value: Value): Value {
  return componentwise([value], ([a]) => {
    if (operator === "-") return builder.compute("neg", [a]);
    if (operator === "!") return builder.compute("xor", [coerceScalar(a, "bool"), constant("bool", 1)]);
    return builder.compute("xor", [a, constant(a.type, -1)]);
  });
}

function convert(builder: Builder, operand: Operand, type: ScalarType): Operand {
  if (operand.type === type) return operand;
  if (type === "bool") return builder.compute("ne", [operand, constant(operand.type, 0)], "bool");
  if (operand.type === "bool") return builder.compute("select", [constant(type, 0), constant(type, 1), operand]);
  return builder.compute(isFloat(operand) || type === "f32" ? "convert" : "bitcast", [operand], type);
}

export function bitcast(builder: Builder, type: Type, value: Value): Value {
  return componentwise([concrete(value)], (operands) => builder.compute("bitcast", operands, scalarsOf(type)[0]));
}

export function construct(builder: Builder, type: Type, args: Value[]): Value {
  if (args.length === 0) return zeroValue(type);
  if (type.kind === "array" || type.kind === "struct") {
    const children = childrenOf(type);
    if (args.length !== children.length) throw new WgslError(`${describe(type)} takes ${children.length} arguments`);
    return { type, parts: args.flatMap((arg, i) => coerce(arg, children[i]).parts) };
  }
  const scalars = scalarsOf(type) as ScalarType[];
  const parts = args.flatMap((arg) => arg.parts).map((part) => convert(builder, part, scalars[0]));
  return coerce(packed(parts.length === 1 ? scalars.map(() => parts[0]) : parts), type);
}

type Builtin = [arity: number, apply: (builder: Builder, args: Value[]) => Value];

const onAny = (operation: Operation, arity: number): Builtin => [
  arity,
  (builder, args) => componentwise(args, (operands) => builder.compute(operation, unify(operands))),
];

const onFloat = (operation: Operation): Builtin => [
  1,
  (builder, args) => componentwise(args, ([a]) => builder.compute(operation, [coerceScalar(a, "f32")])),
];

const across = (builder: Builder, operation: Operation, { parts }: Value): Value =>
  scalarValue(parts.reduce((a, b) => builder.compute(operation, [a, b])));

function select(builder: Builder, [otherwise, chosen, condition]: Operand[]): Operand {
  const choices = unify([otherwise, chosen]).map((choice) =>
    isConstant(condition) ? choice : concrete(scalarValue(choice)).parts[0],
  );
  return builder.compute("select", [...choices, coerceScalar(condition, "bool")]);
}

function clamp(builder: Builder, operands: Operand[]): Operand {
  const [value, low, high] = unify(operands);
  return builder.compute("min", [builder.compute("max", [value, low]), high]);
}

export const BUILTINS = new Map<string, Builtin>([
  ["abs", onAny("abs", 1)],
  ["min", onAny("min", 2)],
  ["max", onAny("max", 2)],
  ["sqrt", onFloat("sqrt")],
  ["floor", onFloat("floor")],
  ["ceil", onFloat("ceil")],
  ["trunc", onFloat("trunc")],
  ["round", onFloat("round")],
  ["subgroupAdd", onFloat("addLanes")],
  ["subgroupMin", onFloat("minLanes")],
  ["subgroupMax", onFloat("maxLanes")],
  ["clamp", [3, (builder, args) => componentwise(args, (operands) => clamp(builder, operands))]],
  ["select", [3, (builder, args) => componentwise(args, (operands) => select(builder, operands))]],
  ["dot", [2, (builder, [a, b]) => across(builder, "add", binary(builder, "*", a, b))]],
  ["all", [1, (builder, [value]) => across(builder, "and", value)]],
  ["any", [1, (builder, [value]) => across(builder, "or", value)]],
]);
