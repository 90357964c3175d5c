import { readdirSync } from "node:fs";
import { join, parse } from "node:path";
import { describe, expect, test } from "vitest";
import { withError } from "../../src/report/text.ts";
import { ranef } from "../support/command.ts";
import { hasGpu } from "../support/engines.ts";
import { canRun } from "../support/scripts.ts";
import { column, hasShared, ROOT, readRows, sharedData, where, writeFile } from "../support/studies.ts";

const study = (name) => join(ROOT, "studies", name);

test("run prints the summary on standard output, says the rest on standard error, and writes results/NAME", () => {
  const { cwd, status, stdout, stderr } = ranef("run", study("ou-mise.yaml"));
  expect(status).toBe(0);
  const [{ value, mcse }] = where(readRows(join(cwd, "results/ou-mise/summary.arrow")), {
    term: "ise",
    measure: "mean",
  });
  expect(stdout).toMatch(/^MISE\nmodel\.effect +adaptive +oracle +oracle − adaptive +n/);
  expect(stdout).toContain(withError(value, mcse));
  expect(stderr).toMatch(/^ou-mise: 2 scenarios on the [cg]pu engine/m);
  expect(readRows(join(cwd, "results/ou-mise/replicates.arrow"))).toHaveLength(400);
});

const FILES = readdirSync(join(ROOT, "studies"));
const isRunnable = (name) =>
  name.endsWith(".yaml") && FILES.every((file) => parse(file).name !== parse(name).name || canRun(file));

test.each(FILES.filter(isRunnable))("studies/%s runs, and no replicate fails", (name) => {
  const { cwd, status, stderr } = ranef("run", study(name), "--replicates", "2", "--engine", "cpu", "--out", "out");
  expect(status, stderr).toBe(0);
  expect(new Set(column(readRows(join(cwd, "out/replicates.arrow")), "status"))).toEqual(new Set(["ok"]));
});

test("95% intervals cover in the shipped study of 200 subjects", () => {
  const { cwd } = ranef("run", study("coverage.yaml"), "--replicates", "400", "--engine", "cpu", "--out", "out");
  const coverages = where(readRows(join(cwd, "out/summary.arrow")), { measure: "coverage" });
  expect(coverages.length).toBeGreaterThan(6);
  for (const { term, value, n } of coverages) {
    expect(n).toBe(400);
    expect(Math.abs(value - 0.95), term).toBeLessThan(4 * Math.sqrt((0.95 * 0.05) / n));
  }
});

describe.skipIf(!hasShared)("--data", () => {
  test.each([
    ["ou-neuronal.yaml", "neuronal.csv.gz", /^m +41\.903\ns +148\.15\ntau +0\.08/m],
    ["wheat.yaml", "yield.csv", /beta_Xmax_soil.nitrogen +-1\.[12]/],
    ["wheat-convergence.yaml", "yield.csv", /Ymax +9\.2/],
    ["wheat-samplers.yaml", "yield.csv", /mjsd_Ymax .* 0\.04\d*$/m],
    ["theophylline.yaml", "theo.csv", /CL +2\.7/],
  ])("%s fits %s", (name, file, expected) => {
    expect(
      ranef("run", study(name), "--data", sharedData(file), "--replicates", "1", "--engine", "cpu").stdout,
    ).toMatch(expected);
  });
});

test("check lists the scenarios and writes nothing", () => {
  const { cwd, stdout } = ranef("check", study("ou-mise.yaml"));
  expect(stdout).toMatch(/240 subjects, 2,000 steps, 18 pairs[\s\S]*2 scenarios, 2 methods, 400 fits/);
  expect(readdirSync(cwd)).toEqual([]);
});

test("devices tests each engine that there is", () => {
  const { status, stdout } = ranef("devices");
  expect(status).toBe(0);
  expect(stdout).toMatch(/^cpu +WebAssembly SIMD.* passed$/m);
  expect(stdout).toMatch(hasGpu ? /^gpu .* passed$/m : /^gpu +no WebGPU adapter/m);
});

test.each([
  [["run", "absent.yaml"], /^Cannot read absent.yaml: no such file/],
  [
    ["run", writeFile("bad.yaml", "model: { type: ou }\nmethod: {}")],
    /bad\.yaml:2:1: Unknown key "method"\. Did you mean "methods"\?\n {2}method: \{\}\n {2}\^/,
  ],
  [["run", study("ou-mise.yaml"), "--replicates", "0"], /--replicates takes a whole number/],
  [["run", study("ou-mise.yaml"), "--engine", "tpu"], /Choices: "auto", "gpu", "cpu"/],
  [["rnu"], /Did you mean run\?/],
])("bad input %# exits with 2 and a message, and writes nothing", (args, message) => {
  const { cwd, status, stdout, stderr } = ranef(...args);
  expect({ status, stdout, files: readdirSync(cwd) }).toEqual({ status: 2, stdout: "", files: [] });
  expect(stderr).toMatch(message);
});
