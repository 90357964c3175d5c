/** ranef beside JAX, nlmixr2 and gpu.js. */

import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Engine, EngineName } from "../src/engine/engine.ts";
import { openEngine } from "../src/engine/open.ts";
import { directSurface } from "./gpu-js.ts";
import { command, medianOf, newFolder, print, ROOT, rounded, SHARED, throughput, workload } from "./timing.ts";

/** Batch sizes to try. The best counts. */
const SIZES: Record<string, Record<EngineName, number[]>> = {
  yield: { cpu: [64, 256], gpu: [16_384, 65_536] },
  theo: { cpu: [64, 256], gpu: [16_384, 65_536] },
  short: { cpu: [256, 1024], gpu: [262_144, 1_048_576] },
  long: { cpu: [2, 4], gpu: [1024, 4096] },
};

/** What a peer prints, or undefined where it cannot run, with the end of its complaint shown. */
export function outputOf(program: string, args: string[], env: Record<string, string>): string[] | undefined {
  const { status, stdout, stderr, error } = spawnSync(program, args, {
    env: { ...process.env, ...env },
    encoding: "utf8",
  });
  if (status === 0) return stdout.trim().split("\n");
  console.error(error?.message ?? stderr.trim().split("\n").slice(-4).join("\n"));
  return undefined;
}

/** JAX's warm replicates per second on the same kind of device, or undefined where it cannot run there. */
function jaxThroughput(name: string, engine: EngineName): number | undefined {
  const script = join(SHARED, "peers", name === "yield" || name === "theo" ? "jax_saem.py" : "jax_deconvolution.py");
  const env = { JAX_PLATFORMS: engine === "cpu" ? "cpu" : "cuda", PYTHONDONTWRITEBYTECODE: "1" };
  const lines = outputOf(
    process.env.RANEF_JAX_PYTHON ?? "python3",
    [script, name, ...SIZES[name][engine].map(String)],
    env,
  );
  const runs = lines?.map((line): { replicates: number; warm_s: number } => JSON.parse(line));
  return runs && Math.max(...runs.map(({ replicates, warm_s }) => replicates / warm_s));
}

/** nlmixr2's fits per second on one core, for the workload's first replicate. */
function nlmixr2Throughput(name: string): number | undefined {
  const data = join(newFolder(), "data.csv");
  writeFileSync(data, command(["simulate", join(ROOT, "bench/workloads", `${name}.yaml`), "--engine", "cpu"]).stdout);
  const env = { OMP_NUM_THREADS: "1", OPENBLAS_NUM_THREADS: "1" };
  const lines = outputOf(process.env.RANEF_RSCRIPT ?? "Rscript", [join(ROOT, "bench/nlmixr2.R"), name, data], env);
  return lines && 1 / Number(lines.at(-1));
}

const beside = (name: string, ours: number, theirs?: number): string[] => [
  ...[name, rounded(ours)],
  ...(theirs ? [rounded(theirs), `${rounded(ours / theirs)}x`] : ["not run", ""]),
];

export async function jax(engine: Engine): Promise<void> {
  const rows = [];
  for (const name of Object.keys(SIZES))
    rows.push(beside(name, await throughput(engine, workload(name)), jaxThroughput(name, engine.name)));
  print(["replicates a second", "ranef", "JAX", "ratio"], rows);
}

/** On the cpu engine both sides get one core. A GPU is set against one core of nlmixr2's. */
export async function nlmixr2(engine: Engine): Promise<void> {
  const own = engine.name === "cpu" ? await openEngine("cpu", { threads: 1 }) : engine;
  const rows = [];
  for (const name of ["yield", "theo", "theo-ode", "michaelis"])
    rows.push(beside(name, await throughput(own, workload(name)), nlmixr2Throughput(name)));
  print([`fits a second, ${own.name === "cpu" ? "one core" : "gpu"}`, "ranef", "nlmixr2, one core", "ratio"], rows);
  if (own !== engine) await own.close();
}

/** All 18 estimators of `short` at 201 points. gpu.js's time does not depend on the values of Z. */
export async function gpujs(engine: Engine): Promise<void> {
  const own = engine.name === "cpu" ? await openEngine("cpu", { threads: 1 }) : engine;
  const ours = await throughput(own, `${workload("short").replace(/^ +oracle.*\n/m, "")}keep: { surface: 10000000 }`);
  const spaced = (length: number, end: number): number[] => Array.from({ length }, (_, i) => (end * (i + 1)) / length);
  const theirs = await medianOf(3, () =>
    directSurface(Array(18).fill(spaced(240, 2)), spaced(18, 81), spaced(18, 1e-3), spaced(201, 2)),
  );
  print(["surfaces a second", "ranef", "gpu.js, one core", "ratio"], [beside("short", ours, 1 / theirs)]);
  if (own !== engine) await own.close();
}
