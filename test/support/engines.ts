import { afterAll, beforeAll, describe } from "vitest";
import { openEngine } from "../../src/engine/open.ts";
import { Shader } from "../../src/engine/shader.ts";
import { surveyAdapters } from "../../src/engine/webgpu/survey.ts";
import { Workspace } from "../../src/engine/workspace.ts";

export const hasGpu = (await surveyAdapters()).kind !== "none";

if (!hasGpu && process.env.RANEF_REQUIRE_GPU)
  throw new Error("RANEF_REQUIRE_GPU is set, and there is no WebGPU adapter");

/** Opens an engine for the enclosing suite. The result's `engine` is ready inside its tests. */
export function useEngine(name, options = {}) {
  const holder = { engine: undefined };
  beforeAll(async () => {
    holder.engine = await openEngine(name, options);
  });
  afterAll(() => holder.engine?.close());
  return holder;
}

/** Runs a suite on the cpu engine, and on the gpu engine at its own workgroup size and any others given. */
export function onEachEngine(suite, otherLanes = []) {
  describe("cpu", () => suite(useEngine("cpu"), "cpu"));
  for (const lanes of [undefined, ...otherLanes]) {
    describe.skipIf(!hasGpu)(lanes ? `gpu with ${lanes} lanes` : "gpu", () =>
      suite(useEngine("gpu", { lanes }), "gpu"),
    );
  }
}

/** Runs WGSL statements once for each index `i`, with `input[i]` to read and `output` to write. */
export async function runKernel(
  engine,
  { files = [], helpers = "", body, type = "f32", input, count = input.length, words = 1 },
) {
  const View = type === "f32" ? Float32Array : Uint32Array;
  const code = `${helpers}
    @group(0) @binding(100) var<storage, read> input: array<${type}>;
    @group(0) @binding(101) var<storage, read_write> output: array<${type}>;
    @group(0) @binding(102) var<uniform> count: u32;
    @compute @workgroup_size(W)
    fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
      let i = group.x * W + lane;
      if (i >= count) { return; }
      ${body}
    }`;
  const workspace = new Workspace(engine, Shader.of(files, {}, code));
  workspace.set("input", View.from(input ?? [0]));
  workspace.set("count", Uint32Array.of(count));
  workspace.set("output", new View(count * words));
  await workspace.dispatch("main", Math.ceil(count / engine.lanes));
  const output = new View(await workspace.read("output", count * words));
  workspace.release();
  return [...output];
}
