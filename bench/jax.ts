import { spawnSync } from "node:child_process";
import { join, resolve } from "node:path";
import type { EngineName } from "../src/engine/engine.ts";
import { ROOT } from "./timing.ts";

const PEERS = join(resolve(process.env.SHARED ?? join(ROOT, "../shared")), "peers");
const PYTHON = process.env.RANEF_JAX_PYTHON ?? "python3";

/** Batch sizes to try. The best counts. */
const SIZES: Record<string, Record<EngineName, number[]>> = {
  yield: { cpu: [64, 256], gpu: [16_384, 65_536] },
  theo: { cpu: [64, 256], gpu: [16_384, 65_536] },
  short: { cpu: [256, 1024], gpu: [262_144, 1_048_576] },
  long: { cpu: [2, 4], gpu: [1024, 4096] },
};

/** JAX's warm replicates per second on the same kind of device, or undefined where it cannot run there. */
export function jaxThroughput(workload: string, engine: EngineName): number | undefined {
  const script = join(PEERS, workload === "yield" || workload === "theo" ? "jax_saem.py" : "jax_deconvolution.py");
  const env = { ...process.env, JAX_PLATFORMS: engine === "cpu" ? "cpu" : "cuda", PYTHONDONTWRITEBYTECODE: "1" };
  const { status, stdout } = spawnSync(PYTHON, [script, workload, ...SIZES[workload][engine].map(String)], {
    env,
    encoding: "utf8",
  });
  if (status !== 0) return undefined;
  const runs: { replicates: number; warm_s: number }[] = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  return Math.max(...runs.map(({ replicates, warm_s }) => replicates / warm_s));
}
