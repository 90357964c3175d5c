/** `npm run bench [-- auto|gpu|cpu]`. docs/performance.md explains the figures. */

import { readFileSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import type { EngineName } from "../src/engine/engine.ts";
import { openEngine } from "../src/engine/open.ts";
import { formatTable } from "../src/report/text.ts";
import { jaxThroughput } from "./jax.ts";
import { commandSeconds, ROOT, throughput } from "./timing.ts";

const choice = (process.argv[2] ?? "auto") as EngineName | "auto";
const engine = await openEngine(choice);
const workload = (name: string): string => readFileSync(join(ROOT, "bench/workloads", `${name}.yaml`), "utf8");
const rounded = (value: number): string => Number(value.toPrecision(3)).toLocaleString("en-US");
const print = (head: string[], rows: string[][]): void => console.log(`\n${formatTable(head, rows, 1)}`);

console.log(`${engine.name} engine: ${engine.device}. ${cpus()[0].model}, Node ${process.versions.node}.`);

const rates = new Map<string, number>();
const beside: string[][] = [];
for (const name of ["yield", "theo", "short", "long"]) {
  const [ours, theirs] = [await throughput(engine, workload(name)), jaxThroughput(name, engine.name)];
  rates.set(name, ours);
  beside.push([
    name,
    rounded(ours),
    ...(theirs ? [rounded(theirs), `${(ours / theirs).toFixed(1)}x`] : ["not run", ""]),
  ]);
}
print(["replicates a second", "ranef", "JAX", "ratio"], beside);
if (beside.some(([, , theirs]) => theirs === "not run"))
  console.log("JAX needs RANEF_JAX_PYTHON and the peers' scripts in SHARED.");

const costs: string[][] = [];
for (const name of ["yield", "theo"]) {
  const laplace = workload(name).replace("sampler: rwm", "sampler: laplace");
  const [fit, withInference] = [
    await throughput(engine, laplace),
    await throughput(engine, laplace.replace("inference: false", "inference: true")),
  ];
  costs.push([name, ((rates.get(name) as number) / fit).toFixed(2), (fit / withInference - 1).toFixed(2)]);
}
print(["ratio of times", "Laplace / random walk", "inference / Laplace fit"], costs);
await engine.close();

const commands: string[][] = [];
for (const study of ["ou-mise.yaml", "wheat-convergence.yaml"])
  commands.push([study, (await commandSeconds(study, choice)).toFixed(2)]);
print(["whole command", "seconds"], commands);
