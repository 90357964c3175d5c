/**
 * The compiler's middle form: one invocation's program, with every call inlined and every vector, array and
 * struct split into scalars. It knows nothing of lanes; shapes.ts and emit.ts add those.
 */

export type ScalarType = "f32" | "u32" | "i32" | "bool";

/** An unsuffixed literal, which takes the type of whatever it meets. */
export type AbstractType = "float" | "int";

export interface Constant {
  type: ScalarType | AbstractType;
  value: number;
}

export interface Register {
  type: ScalarType;
  id: number;
}

export type Operand = Constant | Register;

export const isConstant = (operand: Operand): operand is Constant => "value" in operand;

export type Operation =
  | ("add" | "sub" | "mul" | "div" | "rem" | "and" | "or" | "xor" | "shl" | "shr" | "min" | "max")
  | ("eq" | "ne" | "lt" | "le" | "gt" | "ge")
  | ("neg" | "abs" | "sqrt" | "floor" | "ceil" | "trunc" | "round")
  | ("select" | "convert" | "bitcast" | "copy")
  | Reduction;

type Reduction = "addLanes" | "minLanes" | "maxLanes";

/** A byte address. The constant part is kept apart because loads and stores take it for free. */
export interface Address {
  base: Operand;
  offset: number;
}

export interface Block {
  kind: "block";
  body: Instruction[];
}

export interface Branch {
  kind: "if";
  condition: Operand;
  arms: [consequent: Instruction[], alternative: Instruction[]];
}

/** `compute` and `load` set a register once. Only a declared register is assigned again. */
export type Instruction =
  | { kind: "compute"; target: Register; operation: Operation; args: Operand[] }
  | { kind: "load"; target: Register; address: Address }
  | { kind: "declare" | "assign"; target: Register; value: Operand }
  /** A spill is the only store to its address. */
  | { kind: "store"; address: Address; value: Operand; isSpill?: boolean }
  | Branch
  | Block
  | { kind: "repeat"; body: Instruction[] }
  | { kind: "exit"; block: Block };

/** The parameters of every compiled entry point, in order. */
export const PARAMETERS = {
  /** Address of an array that holds the address of each binding. */
  bindings: { type: "u32", id: 0 },
  /** Address of this thread's room for workgroup variables and indexed arrays. */
  scratch: { type: "u32", id: 1 },
  groupX: { type: "u32", id: 2 },
  groupY: { type: "u32", id: 3 },
} as const satisfies Record<string, Register>;

export const LANE: Register = { type: "u32", id: 4 };

export const LANES = 4;

/** Room just below `scratch`, where idle lanes store. */
export const SPARE_BYTES = 64;

export function bodiesOf(instruction: Instruction): Instruction[][] {
  if (instruction.kind === "if") return instruction.arms;
  return "body" in instruction ? [instruction.body] : [];
}

export function operandsOf(instruction: Instruction): Operand[] {
  if (instruction.kind === "compute") return instruction.args;
  if (instruction.kind === "if") return [instruction.condition];
  if (instruction.kind === "load") return [instruction.address.base];
  if (instruction.kind === "store") return [instruction.address.base, instruction.value];
  return "value" in instruction ? [instruction.value] : [];
}

export function flatten(body: Instruction[], all: Instruction[] = []): Instruction[] {
  for (const instruction of body) {
    all.push(instruction);
    if (instruction.kind !== "compute") for (const inner of bodiesOf(instruction)) flatten(inner, all);
  }
  return all;
}
