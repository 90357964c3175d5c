import loadWabt from "wabt";
import { withFiles } from "../shader.ts";
import { parseModule } from "../wgsl/parse.ts";
import type { SourceFile } from "../wgsl/syntax.ts";
import { emit } from "./emit.ts";
import { LANES } from "./ir.ts";
import { type Lowered, lower } from "./lower.ts";

const PRELUDE = ["engine/reduce-subgroup.wgsl", "engine/cpu-elementary.wgsl"];

let wabt: ReturnType<typeof loadWabt> | undefined;

export interface Source {
  files: SourceFile[];
  entry: string;
}

export interface Binary extends Omit<Lowered, "body"> {
  code: Uint8Array;
}

/** The entry point of the thread that compiles. */
export default async function compileToWasm({ files: sources, entry }: Source): Promise<Binary> {
  wabt ??= loadWabt();
  const files = withFiles([{ name: "engine", text: `const W = ${LANES}u;` }, ...sources], PRELUDE);
  const lowered = lower(parseModule(files), entry);
  const text = (await wabt).parseWat(entry, emit(lowered), { simd: true, threads: true, bulk_memory: true });
  const { buffer } = text.toBinary({});
  text.destroy();
  return { code: buffer, bindings: lowered.bindings, scratchBytes: lowered.scratchBytes };
}
