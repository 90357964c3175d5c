/** Runs each section in a process of its own, so that one that hangs or crashes costs no other its figures. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { constants, tmpdir } from "node:os";
import { join } from "node:path";

/** Of the whole time, for any one section. */
const LARGEST_SHARE = 0.4;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Prints what the section prints, and saves it in `file` as it comes. */
async function runSection(
  command: string[],
  name: string,
  file: string,
  seconds: number,
): Promise<"done" | "failed" | "out of time"> {
  const scratch = mkdtempSync(join(tmpdir(), "ranef-section-"));
  const env = { ...process.env, RANEF_BENCH_SECTION: name, TMPDIR: scratch };
  // In a process group, so that the peers that it starts can be ended with it. Windows has no such groups.
  const detached = process.platform !== "win32";
  const child = spawn(process.execPath, command, { env, detached, stdio: ["ignore", "pipe", "inherit"] });
  const kill = (): void => {
    if (child.pid && child.exitCode === null && !child.signalCode)
      process.kill(detached ? -child.pid : child.pid, "SIGKILL");
  };
  const tidy = (): void => rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
  const leave = (signal: NodeJS.Signals): void => {
    kill();
    tidy();
    process.exit(128 + constants.signals[signal]);
  };
  for (const signal of SIGNALS) process.on(signal, leave);
  const limit = seconds < Infinity ? AbortSignal.timeout(Math.ceil(1000 * seconds)) : undefined;
  limit?.addEventListener("abort", kill);
  child.stdout.on("data", (text) => {
    process.stdout.write(text);
    appendFileSync(file, text);
  });
  const [status] = await once(child, "close");
  for (const signal of SIGNALS) process.off(signal, leave);
  tidy();
  return status === 0 ? "done" : limit?.aborted ? "out of time" : "failed";
}

/** `command` is Node's arguments for the section in RANEF_BENCH_SECTION. Returns whether none failed. */
export async function runSections(
  command: string[],
  names: string[],
  folder: string,
  seconds: number,
): Promise<boolean> {
  const end = performance.now() + 1000 * seconds;
  mkdirSync(folder, { recursive: true });
  const unfinished: string[] = [];
  let isSound = true;
  for (const name of names) {
    const [file, left] = [join(folder, `${name}.txt`), (end - performance.now()) / 1000];
    if (left <= 0) {
      unfinished.push(`${name} (not started)`);
      continue;
    }
    console.log(`\n== ${name}`);
    writeFileSync(file, "");
    const outcome = await runSection(command, name, file, Math.min(left, LARGEST_SHARE * seconds));
    if (outcome === "done") continue;
    appendFileSync(file, `Unfinished: ${outcome}.\n`);
    unfinished.push(`${name} (${outcome})`);
    isSound &&= outcome !== "failed";
  }
  console.log(`\nSaved in ${folder}.`);
  if (unfinished.length > 0)
    console.log(`Unfinished: ${unfinished.join(", ")}. A section that is named has no time limit.`);
  return isSound;
}
