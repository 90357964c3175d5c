import type { Engine } from "./engine.ts";
import { Shader } from "./shader.ts";
import { Workspace } from "./workspace.ts";

const PASSES = 100_000;
/** From the known-answer vectors of Random123, for a zero key and counter. */
const THREEFRY_WORD = 0x531c7e4f;

/** Runs a kernel whose answers are known, and describes the fault if the engine gets one wrong. */
export async function findFault(engine: Engine): Promise<string | undefined> {
  const workspace = new Workspace(engine, Shader.of(["engine/self-test.wgsl"]));
  workspace.set("passes", Uint32Array.of(PASSES, 1, 1));
  workspace.reserve("answers", workspace.layout("answers").words);
  await workspace.dispatch("self_test", 1);
  const answers = await workspace.readRecords("answers", 1);
  workspace.release();
  if (answers.random_word[0] !== THREEFRY_WORD) return "its integer arithmetic is wrong";
  if (answers.lane_sum[0] !== (engine.lanes * (engine.lanes + 1)) / 2) return "its sums over a workgroup are wrong";
  if (answers.loop_passes[0] !== PASSES) return `its driver ends loops after ${answers.loop_passes[0]} passes`;
  return undefined;
}
