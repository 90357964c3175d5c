import { spawnSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { bareCode } from "../../src/engine/code-version.ts";
import { check } from "../../src/index.ts";
import { runStudy } from "../../src/run/run-study.ts";
import { COMMAND, startNode, studyFile, until } from "../support/command.ts";
import { useEngine } from "../support/engines.ts";
import { DENSITIES, LINES } from "../support/examples.ts";
import { sequence } from "../support/statistics.ts";
import { newFolder, ROOT, runInto, studyOf } from "../support/studies.ts";

const cpu = useEngine("cpu");

test("before it computes an earlier release's work again, a run says how much and why", async () => {
  const out = newFolder();
  cpSync(join(ROOT, "test/fixtures/0.2.0"), out, { recursive: true });
  const { child, printed, ended } = startNode(COMMAND, "run", join(ROOT, "test/fixtures/study.yaml"), "--out", out);
  await until(() => printed.stderr.split("\n").length > 2 || child.exitCode !== null);
  child.kill();
  const { stderr } = await ended;
  expect(stderr.split("\n")[1]).toMatch(
    /^Computing 24 stored fits again, because the numerical code of this ranef differs/,
  );
});

test.each([
  [
    { seed: 2, replicates: 40 },
    { fits: 120, reason: "the study has changed in seed" },
  ],
  [{ keep: { curves: 5 } }, { fits: 8, reason: "the study has changed in keep" }],
  [
    {
      methods: { ...DENSITIES.methods, adaptive: { type: "deconvolution", kappa: 1 } },
      sweep: { "design.subjects": [50, 60] },
    },
    { fits: 30, reason: "the study has changed in methods.adaptive" },
  ],
  [{ replicates: 40, sweep: { "design.subjects": [30, 50, 60] } }, undefined],
])("after the change %j, it counts only the fits that it had", async (change, repeats) => {
  const [out, onStart] = [newFolder(), vi.fn()];
  await runInto(out, cpu.engine, DENSITIES);
  await runInto(out, cpu.engine, { ...DENSITIES, ...change }, { onStart });
  expect(onStart.mock.calls[0][0].repeats).toEqual(repeats);
});

test("a shader's comments and layout are not part of its version, and its code is", () => {
  const bare = bareCode("fn f() -> f32 { return 1.0 / 2.0; }");
  expect(bareCode("// Half.\nfn f() -> f32 {\n  return 1.0 /* one */ / 2.0; // exact\n}\n")).toBe(bare);
  expect(bareCode("fn f() -> f32 { return 1.0 / 3.0; }")).not.toBe(bare);
});

test("a signal stops a run whose kernel never comes", async () => {
  const stopping = new AbortController();
  const compile = () => new Promise(() => stopping.abort());
  const engine = Object.create(cpu.engine, { compile: { value: compile } });
  const source = { name: "cpu", open: async () => engine };
  expect(await runStudy(studyOf(LINES), source, newFolder(), { signal: stopping.signal })).toMatchObject({
    complete: false,
    computed: 0,
  });
});

test("Ctrl-C does not wait for the compiler", async () => {
  const names = sequence(12, (i) => `k${i}`);
  const terms = sequence(100, (i) => `exp(-k${i % 12} * t * ${1 + i / 100}) * sin(k${(5 * i + 1) % 12} * t + ${i})`);
  const parameters = Object.fromEntries(names.map((name) => [name, { value: 1, sd: 0.2 }]));
  const study = studyFile({ ...LINES, model: { ...LINES.model, predict: terms.join(" + "), parameters } });
  const cache = newFolder();
  vi.stubEnv("RANEF_CACHE", cache);
  const { child, printed, ended } = startNode(COMMAND, "run", study, "--engine", "cpu");
  vi.unstubAllEnvs();
  await until(() => printed.stderr.includes("on the cpu engine"));
  child.kill("SIGINT");
  expect(await ended).toMatchObject({ status: 130, stderr: expect.stringMatching(/Computed nothing.\nStopped early/) });
  expect(readdirSync(cache).some((name) => readFileSync(join(cache, name)).length > 1e6)).toBe(false);
});

test("a run goes on to its end when its output and its log are closed", async () => {
  const out = newFolder();
  const { child, ended } = startNode(COMMAND, "run", studyFile(DENSITIES), "--out", out, "--engine", "cpu");
  child.stdout.destroy();
  child.stderr.destroy();
  expect((await ended).status).toBe(0);
  expect(existsSync(join(out, "summary.arrow"))).toBe(true);
  const simulating = startNode(COMMAND, "simulate", studyFile(DENSITIES), "--engine", "cpu");
  simulating.child.stdout.destroy();
  expect(await simulating.ended).toMatchObject({ status: 0, stderr: "" });
});

test("check holds no scenario's plan, and times real work", async () => {
  const methods = Object.fromEntries(sequence(10, (i) => [`m${i}`, { ...LINES.methods.walk, iterations: [4, 4 + i] }]));
  const study = studyFile({
    ...LINES,
    methods,
    replicates: 1,
    sweep: { "model.error.additive": { from: 0.2, to: 0.4, points: 1000 } },
  });
  // Their plans would take 130 MB.
  const { stdout } = spawnSync(process.execPath, ["--max-old-space-size=80", COMMAND, "check", study], {
    encoding: "utf8",
  });
  expect(stdout).toMatch(/1,000 scenarios, 10 methods, 10,000 fits.\nExpect roughly .* on disk.\n$/);
  expect((await check(DENSITIES)).isTimed).toBe(true);
});
