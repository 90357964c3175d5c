/** What options and whole commands cost, and how the cpu engine scales. */

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import type { Engine } from "../src/engine/engine.ts";
import { openEngine } from "../src/engine/open.ts";
import { allottedThreads } from "../src/engine/threads.ts";
import { command, medianOf, newFolder, print, ROOT, rounded, throughput, workload } from "./timing.ts";

export async function samplers(engine: Engine): Promise<void> {
  const rows = [];
  for (const name of ["yield", "theo"]) {
    const laplace = workload(name).replace("sampler: rwm", "sampler: laplace");
    const [walk, fit] = [await throughput(engine, workload(name)), await throughput(engine, laplace)];
    const withInference = await throughput(engine, laplace.replace("inference: false", "inference: true"));
    rows.push([name, (walk / fit).toFixed(2), (fit / withInference - 1).toFixed(2)]);
  }
  print(["ratio of times", "Laplace / random walk", "inference / Laplace fit"], rows);
}

const IDLE_SCRIPTS = {
  "idle.R": "fit <- function(data) c(base = 1)",
  "idle.py": "def fit(data): return {'base': 1}",
  "idle.mjs": "export const fit = () => ({ base: 1 });",
};

/** What ranef adds to a script, shown by one that does nothing. */
export async function scripts(): Promise<void> {
  const engine = await openEngine("cpu", { threads: 1 });
  const rows = [];
  for (const [name, text] of Object.entries(IDLE_SCRIPTS)) {
    const file = join(newFolder(), name);
    writeFileSync(file, text);
    const study = stringify({ ...parse(workload("fits/growth")), methods: { idle: { type: "script", file } } });
    const rate = await throughput(engine, study).catch(({ message }) => console.error(message));
    rows.push([name, rate ? rounded(1000 / rate) : "not run"]);
  }
  print(["a script that does nothing, on one thread", "ms a replicate"], rows);
  await engine.close();
}

export async function commands({ name }: Engine): Promise<void> {
  const rows = [["--help", (await medianOf(9, () => command(["--help"]))).toFixed(2), ""]];
  for (const study of ["ou-mise.yaml", "wheat-convergence.yaml"]) {
    const timed = (env: Record<string, string>) =>
      medianOf(5, (out) => command(["run", join(ROOT, "studies", study), "--engine", name, "--out", out], env));
    rows.push([`run ${study}`, (await timed({})).toFixed(2), (await timed({ RANEF_CACHE: "off" })).toFixed(2)]);
  }
  print(["whole command", "seconds", "with no kernel cache"], rows);
}

export async function cores(): Promise<void> {
  const counts = [...new Set([1, 2, 4, 8, 16, allottedThreads()])].filter((count) => count <= allottedThreads());
  const rates: number[][] = [];
  for (const threads of counts) {
    const engine = await openEngine("cpu", { threads });
    rates.push([await throughput(engine, workload("yield")), await throughput(engine, workload("short"))]);
    await engine.close();
  }
  const cells = (i: number): string[] =>
    rates[i].map((rate, j) => `${rounded(rate)} (${Math.round((100 * rate) / rates[0][j] / counts[i])}%)`);
  print(
    ["threads", "yield (efficiency)", "short (efficiency)"],
    counts.map((threads, i) => [`${threads}`, ...cells(i)]),
  );
}
