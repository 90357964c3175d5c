import { expect, test } from "vitest";
import { findFault } from "../../src/engine/self-test.ts";
import { onEachEngine, runKernel } from "../support/engines.ts";
import {
  correlation,
  expectMean,
  largest,
  largestGap,
  normalDensity,
  sequence,
  simpson,
} from "../support/statistics.ts";

const words = (text) => text.split(" ").map((word) => Number.parseInt(word, 16));
const STREAM = "var stream = open_stream(vec4u(1u, 2u, 3u, 4u), 0u, i, 0u, 0u);";
const files = ["maths/random.wgsl"];

onEachEngine(
  (on) => {
    test("passes its self-test", async () => {
      expect(await findFault(on.engine)).toBeUndefined();
    });

    test("Threefry-4x32-13 gives the known answers of Random123", async () => {
      const input = [
        ...Array(8).fill(0),
        ...Array(8).fill(0xffffffff),
        ...words("243f6a88 85a308d3 13198a2e 03707344 a4093822 299f31d0 082efa98 ec4e6c89"),
      ];
      const vector = (first) => `vec4u(${sequence(4, (j) => `input[8u * i + ${first + j}u]`)})`;
      const body = `let x = threefry(${vector(4)}, ${vector(0)}); for (var j = 0u; j < 4u; j++) { output[4u * i + j] = x[j]; }`;
      expect(await runKernel(on.engine, { files, body, input, type: "u32", count: 3, words: 4 })).toEqual(
        words(
          "531c7e4f 39491ee5 2c855a92 3d6abf9a c4189358 1c9cc83a d5881c67 6a0a89e0 4aa71d8f 734738c2 431fc6a8 ae6debf1",
        ),
      );
    });

    test("xoshiro128+ gives the known answers of its reference implementation", async () => {
      const body =
        "var stream = vec4u(1u, 2u, 3u, 4u); for (var j = 0u; j < 8u; j++) { output[j] = next_bits(&stream); }";
      expect(await runKernel(on.engine, { files, body, type: "u32", count: 1, words: 8 })).toEqual([
        5, 12295, 25178119, 27286542, 39879690, 1140358681, 3276312097, 4110231701,
      ]);
    });

    test("normal draws have the moments and tails of N(0, 1), and a pair is uncorrelated", async () => {
      const body = `${STREAM} let pair = draw_normals(&stream); output[i] = pair.x; output[count + i] = pair.y;`;
      const x = await runKernel(on.engine, { files, body, count: 100_000, words: 2 });
      for (const [power, moment] of [0, 1, 0, 3].entries())
        expectMean(
          x.map((each) => each ** (power + 1)),
          moment,
        );
      expectMean(
        x.map((each) => Number(each > 3)),
        0.0013499,
      );
      expect(Math.abs(correlation(x.slice(0, 100_000), x.slice(100_000)))).toBeLessThan(4 / Math.sqrt(100_000));
    });

    test("the extreme bits give finite normals", async () => {
      const body = "output[i] = bitcast<u32>(normals_from(vec2u(input[i], 0u)).x);";
      const bits = await runKernel(on.engine, { files, body, input: [0, 0xffffffff, 0xffffff7f], type: "u32" });
      expect(
        largestGap([...new Float32Array(Uint32Array.from(bits).buffer)], [Math.sqrt(64 * Math.LN2), 0, 0]),
      ).toBeLessThan(2e-3);
    });

    test.each([0.3, 1, 2.5, 30, 10_000])(
      "gamma draws of shape %d have the right first three moments",
      async (shape) => {
        const body = `${STREAM} output[i] = draw_gamma(&stream, input[0]);`;
        const x = await runKernel(on.engine, { files, body, input: [shape], count: 100_000 });
        for (const [power, moment] of [0, shape, 2 * shape].entries())
          expectMean(
            x.map((each) => (each - shape) ** (power + 1)),
            moment,
          );
      },
    );

    test("whole numbers under a bound are equally likely", async () => {
      const x = await runKernel(on.engine, {
        files,
        body: `${STREAM} output[i] = f32(draw_below(&stream, 7u));`,
        count: 70_000,
      });
      for (let k = 0; k < 7; k++)
        expectMean(
          x.map((each) => Number(each === k)),
          1 / 7,
        );
    });

    test("phasor has an error under 3e-7 + 1e-7 |angle|", async () => {
      const input = sequence(20_000, (i) => Math.fround(Math.sinh((i - 10_000) / 1000)));
      const body = "let z = phasor(input[i]); output[2u * i] = z.x; output[2u * i + 1u] = z.y;";
      const z = await runKernel(on.engine, { files, body, input, words: 2 });
      const errors = input.map(
        (x, i) => largestGap(z.slice(2 * i, 2 * i + 2), [Math.cos(x), Math.sin(x)]) - 1e-7 * Math.abs(x),
      );
      expect(largest(errors)).toBeLessThan(3e-7);
    });

    test("pnorm has a relative error under 1e-5 out to 6 standard deviations", async () => {
      const input = sequence(49, (i) => (i - 24) / 4);
      const p = await runKernel(on.engine, {
        files: ["formula/functions.wgsl"],
        body: "output[i] = pnorm(input[i]);",
        input,
      });
      expect(largest(input.map((x, i) => Math.abs(p[i] / simpson(normalDensity, -12, x, 4000) - 1)))).toBeLessThan(
        1e-5,
      );
    });
  },
  [32],
);
