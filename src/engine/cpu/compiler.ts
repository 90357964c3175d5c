import { emitC } from "../native/emit.ts";
import type { Target } from "../native/prelude.ts";
import type { Program } from "../program.ts";
import { lowered } from "../program.ts";
import type { Binary } from "../wasm/compile.ts";
import { compileToWasm } from "../wasm/compile.ts";

/** The entry point of the thread that compiles: to WebAssembly, or to C for an instruction set. */
export default function compile({ program, target }: { program: Program; target?: Target }): Promise<Binary> | string {
  return target ? emitC(lowered(program, target.set.groups), target) : compileToWasm(program);
}
