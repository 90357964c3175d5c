/** Kernels that every back end must run alike. */

import fc from "fast-check";
import { generator, sequence } from "../support/statistics.ts";
import { programs } from "./programs.ts";

const random = generator(1);
// Not a multiple of any workgroup size, so the last workgroup has idle lanes.
const input = sequence(37, () => Math.floor(random.uniform() * 2 ** 32));

/** Kernels of ten random programs each, and what JavaScript makes of them. */
export const randomKernels = (count, seed) =>
  fc.sample(fc.array(programs, { minLength: 10, maxLength: 10 }), { seed, numRuns: count }).map((batch) => ({
    kernel: {
      helpers: batch.map((program, k) => program.wgsl(`program${k}`)).join("\n"),
      body: batch.map((_, k) => `output[i * ${batch.length}u + ${k}u] = program${k}(input[i], i, count);`).join("\n"),
      input,
      type: "u32",
      words: batch.length,
    },
    expected: input.flatMap((x, i) => batch.map(({ evaluate }) => evaluate(x, i, input.length))),
  }));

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
export const ASSORTED = { helpers, body, input: sequence(37, (i) => (i - 18) / 4), words: values.length };
