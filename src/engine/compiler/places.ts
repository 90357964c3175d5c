import type { Builder } from "./builder.ts";
import { u32 } from "./fold.ts";
import { type Address, isConstant, type Operand, type Register, type ScalarType } from "./ir.ts";
import { type Variable, WgslError } from "./syntax.ts";
import { childrenOf, coerce, describe, offsetOf, scalarsOf, strideOf, type Type, type Value } from "./types.ts";

interface InRegisters {
  type: Type;
  registers: Register[];
  declaration: Variable;
}

export interface InMemory {
  type: Type;
  address: Address;
  /** 1 for memory that the lanes share. LANES for a lane's own array, whose words alternate with the others'. */
  interleave: number;
  readOnly?: boolean;
  /** The binding's own address, while `address` has only constant offsets from it. */
  origin?: Register;
}

/** Something that can be assigned: a variable, or a part of one. */
export type Place = InRegisters | InMemory;

export function childOf<T extends Place | Value>(whole: T, child: number): T {
  const { type } = whole;
  const length = type.kind === "scalar" ? 0 : type.kind === "struct" ? type.fields.length : type.length;
  if (type.kind === "scalar" || child < 0 || child >= length) {
    throw new WgslError(`${describe(type)} has no element ${child}`);
  }
  const part = type.kind === "struct" ? type.fields[child].type : type.element;
  if ("address" in whole) {
    const { base, offset } = whole.address;
    return { ...whole, type: part, address: { base, offset: offset + offsetOf(type, child) * whole.interleave } };
  }
  const count = scalarsOf(part).length;
  let first = type.kind === "struct" ? 0 : child * count;
  for (let i = 0; type.kind === "struct" && i < child; i++) first += scalarsOf(type.fields[i].type).length;
  if ("parts" in whole) return { type: part, parts: whole.parts.slice(first, first + count) } as T;
  return { type: part, registers: whole.registers.slice(first, first + count), declaration: whole.declaration } as T;
}

export function elementOf(builder: Builder, whole: Place, index: Operand, indexedAtRunTime: Set<Variable>): Place {
  if (isConstant(index)) return childOf(whole, index.value);
  if ("registers" in whole) {
    // Registers cannot be indexed. This pass goes on only to find more such variables, and the next keeps them in memory.
    indexedAtRunTime.add(whole.declaration);
    return childOf(whole, 0);
  }
  if (!("element" in whole.type)) throw new WgslError(`${describe(whole.type)} cannot be indexed`);
  const { type, address, interleave, readOnly } = whole;
  const stride = strideOf(type.element) * interleave;
  const [variable, addend] = builder.splitSum(index);
  const base = builder.compute("add", [address.base, builder.compute("mul", [variable, u32(stride)], "u32")]);
  return { type: type.element, address: { base, offset: address.offset + addend * stride }, interleave, readOnly };
}

function leavesOf(place: InMemory): InMemory[] {
  if (place.type.kind === "scalar") return [place];
  return childrenOf(place.type).flatMap((_, child) => leavesOf(childOf(place, child)));
}

export function read(builder: Builder, place: Place): Value {
  if ("registers" in place) return { type: place.type, parts: place.registers.map((each) => builder.read(each)) };
  const parts = leavesOf(place).map(({ type, address, readOnly, origin }) => {
    const scalar = scalarsOf(type)[0] as ScalarType;
    return readOnly && origin ? builder.loadInvariant(scalar, origin, address.offset) : builder.load(scalar, address);
  });
  return { type: place.type, parts };
}

export function write(builder: Builder, place: Place, value: Value, isSpill = false): void {
  const { parts } = coerce(value, place.type);
  if ("registers" in place) for (const [i, register] of place.registers.entries()) builder.assign(register, parts[i]);
  else if (place.readOnly) throw new WgslError("this binding is read-only");
  else for (const [i, { address }] of leavesOf(place).entries()) builder.store(address, parts[i], isSpill);
}
