/** What the emitter needs to know of a kernel's loads and stores. */

import type { Instruction, Operand } from "../compiler/ir.ts";
import { bodiesOf, flatten } from "../compiler/ir.ts";

export type Load = Extract<Instruction, { kind: "load" }>;

/** The registers that addresses are computed from. */
export function addressesIn(body: Instruction[]): Set<Operand> {
  const addresses = new Set<Operand>();
  for (const instruction of flatten(body).reverse()) {
    if ("address" in instruction) addresses.add(instruction.address.base);
    else if (instruction.kind === "compute" && addresses.has(instruction.target))
      for (const arg of instruction.args) addresses.add(arg);
  }
  return addresses;
}

/** Runs of two to four loads from within 16 bytes after the first, with nothing between that could change the memory. */
export function neighbouringLoads(body: Instruction[], isWanted: (base: Operand) => boolean): Load[][] {
  const runs: Load[][] = [];
  const open = new Map<Operand, Load[]>();
  for (const instruction of body) {
    if (instruction.kind === "store" || bodiesOf(instruction).length > 0) open.clear();
    if (instruction.kind !== "load" || !isWanted(instruction.address.base)) continue;
    const { base, offset } = instruction.address;
    const run = open.get(base);
    if (run && offset >= run[0].address.offset && offset < run[0].address.offset + 16) run.push(instruction);
    else runs.push(open.set(base, [instruction]).get(base) as Load[]);
  }
  return runs.filter(({ length }) => length > 1);
}
