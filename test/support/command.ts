import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { stringify } from "yaml";
import { newFolder, ROOT, writeFile } from "./studies.ts";

export const COMMAND = join(ROOT, "dist/ranef.js");

export const studyFile = (settings, name = "study.yaml") => writeFile(name, stringify(settings));

/** Runs the command in a new, empty folder. */
export function ranef(...args) {
  const cwd = newFolder();
  return { cwd, ...spawnSync(process.execPath, [COMMAND, ...args], { cwd, encoding: "utf8", maxBuffer: 2 ** 28 }) };
}

/** Starts a Node program. `ended` gives its exit code and all that it printed. */
export function startNode(...args) {
  const child = spawn(process.execPath, args, { cwd: newFolder() });
  const printed = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].on("data", (text) => {
      printed[stream] += text;
    });
  }
  return { child, printed, ended: once(child, "close").then(([status]) => ({ status, ...printed })) };
}

/** The test's own time limit bounds the wait. */
export async function until(condition, gap = 20) {
  while (!(await condition())) await setTimeout(gap);
}
