import { describe, expect, test } from "vitest";
import { findFault } from "../../src/engine/self-test.ts";
import { KernelRejected } from "../../src/engine/webgpu/engine.ts";
import { hasGpu, runKernel, useEngine } from "../support/engines.ts";
import { miscompiling } from "../support/miscompiling.ts";

describe.skipIf(!hasGpu)("on Dawn", () => {
  const gpu = useEngine("gpu");

  test.each([
    ["cancels a sum's correction", "rounded(small) - rounded(sum - large)", "0.0", /reorders sums/],
    ["assumes that there is no NaN", "!= 0x7f800000u;", "!= 0x7f800001u;", /hides NaN/],
    ["saturates on overflow", "given.huge * given.huge", "min(given.huge * given.huge, LARGEST)", /hides NaN/],
    ["divides by 0 to give 0", "given.huge / given.zero", "given.zero", /infinity/],
    [
      "flushes a subnormal only after comparing it",
      "subnormal, subnormal > 0.0",
      "given.zero, given.one > 0.0",
      /subnormal/,
    ],
    [
      "sums half the lanes",
      "sum_over_lanes(lane, f32(own))",
      "sum_over_lanes(lane, f32(own * (lane & 1u)))",
      /sums over/,
    ],
    [
      "gives a maximum to one lane",
      "max_over_lanes(lane, f32(own))",
      "max_over_lanes(lane, f32(own)) * f32(lane == 0u)",
      /maxima/,
    ],
    ["shares no memory between lanes", "agreed(lane, own)", "own", /each other's writes/],
    ["cuts loops short", "given.passes", "65535u", /after 65535 passes/],
  ])("the self-test catches a driver that %s", async (_, right, wrong, fault) => {
    expect(await findFault(miscompiling(gpu.engine, right, wrong))).toMatch(fault);
  });

  test("a kernel that does not compile is named in one line, and leaves the engine fit for others", async () => {
    const error = await runKernel(gpu.engine, { body: "output[i] = true;", input: [1] }).catch((error) => error);
    expect(error).toBeInstanceOf(KernelRejected);
    expect(error.message).toMatch(/^The kernel main does not compile on .*cannot assign 'bool' to 'f32'.*$/);
    expect(await runKernel(gpu.engine, { body: "output[i] = 2.0 * input[i];", input: [1] })).toEqual([2]);
  });
});
