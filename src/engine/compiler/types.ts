import { constant } from "./fold.ts";
import { type AbstractType, isConstant, type Operand, type ScalarType } from "./ir.ts";
import { WgslError } from "./syntax.ts";

export type Type =
  | { kind: "scalar"; scalar: ScalarType | AbstractType }
  | { kind: "vector" | "array"; element: Type; length: number }
  | { kind: "struct"; name: string; fields: { name: string; type: Type }[] };

/** A value of any type, as its scalars in order. */
export interface Value {
  type: Type;
  parts: Operand[];
}

const SCALAR_TYPES = Object.fromEntries(
  ["f32", "u32", "i32", "bool", "float", "int"].map((scalar) => [scalar, { kind: "scalar", scalar }]),
);

/** One object for each, so that most conversions are found needless by one comparison. */
export const scalarType = (scalar: ScalarType | AbstractType): Type => SCALAR_TYPES[scalar] as Type;

export const scalarValue = (operand: Operand): Value => ({ type: scalarType(operand.type), parts: [operand] });

/** One operand is a scalar, and more are a vector. */
export function packed(parts: Operand[]): Value {
  if (parts.length === 1) return scalarValue(parts[0]);
  return { type: { kind: "vector", element: scalarType(parts[0].type), length: parts.length }, parts };
}

export function describe(type: Type): string {
  if (type.kind === "scalar") return type.scalar;
  if (type.kind === "struct") return type.name;
  const element = describe(type.element);
  return type.kind === "vector" ? `vec${type.length}<${element}>` : `array<${element}, ${type.length}>`;
}

export function childrenOf(type: Type): Type[] {
  if (type.kind === "scalar") return [];
  return type.kind === "struct" ? type.fields.map((field) => field.type) : Array(type.length).fill(type.element);
}

const flattened = new WeakMap<Type, (ScalarType | AbstractType)[]>();

export function scalarsOf(type: Type): (ScalarType | AbstractType)[] {
  if (type.kind === "scalar") return [type.scalar];
  const scalars = flattened.get(type) ?? childrenOf(type).flatMap(scalarsOf);
  flattened.set(type, scalars);
  return scalars;
}

export const zeroValue = (type: Type): Value => ({ type, parts: scalarsOf(type).map((scalar) => constant(scalar, 0)) });

/** WGSL's automatic conversions, which apply to unsuffixed literals alone. */
export function coerceScalar(operand: Operand, type: ScalarType | AbstractType): Operand {
  if (operand.type === type) return operand;
  const fits = operand.type === "int" ? type !== "bool" : operand.type === "float" && type === "f32";
  if (!fits || !isConstant(operand)) throw new WgslError(`expected ${type}, found ${operand.type}`);
  return constant(type, operand.value);
}

export function coerce(value: Value, type: Type): Value {
  if (value.type === type) return value;
  const scalars = scalarsOf(type);
  if (value.type.kind !== type.kind || value.parts.length !== scalars.length) {
    throw new WgslError(`expected ${describe(type)}, found ${describe(value.type)}`);
  }
  return { type, parts: value.parts.map((part, i) => coerceScalar(part, scalars[i])) };
}

/** Brings operands to their common type. */
export function unify(operands: Operand[]): Operand[] {
  if (operands.length === 2 && operands[0].type === operands[1].type) return operands;
  const types = operands.map((operand) => operand.type);
  const common =
    types.find((type) => type !== "int" && type !== "float") ?? (types.includes("float") ? "float" : "int");
  return operands.map((operand) => coerceScalar(operand, common));
}

function concreteType(type: Type): Type {
  if (type.kind === "struct") return type;
  if (type.kind !== "scalar") {
    const element = concreteType(type.element);
    return element === type.element ? type : { ...type, element };
  }
  return type.scalar === "int" ? scalarType("i32") : type.scalar === "float" ? scalarType("f32") : type;
}

export const concrete = (value: Value): Value => coerce(value, concreteType(value.type));

const roundUp = (bytes: number, multiple: number): number => Math.ceil(bytes / multiple) * multiple;

// Sizes and offsets in bytes, by the rules of "Memory Layout" in the WGSL specification.

function alignOf(type: Type): number {
  if (type.kind === "scalar") return 4;
  if (type.kind === "struct") return Math.max(...childrenOf(type).map(alignOf));
  return type.kind === "array" ? alignOf(type.element) : type.length === 2 ? 8 : 16;
}

export const strideOf = (element: Type): number => roundUp(sizeOf(element), alignOf(element));

export function sizeOf(type: Type): number {
  if (type.kind === "scalar") return 4;
  if (type.kind !== "struct") return type.length * strideOf(type.element);
  const last = type.fields.length - 1;
  return roundUp(offsetOf(type, last) + sizeOf(type.fields[last].type), alignOf(type));
}

export function offsetOf(type: Type, child: number): number {
  if (type.kind !== "struct") return type.kind === "scalar" ? 0 : child * strideOf(type.element);
  if (child === 0) return 0;
  const end = offsetOf(type, child - 1) + sizeOf(type.fields[child - 1].type);
  return roundUp(end, alignOf(type.fields[child].type));
}
