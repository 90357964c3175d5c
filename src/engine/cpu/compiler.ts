import { emitC } from "../native/emit.ts";
import type { InstructionSet } from "../native/prelude.ts";
import type { Program } from "../program.ts";
import { lowered } from "../program.ts";
import type { Binary } from "../wasm/compile.ts";
import { compileToWasm } from "../wasm/compile.ts";

/** The entry point of the thread that compiles: to WebAssembly, or to C for an instruction set. */
export default function compile({
  program,
  set,
}: {
  program: Program;
  set?: InstructionSet;
}): Promise<Binary> | string {
  return set ? emitC(lowered(program, set.groups), set) : compileToWasm(program);
}
