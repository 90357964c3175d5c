import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { Engine } from "../src/engine/engine.ts";
import { runStudy } from "../src/run/run-study.ts";
import { MOST_REPLICATES } from "../src/study/schema.ts";
import { parseStudy } from "../src/study/study.ts";

export const ROOT = resolve(import.meta.dirname, "..");
/** A run this long keeps any device full. */
const RUN_SECONDS = 2;

async function secondsFor(action: (out: string) => unknown): Promise<number> {
  const out = mkdtempSync(join(tmpdir(), "ranef-bench-"));
  const begun = performance.now();
  await action(out);
  const seconds = (performance.now() - begun) / 1000;
  rmSync(out, { recursive: true });
  return seconds;
}

async function medianOfThree(action: (out: string) => unknown): Promise<number> {
  const seconds = [await secondsFor(action), await secondsFor(action), await secondsFor(action)];
  return seconds.sort((a, b) => a - b)[1];
}

/** Warm replicates per second, from the study's text to its Arrow files on disk. */
export async function throughput(engine: Engine, study: string): Promise<number> {
  const running = (replicates: number) => (out: string) =>
    runStudy(parseStudy(study, "bench.yaml", { replicates }), { name: engine.name, open: async () => engine }, out);
  let replicates = 2;
  await secondsFor(running(replicates));
  for (let seconds = 0; seconds < RUN_SECONDS / 4 && replicates < MOST_REPLICATES; ) {
    seconds = await secondsFor(running(replicates));
    replicates = Math.min(Math.ceil(replicates * Math.min(RUN_SECONDS / seconds, 16)), MOST_REPLICATES);
  }
  return replicates / (await medianOfThree(running(replicates)));
}

/** Seconds for `ranef run`, from the start of its process to its end. */
export function commandSeconds(study: string, engine: string): Promise<number> {
  const command = [join(ROOT, "dist/ranef.js"), "run", join(ROOT, "studies", study), "--engine", engine, "--out"];
  return medianOfThree((out) => execFileSync(process.execPath, [...command, out], { stdio: "ignore" }));
}
