/** The C for each operation, with WebAssembly's result in every case. Arguments may be repeated, so they must be cheap. */

import type { Operation, ScalarType } from "../compiler/ir.ts";

export const VECTOR_TYPES = { f32: "F", u32: "U", i32: "I", bool: "I" };

const INFIX: Partial<Record<Operation, string>> = {
  ...{ add: "+", sub: "-", mul: "*", div: "/", rem: "%", and: "&", or: "|", xor: "^", shl: "<<", shr: ">>" },
  ...{ eq: "==", ne: "!=", lt: "<", le: "<=", gt: ">", ge: ">=" },
};
/** The processor's codes, with its exceptions off. */
const ROUNDINGS: Partial<Record<Operation, number>> = { round: 8, floor: 9, ceil: 10, trunc: 11 };

/** On one integer or boolean, which is held as a u32. Undefined where only vectors have the operation. */
export function scalarOperation(operation: Operation, type: ScalarType, [a, b, c]: string[]): string | undefined {
  if (operation === "copy" || operation === "bitcast") return a;
  if (operation === "select") return `(${c} ? ${b} : ${a})`;
  if (!INFIX[operation]) return undefined;
  const cast = type === "i32" ? "(i32)" : "";
  const right =
    operation === "div" || operation === "rem"
      ? `(${b} ? ${b} : 1)`
      : operation === "shl" || operation === "shr"
        ? `(${b} & 31)`
        : b;
  return `(${cast}${a} ${INFIX[operation]} ${cast}${right})`;
}

export const select = (type: ScalarType, a: string, b: string, mask: string): string =>
  `(${VECTOR_TYPES[type]})SELECT(${a}, ${b}, ${mask})`;

/** Each lane with the one so far from it in its workgroup. */
export const swapLanes = (type: ScalarType, vector: string, distance: 1 | 2): string =>
  `(${VECTOR_TYPES[type]})WIDE(permute_ps)((F)${vector}, ${distance === 1 ? "0xb1" : "0x4e"})`;

export function vectorOperation(operation: Operation, from: ScalarType, to: ScalarType, [a, b, c]: string[]): string {
  const type = VECTOR_TYPES[to];
  switch (operation) {
    case "copy":
    case "bitcast":
      return `(${type})${a}`;
    case "select":
      return select(to, a, b, c);
    case "convert":
      return to === "f32" ? `__builtin_convertvector(${a}, F)` : saturated(to, a);
    case "neg":
      return `-${a}`;
    case "abs":
      return from === "f32" ? `(F)((U)${a} & 0x7fffffff)` : from === "i32" ? `(I)WIDE(abs_epi32)((INTEGERS)${a})` : a;
    case "sqrt":
      return `WIDE(sqrt_ps)(${a})`;
    case "min":
    case "max":
      // In this order they are WebAssembly's pmin and pmax.
      if (from === "f32") return `WIDE(${operation}_ps)(${b}, ${a})`;
      return `(${type})WIDE(${operation}_ep${from[0]}32)((INTEGERS)${a}, (INTEGERS)${b})`;
    case "shl":
    case "shr":
      return `(${a} ${INFIX[operation]} (${type})(${b} & 31))`;
  }
  if (ROUNDINGS[operation]) return `ROUND(${a}, ${ROUNDINGS[operation]})`;
  // Idle lanes divide too, by anything.
  const isDivision = from !== "f32" && (operation === "div" || operation === "rem");
  const unsafe = from === "i32" ? `((${b} == 0) | ((${b} == -1) & (${a} == -2147483647 - 1)))` : `(${b} == 0)`;
  return `(${type})(${a} ${INFIX[operation]} ${isDivision ? select(from, b, `((${type}){0} + 1)`, unsafe) : b})`;
}

/** Truncates a float, and gives the nearest integer of the type where it is out of range, or 0 for a NaN. */
function saturated(to: ScalarType, a: string): string {
  const truncated = (x: string): string => `(${VECTOR_TYPES[to]})WIDE(cvttps_epi32)(${x})`;
  if (to === "i32") return `((${truncated(a)} ^ (${a} >= 0x1p31f)) & (${a} == ${a}))`;
  const whole = select(to, truncated(a), `(${truncated(`${a} - 0x1p31f`)} ^ 0x80000000)`, `(${a} >= 0x1p31f)`);
  return `((${whole} | (U)(${a} >= 0x1p32f)) & (U)(${a} > 0.0f))`;
}
