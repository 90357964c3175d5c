import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { Engine } from "../src/engine/engine.ts";
import { formatTable } from "../src/report/text.ts";
import { type Run, runStudy } from "../src/run/run-study.ts";
import { stopwatch } from "../src/run/trial.ts";
import { MOST_REPLICATES } from "../src/study/schema.ts";
import { parseStudy } from "../src/study/study.ts";

export const ROOT = resolve(import.meta.dirname, "..");
export const SHARED = resolve(process.env.SHARED ?? join(ROOT, "../shared"));
/** A run this long keeps any device full. */
const RUN_SECONDS = 2;

const scratch = mkdtempSync(join(tmpdir(), "ranef-bench-"));
process.once("exit", () => rmSync(scratch, { recursive: true }));

export const newFolder = (): string => mkdtempSync(join(scratch, "case-"));

export const workload = (name: string): string => readFileSync(join(ROOT, "bench/workloads", `${name}.yaml`), "utf8");

export const rounded = (value: number): string =>
  Number(value.toPrecision(3)).toLocaleString("en-US", { maximumFractionDigits: 6 });

export const print = (head: string[], rows: string[][]): void => console.log(`\n${formatTable(head, rows, 1)}`);

export async function secondsFor(action: (out: string) => unknown): Promise<number> {
  const out = newFolder();
  const begun = performance.now();
  await action(out);
  const seconds = (performance.now() - begun) / 1000;
  rmSync(out, { recursive: true });
  return seconds;
}

export async function medianOf(runs: number, action: (out: string) => unknown): Promise<number> {
  const seconds: number[] = [];
  while (seconds.length < runs) seconds.push(await secondsFor(action));
  return seconds.sort((a, b) => a - b)[runs >> 1];
}

/** From a study's text to its Arrow files on disk. */
export const runText = (engine: Engine, study: string, out: string, replicates?: number): Promise<Run> =>
  runStudy(parseStudy(study, "bench.yaml", { replicates }), { name: engine.name, open: async () => engine }, out);

/** How many replicates take about RUN_SECONDS, once the kernels are compiled. */
async function warmReplicates(engine: Engine, study: string): Promise<{ replicates: number; seconds: number }> {
  const secondsOf = (replicates: number) => secondsFor((out) => runText(engine, study, out, replicates));
  const unit = engine.name === "cpu" ? engine.concurrency : 1;
  await secondsOf(1);
  let [replicates, seconds] = [unit, await secondsOf(unit)];
  for (;;) {
    const hasBuilt = await engine.settled?.();
    if (!hasBuilt && (seconds >= RUN_SECONDS / 2 || replicates >= MOST_REPLICATES)) return { replicates, seconds };
    replicates = Math.min(unit * Math.ceil((replicates / unit) * Math.min(RUN_SECONDS / seconds, 16)), MOST_REPLICATES);
    seconds = await secondsOf(replicates);
  }
}

/** Warm replicates per second. */
export async function throughput(engine: Engine, study: string, runs = 3): Promise<number> {
  const { replicates, seconds } = await warmReplicates(engine, study);
  return replicates / (runs === 1 ? seconds : await medianOf(runs, (out) => runText(engine, study, out, replicates)));
}

/** For one warm replicate, over all threads. */
export async function cpuSeconds(engine: Engine, study: string): Promise<number> {
  const { replicates } = await warmReplicates(engine, study);
  const clock = stopwatch();
  await runText(engine, study, newFolder(), replicates);
  return clock().all / replicates;
}

const REPORTS_MEMORY =
  'data:text/javascript,process.on("exit",()=>process.stdout.write("\\n"+process.resourceUsage().maxRSS))';

/** Runs the command, from the start of its process to its end. */
export function command(
  args: string[],
  env: Record<string, string> = {},
): { seconds: number; mebibytes: number; stdout: string } {
  const begun = performance.now();
  const options = { encoding: "utf8", stdio: "pipe", maxBuffer: 2 ** 30, env: { ...process.env, ...env } } as const;
  const printed = execFileSync(
    process.execPath,
    ["--import", REPORTS_MEMORY, join(ROOT, "dist/ranef.js"), ...args],
    options,
  );
  const end = printed.lastIndexOf("\n");
  return {
    seconds: (performance.now() - begun) / 1000,
    mebibytes: Number(printed.slice(end)) / 1024,
    stdout: printed.slice(0, end),
  };
}
