import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseModule } from "../../src/engine/compiler/parse.ts";
import { WgslError } from "../../src/engine/compiler/syntax.ts";
import { hasGpu, runKernel, useEngine } from "../support/engines.ts";
import { generator, largest, sequence } from "../support/statistics.ts";
import { programs } from "./programs.ts";

const cpu = useEngine("cpu");
const random = generator(1);
// Not a multiple of any workgroup size, so the last workgroup has idle lanes.
const input = sequence(37, () => Math.floor(random.uniform() * 2 ** 32));

function kernelOf(batch) {
  const helpers = batch.map((program, k) => program.wgsl(`program${k}`)).join("\n");
  const body = batch
    .map((_, k) => `output[i * ${batch.length}u + ${k}u] = program${k}(input[i], i, count);`)
    .join("\n");
  return { helpers, body, input, type: "u32", words: batch.length };
}

const batches = (count, seed) =>
  fc.sample(fc.array(programs, { minLength: 10, maxLength: 10 }), { seed, numRuns: count });

test("random programs with divergent branches, loops and returns give what JavaScript gives", async () => {
  for (const batch of batches(40, 1)) {
    const expected = input.flatMap((x, i) => batch.map(({ evaluate }) => evaluate(x, i, input.length)));
    expect(await runKernel(cpu.engine, kernelOf(batch))).toEqual(expected);
  }
});

describe.skipIf(!hasGpu)("beside Dawn", () => {
  const gpu = useEngine("gpu");

  test("random programs with divergent branches, loops and returns give the same bits", async () => {
    for (const batch of batches(10, 2)) {
      expect(await runKernel(cpu.engine, kernelOf(batch))).toEqual(await runKernel(gpu.engine, kernelOf(batch)));
    }
  });

  test("structs, pointers, vectors, conversions and built-ins give the same values", async () => {
    const helpers = `
      struct Inner { v: vec3f, k: i32 }
      struct Outer { first: f32, items: array<Inner, 3> }
      const STEPS = array(0.5, 1.5, 2.5);
      fn bump(outer: ptr<function, Outer>, j: u32) -> f32 { (*outer).items[j].v.y += 2.0; return (*outer).items[j].v.y; }`;
    const values = [
      "bump(&outer, i % 3u) + 10.0 * bump(&outer, 1u)",
      "(outer.items[(i + 1u) % 3u]).v.zyx.y + f32(outer.items[2].k >> 1u)",
      "round(x) + floor(x) * 3.0 + ceil(x) * 7.0 + trunc(x) * 13.0",
      "f32(i32(x)) + f32(u32(abs(x))) + f32(x > 0.0) - f32(bool(i % 2u))",
      "clamp(x, -1.0, 2.0) + dot(max(vec2(x, -x), vec2f(1)), vec2f(2, 4))",
      "select(vec2f(1.0), vec2f(x, 3.0), vec2(1.0 > x, i > 9u)).x + STEPS[i % 3u]",
      "f32(all(vec2(x, 1.0) > vec2f())) + 2.0 * f32(any(vec2(x, -1.0) > vec2f())) + f32(abs(-i32(i)) - 1)",
      "bitcast<f32>(bitcast<u32>(x) ^ 0x80000000u) + f32(~i & 7u) + f32(min(-3, i32(i) - 20))",
    ];
    const body = `let x = input[i];
      var outer = Outer(x, array(Inner(vec3f(x), 1), Inner(vec3f(vec2f(1, 2), x), 2), Inner(vec3f(), -i32(i))));
      ${values.map((value, k) => `output[i * ${values.length}u + ${k}u] = ${value};`).join("\n")}`;
    // Quarters keep every sum exact, so the engines must agree to the bit.
    const kernel = { helpers, body, input: sequence(37, (i) => (i - 18) / 4), words: values.length };
    expect(await runKernel(cpu.engine, kernel)).toEqual(await runKernel(gpu.engine, kernel));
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
  ["switch (i) { default: {} }", /generated:\d+:7: "switch" is outside the supported subset/],
  ["output[i] = atan(input[i]);", /generated:\d+:19: atan is not a function of the supported subset/],
  ["output[i] = input[i] + i;", /generated:\d+:28: expected f32, found u32/],
  ["let m = mat2x2f();", /generated:\d+:15: mat2x2f is not a function/],
  ["var sum: f32;", /generated:\d+:7: a declaration needs a value/],
  ["input[i] = 1.0;", /generated:\d+:16: this binding is read-only/],
])("%s is a compile error with a position", async (body, message) => {
  await expect(async () => runKernel(cpu.engine, { body, input: [1] })).rejects.toThrow(message);
});

test("the parser reads a damaged shader or names a position, and fails in no other way", () => {
  const text = readFileSync(new URL("../../shaders/random.wgsl", import.meta.url), "utf8");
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
