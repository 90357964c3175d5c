import { setFlagsFromString } from "node:v8";
import loadWabt from "wabt";
import { type Shader, withFiles } from "../shader.ts";
import { parseModule } from "../wgsl/parse.ts";
import { emit } from "./emit.ts";
import { LANES } from "./ir.ts";
import { type Lowered, lower } from "./lower.ts";

const PRELUDE = ["engine/reduce-subgroup.wgsl", "engine/cpu-elementary.wgsl"];

let wabt: ReturnType<typeof loadWabt> | undefined;

export interface Compiled extends Omit<Lowered, "body"> {
  module: WebAssembly.Module;
}

export async function compileToWasm(shader: Shader, entry: string): Promise<Compiled> {
  wabt ??= loadWabt();
  const files = withFiles([{ name: "engine", text: `const W = ${LANES}u;` }, ...shader.files], PRELUDE);
  const lowered = lower(parseModule(files), entry);
  const text = (await wabt).parseWat(entry, emit(lowered), { simd: true, threads: true, bulk_memory: true });
  const { buffer } = text.toBinary({});
  text.destroy();
  return { module: await optimised(buffer), bindings: lowered.bindings, scratchBytes: lowered.scratchBytes };
}

/** V8 starts on a baseline compiler and cannot leave it in mid-call, and one call here can be a whole fit. */
function optimised(binary: Uint8Array): Promise<WebAssembly.Module> {
  setFlagsFromString("--no-liftoff");
  setFlagsFromString("--no-wasm-lazy-compilation");
  // Node 24 does not count a compilation as pending work, and would exit during it.
  const pending = setInterval(() => {}, 1000);
  return WebAssembly.compile(binary as Uint8Array<ArrayBuffer>).finally(() => clearInterval(pending));
}
