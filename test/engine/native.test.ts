import { chmodSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { CacheEntry } from "../../src/engine/cpu/cache.ts";
import { INSTRUCTION_SETS } from "../../src/engine/native/prelude.ts";
import { Race } from "../../src/engine/native/race.ts";
import { Toolchain } from "../../src/engine/native/toolchain.ts";
import { openEngine } from "../../src/engine/open.ts";
import { runKernel, useEngine } from "../support/engines.ts";
import { generator, sequence } from "../support/statistics.ts";
import { newFolder, run } from "../support/studies.ts";
import { ASSORTED, randomKernels } from "./samples.ts";

const toolchain = await Toolchain.find();
toolchain?.close();
const available = INSTRUCTION_SETS.filter(({ macros }) => macros.every((macro) => toolchain?.macros.includes(macro)));

if (available.length === 0 && process.env.RANEF_REQUIRE_NATIVE)
  throw new Error("RANEF_REQUIRE_NATIVE is set, and no native code can be built");

afterEach(() => vi.unstubAllEnvs());

/** An engine looks for its compiler once, in its first dispatch. */
function useBackEnd(name) {
  const holder = useEngine("cpu", { waitsForNative: true });
  beforeAll(async () => {
    vi.stubEnv("RANEF_NATIVE", name);
    await runKernel(holder.engine, ASSORTED);
    expect(await holder.engine.settled()).toBe(name !== "off");
    vi.unstubAllEnvs();
  });
  return holder;
}

const STUDIES = {
  "an nlme study": {
    replicates: 7,
    model: {
      type: "nlme",
      predict: "A * exp(-k * t)",
      parameters: { A: { value: 10, sd: 0.3, distribution: "lognormal" }, k: { value: 0.3, sd: 0.1 } },
      error: { additive: 0.4 },
    },
    design: { subjects: 13, columns: { t: [0.5, 2, 4, 8] } },
    methods: { saem: { type: "saem" }, focei: { type: "focei" } },
  },
  "an Ornstein-Uhlenbeck study": {
    replicates: 7,
    model: { type: "ou", sigma: 0.1, alpha: 0.5, effect: "gamma(shape = 2, scale = 0.3)" },
    design: { subjects: 50, horizon: 1, step: 0.1 },
    methods: { auto: { type: "auto" }, deconvolution: { type: "deconvolution" } },
  },
};

const random = generator(2);
const EDGES = [0, -0, 0.5, -0.5, 1.5, 2.5, 1e-40, 3e9, -3e9, 5e9, 3e38, Infinity, -Infinity, NaN];
const ANY_FLOATS = [...EDGES, ...sequence(2000, () => random.normal() * 10 ** (4 * random.normal()))];
const VALUES = [
  ...["exp", "log", "sqrt", "sin", "cos", "round", "floor", "ceil", "trunc", "abs"].map((name) => `${name}(x)`),
  ...["min(x, y)", "max(x, y)", "x / y", "x * y + x", "f32(i32(x))", "f32(u32(x))", "f32(bitcast<u32>(x))"],
  ...["f32(x < y)", "f32(x >= y)", "f32(x != y)", "f32(u32(x) / u32(y))", "f32(u32(x) % u32(y))"],
];
const ARITHMETIC = {
  input: ANY_FLOATS,
  words: VALUES.length,
  body: `let x = input[i]; let y = input[(i * 5u + 3u) % count];
    ${VALUES.map((value, k) => `output[i * ${VALUES.length}u + ${k}u] = ${value};`).join("\n")}`,
};

const plain = useBackEnd("off");

describe.each(available.map(({ name }) => name))("%s", (name) => {
  const native = useBackEnd(name);

  test("runs random programs as JavaScript does", async () => {
    for (const { kernel, expected } of randomKernels(6, 3))
      expect(await runKernel(native.engine, kernel)).toEqual(expected);
  });

  test("gives WebAssembly's bits for structs, vectors and floats of every size", async () => {
    for (const kernel of [ASSORTED, ARITHMETIC])
      expect(await runKernel(native.engine, kernel)).toEqual(await runKernel(plain.engine, kernel));
  });

  test.each(Object.keys(STUDIES))("gives WebAssembly's tables for %s", async (study) => {
    const { replicates } = await run(native.engine, STUDIES[study]);
    expect(await native.engine.settled()).toBe(true);
    expect(replicates).toEqual((await run(plain.engine, STUDIES[study])).replicates);
  });
});

test.each([
  ["no compiler", undefined],
  ["a compiler that fails", `[ "$2" = -dM ] && echo ${INSTRUCTION_SETS[1].macros.join(" ")}`],
])("with %s, a long run stays on WebAssembly", async (_, script) => {
  const folder = newFolder();
  if (script) writeFileSync(join(folder, "cc"), `#!/bin/sh\n${script}`, { mode: 0o700 });
  vi.stubEnv("PATH", folder);
  const study = { ...STUDIES["an nlme study"], replicates: 200 };
  const engine = await openEngine("cpu");
  const { replicates } = await run(engine, study);
  expect(await engine.settled()).toBe(false);
  await engine.close();
  expect(replicates).toEqual((await run(plain.engine, study)).replicates);
});

test("cached code is private, and is passed over once another user could have written it", () => {
  const cache = join(newFolder(), "kernels");
  vi.stubEnv("RANEF_CACHE", cache);
  const code = Buffer.from([1, 2, 3]);
  new CacheEntry("AVX2").write({ code });
  expect([new CacheEntry("AVX2").read(), new CacheEntry("AVX-512").read()]).toEqual([{ code }, undefined]);
  chmodSync(join(cache, readdirSync(cache)[0]), 0o620);
  expect(new CacheEntry("AVX2").read()).toBeUndefined();
});

test.each([
  [0.5, true],
  [2, false],
])("native code that takes %d times as long is kept: %s", (ratio, isKept) => {
  const race = new Race();
  expect(race.isNativeFaster).toBeUndefined();
  race.add([1, ratio].map((seconds) => ({ seconds, vectors: 100 })));
  expect(race.isNativeFaster).toBe(isKept);
});
