import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runSections } from "../../bench/sections.ts";
import { newFolder } from "../support/studies.ts";

const saved = (folder) =>
  Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "utf8")]));

test("each section of the benchmark is saved, whether or not another fails", async () => {
  const folder = newFolder();
  const script =
    "const name = process.env.RANEF_BENCH_SECTION; console.log(name); process.exitCode = Number(name === 'bad')";
  expect(await runSections(["-e", script], ["bad", "good"], folder, Infinity)).toBe(false);
  expect(saved(folder)).toEqual({ "bad.txt": "bad\nUnfinished: failed.\n", "good.txt": "good\n" });
});

test("sections that never end are stopped with their peers, and the last is not started", async () => {
  const folder = newFolder();
  // The peer shares the section's output, which stays open for as long as it lives.
  const script =
    "child_process.spawnSync(process.execPath, ['-e', 'setInterval(() => {}, 1000)'], { stdio: 'inherit' })";
  expect(await runSections(["-e", script], ["a", "b", "c", "d", "e"], folder, 1)).toBe(true);
  expect(saved(folder)["a.txt"]).toBe("Unfinished: out of time.\n");
  expect(saved(folder)).not.toHaveProperty(["e.txt"]);
});
