/** Passes over the middle form. */

import { bodiesOf, flatten, type Instruction, type Operand, operandsOf } from "./ir.ts";

function targetsOf(instructions: Instruction[]): Set<Operand> {
  const targets = new Set<Operand>();
  for (const instruction of instructions) if ("target" in instruction) targets.add(instruction.target);
  return targets;
}

/** Moves arithmetic out of the loops that do not change it, such as a formula's terms that depend on no row. */
export function hoist(body: Instruction[]): void {
  const result: Instruction[] = [];
  for (const instruction of body) {
    bodiesOf(instruction).forEach(hoist);
    if (instruction.kind === "repeat") {
      const changing = targetsOf(flatten(instruction.body));
      keepOnly(instruction.body, (inner) => {
        const isPure = inner.kind === "compute" || (inner.kind === "store" && inner.isSpill);
        if (!isPure || operandsOf(inner).some((operand) => changing.has(operand))) return true;
        if (inner.kind === "compute") changing.delete(inner.target);
        result.push(inner);
        return false;
      });
    }
    result.push(instruction);
  }
  body.length = 0;
  for (const instruction of result) body.push(instruction);
}

/** The registers that some loop reads and does not set. */
export function readByLoops(body: Instruction[]): Set<Operand> {
  const loops = flatten(body).filter(({ kind }) => kind === "repeat");
  const read = new Set<Operand>();
  for (const loop of loops) {
    const inside = flatten([loop]);
    const targets = targetsOf(inside);
    for (const instruction of inside)
      for (const operand of operandsOf(instruction)) if (!targets.has(operand)) read.add(operand);
  }
  return read;
}

/** Drops whatever no store or branch depends on. */
export function prune(body: Instruction[]): void {
  const definitions = new Map<Operand, Instruction[]>();
  const pending: Operand[] = [];
  for (const instruction of flatten(body)) {
    if (!("target" in instruction)) pending.push(...operandsOf(instruction));
    else if (!definitions.get(instruction.target)?.push(instruction))
      definitions.set(instruction.target, [instruction]);
  }
  const live = new Set<Operand>();
  for (let operand = pending.pop(); operand; operand = pending.pop()) {
    if (live.has(operand)) continue;
    live.add(operand);
    for (const definition of definitions.get(operand) ?? []) pending.push(...operandsOf(definition));
  }
  keepOnly(body, (instruction) => !("target" in instruction) || live.has(instruction.target));
}

/** Filters in place, at every depth, in program order. */
function keepOnly(body: Instruction[], keep: (instruction: Instruction) => boolean): void {
  let kept = 0;
  for (const instruction of body) {
    if (keep(instruction)) body[kept++] = instruction;
    for (const inner of bodiesOf(instruction)) keepOnly(inner, keep);
  }
  body.length = kept;
}
