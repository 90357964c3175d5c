/** The WebAssembly text for each operation. Vector arguments may be repeated, so they must be cheap to read. */

import type { Operation, ScalarType } from "../compiler/ir.ts";

const LANE_INDICES = [0, 1, 2, 3];
const ORDERED = new Set<Operation>(["lt", "le", "gt", "ge", "min", "max", "shr", "div", "rem"]);
const ON_SCALARS = new Set("add sub mul div rem and or xor shl shr eq ne lt le gt ge".split(" "));

const signed = (operation: Operation, type: ScalarType): string =>
  ORDERED.has(operation) ? `${operation}_${type === "i32" ? "s" : "u"}` : operation;

export const laneOf = (vector: string, lane: number): string => `(i32x4.extract_lane ${lane} ${vector})`;

/** An operation on one integer or boolean, if WebAssembly has it. */
export function scalarInstruction(operation: Operation, type: ScalarType, [a, b, c]: string[]): string | undefined {
  if (operation === "copy" || operation === "bitcast") return a;
  if (operation === "select") return `(select ${b} ${a} ${c})`;
  if (!ON_SCALARS.has(operation)) return undefined;
  // WebAssembly traps on a zero divisor, where WGSL divides by one.
  const right = operation === "div" || operation === "rem" ? `(select ${b} (i32.const 1) ${b})` : b;
  return `(i32.${signed(operation, type)} ${a} ${right})`;
}

/** A shift of every lane by one scalar amount. */
export function shiftInstruction(operation: Operation, type: ScalarType, vector: string, amount: string): string {
  return `(i32x4.${signed(operation, type)} ${vector} ${amount})`;
}

export function swapLanes(vector: string, distance: number): string {
  const bytes = Array.from({ length: 16 }, (_, byte) => byte ^ (4 * distance));
  return `(i8x16.shuffle ${bytes.join(" ")} ${vector} ${vector})`;
}

export function vectorInstruction(operation: Operation, from: ScalarType, to: ScalarType, args: string[]): string {
  const [a, b, c] = args;
  const all = args.join(" ");
  switch (operation) {
    case "copy":
    case "bitcast":
      return a;
    case "select":
      return `(v128.bitselect ${b} ${a} ${c})`;
    case "and":
    case "or":
    case "xor":
      return `(v128.${operation} ${all})`;
    case "convert":
      if (to === "f32") return `(f32x4.convert_i32x4_${from === "i32" ? "s" : "u"} ${a})`;
      return `(i32x4.trunc_sat_f32x4_${to === "i32" ? "s" : "u"} ${a})`;
  }
  if (from === "f32") {
    // pmin and pmax are one machine instruction each, and are how WGSL defines min and max.
    const renamed: Partial<Record<Operation, string>> = { min: "pmin", max: "pmax", round: "nearest" };
    return `(f32x4.${renamed[operation] ?? operation} ${all})`;
  }
  if (operation === "abs" && from === "u32") return a;
  if (!["div", "rem", "shl", "shr"].includes(operation)) return `(i32x4.${signed(operation, from)} ${all})`;
  const inLane = (lane: number) => scalarInstruction(operation, from, [laneOf(a, lane), laneOf(b, lane)]);
  return LANE_INDICES.reduce((vector, lane) => `(i32x4.replace_lane ${lane} ${vector} ${inLane(lane)})`, a);
}
