import { type Constant, isConstant, type Operand, type Operation } from "./ir.ts";

type Type = Constant["type"];

const isFloat = (type: Type): boolean => type === "f32" || type === "float";

export function constant(type: Type, value: number): Constant {
  if (type === "f32") return { type, value: Math.fround(value) };
  if (type === "u32") return { type, value: value >>> 0 };
  if (type === "i32") return { type, value: value | 0 };
  return { type, value };
}

export const u32 = (value: number): Constant => constant("u32", value);

export function bitsOf({ type, value }: Constant): number {
  return type === "f32" ? new Uint32Array(Float32Array.of(value).buffer)[0] : value >>> 0;
}

const EVALUATE: Partial<Record<Operation, (a: number, b: number, type: Type) => number | boolean>> = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b, type) => (type === "u32" || type === "i32" ? Math.imul(a, b) : a * b),
  div: (a, b, type) => (isFloat(type) ? a / b : Math.trunc(a / (b || 1))),
  rem: (a, b) => a % (b || 1),
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
  shl: (a, b, type) => (type === "int" ? a * 2 ** b : a << b),
  shr: (a, b, type) => (type === "u32" ? a >>> b : a >> b),
  min: (a, b) => Math.min(a, b),
  max: (a, b) => Math.max(a, b),
  eq: (a, b) => a === b,
  ne: (a, b) => a !== b,
  lt: (a, b) => a < b,
  le: (a, b) => a <= b,
  gt: (a, b) => a > b,
  ge: (a, b) => a >= b,
  neg: (a) => -a,
  abs: Math.abs,
  sqrt: Math.sqrt,
};

/** The result of an operation, where it is known without running it. */
export function fold(operation: Operation, args: Operand[], type: Type): Operand | undefined {
  const [a, b, condition] = args;
  if (operation === "select") return isConstant(condition) ? (condition.value ? b : a) : undefined;
  if (args.every(isConstant)) return evaluate(operation, args, type);
  if (!b) return undefined;
  // WGSL lets a compiler assume finite numbers, and this is what strips the zeros from sparse matrices.
  const zero = operation === "mul" && args.find((arg) => isConstant(arg) && arg.value === 0);
  if (zero) return constant(type, 0);
  if (isIdentity(operation, b)) return a;
  return ["add", "mul", "and", "or", "xor"].includes(operation) && isIdentity(operation, a) ? b : undefined;
}

function evaluate(operation: Operation, [a, b]: Constant[], type: Type): Constant | undefined {
  if (operation === "convert") {
    const [least, most] = type === "u32" ? [0, 2 ** 32 - 1] : [-(2 ** 31), 2 ** 31 - 1];
    return constant(type, type === "f32" ? a.value : Math.min(Math.max(a.value, least), most));
  }
  if (operation === "bitcast") {
    return constant(type, type === "f32" ? new Float32Array(Uint32Array.of(bitsOf(a)).buffer)[0] : bitsOf(a));
  }
  const result = EVALUATE[operation]?.(a.value, b?.value, a.type);
  return result === undefined ? undefined : constant(type, Number(result));
}

function isIdentity(operation: Operation, operand: Operand): boolean {
  if (!isConstant(operand)) return false;
  if (operation === "mul" || operation === "div") return operand.value === 1;
  if (operation === "and") return operand.type === "bool" && operand.value === 1;
  return operand.value === 0 && ["add", "sub", "or", "xor", "shl", "shr"].includes(operation);
}
