import { flatten, type Instruction, type Operand, operandsOf, type Register } from "../compiler/ir.ts";

type LocalType = "i32" | "v128";

/** Hands out WebAssembly locals and takes them back, since a function may have only 50,000. */
export class Locals {
  readonly declarations: string[] = [];
  private readonly types = new Map<string, LocalType>();
  private readonly free: Record<LocalType, string[]> = { i32: [], v128: [] };

  take(type: LocalType): string {
    const reused = this.free[type].pop();
    if (reused) return reused;
    const name = `$v${this.types.size}`;
    this.types.set(name, type);
    this.declarations.push(`(local ${name} ${type})`);
    return name;
  }

  release(name: string): void {
    this.free[this.types.get(name) as LocalType].push(name);
  }
}

/** For each instruction of a body, the registers born in that body which nothing after it mentions. */
export function deathsIn(body: Instruction[]): Register[][] {
  const last = new Map<Operand, number>();
  for (const [index, instruction] of body.entries()) {
    if ("target" in instruction && instruction.kind !== "assign") last.set(instruction.target, index);
    for (const inner of flatten([instruction])) {
      for (const operand of operandsOf(inner)) if (last.has(operand)) last.set(operand, index);
      if (inner.kind === "assign" && last.has(inner.target)) last.set(inner.target, index);
    }
  }
  const deaths = body.map((): Register[] => []);
  for (const [register, index] of last) deaths[index].push(register as Register);
  return deaths;
}
