import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseModule } from "../../src/engine/compiler/parse.ts";
import { WgslError } from "../../src/engine/compiler/syntax.ts";
import { hasGpu, runKernel, useEngine } from "../support/engines.ts";
import { largest, sequence } from "../support/statistics.ts";
import { ASSORTED, randomKernels } from "./samples.ts";

const cpu = useEngine("cpu");

test("random programs with divergent branches, loops and returns give what JavaScript gives", async () => {
  for (const { kernel, expected } of randomKernels(40, 1))
    expect(await runKernel(cpu.engine, kernel)).toEqual(expected);
});

describe.skipIf(!hasGpu)("beside Dawn", () => {
  const gpu = useEngine("gpu");

  test("random programs with divergent branches, loops and returns give the same bits", async () => {
    for (const { kernel } of randomKernels(10, 2)) {
      expect(await runKernel(cpu.engine, kernel)).toEqual(await runKernel(gpu.engine, kernel));
    }
  });

  test("structs, pointers, vectors, conversions and built-ins give the same values", async () => {
    expect(await runKernel(cpu.engine, ASSORTED)).toEqual(await runKernel(gpu.engine, ASSORTED));
  });
});

describe("elementary functions", () => {
  const spread = (low, high) => sequence(100_001, (i) => Math.fround(low + ((high - low) * i) / 100_000));
  const apply = (name, input) => runKernel(cpu.engine, { body: `output[i] = ${name}(input[i]);`, input });

  test("exp has a relative error under (3 + 2|x|) × 2^-23, which is WGSL's bound", async () => {
    const x = [...spread(-87, 88), ...spread(-1, 1)];
    const errors = (await apply("exp", x)).map((y, i) => Math.abs(y / Math.exp(x[i]) - 1) / (3 + 2 * Math.abs(x[i])));
    expect(largest(errors)).toBeLessThan(2 ** -23);
  });

  test("exp underflows to 0, overflows to infinity and passes NaN on", async () => {
    expect(await apply("exp", [-100, -Infinity, 100, Number.NaN, 0])).toEqual([0, 0, Infinity, Number.NaN, 1]);
  });

  test("log has a relative error under 3e-7, even next to 1", async () => {
    const x = [...spread(-87, 88).map(Math.exp), ...spread(0.5, 2), 1 - 2 ** -24, 1 + 2 ** -23]
      .map(Math.fround)
      .filter((each) => each !== 1);
    expect(largest((await apply("log", x)).map((y, i) => Math.abs(y / Math.log(x[i]) - 1)))).toBeLessThan(3e-7);
  });

  test.each(["sin", "cos"])("%s has an absolute error under 3e-7 + 1e-7|x|", async (name) => {
    const x = [...spread(-4, 4), ...spread(-1e4, 1e4)];
    const errors = (await apply(name, x)).map((y, i) => Math.abs(y - Math[name](x[i])) - 1e-7 * Math.abs(x[i]));
    expect(largest(errors)).toBeLessThan(3e-7);
  });
});

test.each([
  ["switch (i) { default: {} }", /supplied:\d+:7: "switch" is outside the supported subset/],
  ["output[i] = atan(input[i]);", /supplied:\d+:19: atan is not a function of the supported subset/],
  ["output[i] = input[i] + i;", /supplied:\d+:28: expected f32, found u32/],
  ["let m = mat2x2f();", /supplied:\d+:15: mat2x2f is not a function/],
  ["var sum: f32;", /supplied:\d+:7: a declaration needs a value/],
  ["input[i] = 1.0;", /supplied:\d+:16: this binding is read-only/],
])("%s is a compile error with a position", async (body, message) => {
  await expect(async () => runKernel(cpu.engine, { body, input: [1] })).rejects.toThrow(message);
});

test("the parser reads a damaged shader or names a position, and fails in no other way", () => {
  const text = readFileSync(new URL("../../shaders/maths/random.wgsl", import.meta.url), "utf8");
  const damage = fc.tuple(fc.nat(text.length), fc.nat(20), fc.string({ maxLength: 3 }));
  const property = fc.property(damage, ([at, cut, insert]) => {
    try {
      expect(
        parseModule([{ name: "f", text: text.slice(0, at) + insert + text.slice(at + cut) }]).size,
      ).toBeGreaterThan(5);
    } catch (error) {
      expect(error).toBeInstanceOf(WgslError);
      expect(error.message).toMatch(/^f:\d+:\d+: /);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
