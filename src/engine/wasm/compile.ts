import loadWabt from "wabt";
import { LANES } from "../compiler/ir.ts";
import { type Lowered, lower } from "../compiler/lower.ts";
import { parseModule } from "../compiler/parse.ts";
import type { SourceFile } from "../compiler/syntax.ts";
import { withFiles } from "../shader.ts";
import { emit } from "./emit.ts";

const PRELUDE = ["engine/reduce-subgroup.wgsl", "engine/cpu-elementary.wgsl"];

let wabt: ReturnType<typeof loadWabt> | undefined;

export interface Program {
  files: SourceFile[];
  entry: string;
}

export interface Binary extends Omit<Lowered, "body"> {
  code: Uint8Array;
}

/** The entry point of the thread that compiles. */
export default async function compileToWasm({ files: sources, entry }: Program): Promise<Binary> {
  wabt ??= loadWabt();
  const files = withFiles([{ name: "engine", text: `const W = ${LANES}u;` }, ...sources], PRELUDE);
  const lowered = lower(parseModule(files), entry);
  const text = (await wabt).parseWat(entry, emit(lowered), { simd: true, threads: true, bulk_memory: true });
  const { buffer } = text.toBinary({});
  text.destroy();
  return { code: buffer, bindings: lowered.bindings, scratchBytes: lowered.scratchBytes };
}
