import { LANES } from "./compiler/ir.ts";
import type { Lowered } from "./compiler/lower.ts";
import { lower } from "./compiler/lower.ts";
import { parseModule } from "./compiler/parse.ts";
import type { SourceFile } from "./compiler/syntax.ts";
import { withFiles } from "./shader.ts";

const PRELUDE = ["engine/reduce-subgroup.wgsl", "engine/cpu-elementary.wgsl"];

/** A kernel, in a form that can be sent to the thread that compiles. */
export interface Program {
  files: SourceFile[];
  entry: string;
}

export const lowered = ({ files, entry }: Program, groups = 1): Lowered =>
  lower(parseModule(withFiles([{ name: "engine", text: `const W = ${LANES}u;` }, ...files], PRELUDE)), entry, groups);
