import loadWabt from "wabt";
import { flatten } from "../compiler/ir.ts";
import type { Program } from "../program.ts";
import { lowered } from "../program.ts";
import { emit } from "./emit.ts";

let wabt: ReturnType<typeof loadWabt> | undefined;

export interface Binary {
  code: Uint8Array;
  /** Names of the bindings, in the order of the address table. */
  bindings: string[];
  /** The room that one workgroup needs. */
  scratchBytes: number;
  /** Its number of instructions. */
  length: number;
}

export async function compileToWasm(program: Program): Promise<Binary> {
  wabt ??= loadWabt();
  const kernel = lowered(program);
  const text = (await wabt).parseWat(program.entry, emit(kernel), { simd: true, threads: true, bulk_memory: true });
  const { buffer: code } = text.toBinary({});
  text.destroy();
  return {
    code,
    bindings: kernel.bindings,
    scratchBytes: kernel.scratchBytes + kernel.sharedBytes,
    length: flatten(kernel.body).length,
  };
}
