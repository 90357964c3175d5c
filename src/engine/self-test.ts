import type { Engine } from "./engine.ts";
import { Shader } from "./shader.ts";
import { Workspace } from "./workspace.ts";

const GROUPS = 5;
/** The shader says what each is for. */
const GIVEN = {
  ...{ passes: 100_000, zero: 0, other_zero: 0, one: 1, tiny: 2 ** -30, above_one: 1 + 2 ** -13, huge: 1e30 },
  ...{ nan_bits: 0x7fc00000, subnormal_bits: 0x1000 },
};
const FAULTS = {
  keeps_rounding_errors: "its compiler reorders sums in a way that loses their rounding errors",
  sees_non_finite: "it hides NaN or overflow",
  passes_through_infinity: "its arithmetic with infinity is wrong",
  handles_subnormals: "it mishandles subnormal numbers",
};
/** From the known-answer vectors of Random123, for a zero key and counter. */
const THREEFRY_WORD = 0x531c7e4f;

/** Runs a kernel whose answers are known, and describes the fault if the engine gets one wrong. */
export async function findFault(engine: Engine): Promise<string | undefined> {
  const workspace = new Workspace(engine, Shader.of(["engine/self-test.wgsl"]));
  const { lanes } = engine;
  workspace.set("given", GIVEN);
  workspace.set("steps", Uint32Array.of(1, 1));
  workspace.reserve("answers", GROUPS * lanes * workspace.layout("answers").words);
  await workspace.dispatch("self_test", GROUPS);
  const answers = await workspace.readRecords("answers", GROUPS * lanes);
  workspace.release();
  const allFind = (field: string, expected: (group: number) => number): boolean =>
    answers[field].every((answer, i) => answer === expected(Math.floor(i / lanes)));

  if (answers.random_word[0] !== THREEFRY_WORD) return "its integer arithmetic is wrong";
  if (answers.loop_passes[0] !== GIVEN.passes) return `its driver ends loops after ${answers.loop_passes[0]} passes`;
  if (!allFind("lane_sum", (group) => lanes * (group + (lanes + 1) / 2))) return "its sums over a workgroup are wrong";
  if (!allFind("lane_maximum", (group) => group + lanes)) return "its maxima over a workgroup are wrong";
  if (!allFind("agreed_count", (group) => group + 1)) return "the lanes of a workgroup do not see each other's writes";
  return Object.entries(FAULTS).find(([field]) => !allFind(field, () => 1))?.[1];
}
