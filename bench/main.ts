/** `npm run bench -- [auto|gpu|cpu] [SECTION…]`. docs/performance.md explains the figures. */

import { cpus } from "node:os";
import { join } from "node:path";
import type { Engine, EngineName } from "../src/engine/engine.ts";
import { openEngine } from "../src/engine/open.ts";
import { commands, cores, samplers, scripts } from "./costs.ts";
import { fits } from "./fits.ts";
import { gpujs, jax, nlmixr2 } from "./peers.ts";
import { runSections } from "./sections.ts";
import { loading, results, scenarios } from "./sweeps.ts";
import { ROOT } from "./timing.ts";
import { wide } from "./wide.ts";

const SECTIONS: Record<string, (engine: Engine) => Promise<void>> = {
  fits,
  jax,
  nlmixr2,
  gpujs,
  samplers,
  scripts,
  commands,
  cores,
  scenarios,
  results,
  loading,
  wide,
};

/** With the build, this is under eight minutes. */
const GPU_SECONDS = 450;
/** These come first on a GPU, since the last may not get their turn. */
const FOREMOST = ["jax", "scenarios", "samplers", "commands", "wide"];
const WITHOUT_GPU = ["cores", "loading", "scripts"];
const GPU_SECTIONS = [...new Set([...FOREMOST, ...Object.keys(SECTIONS)])].filter(
  (name) => !WITHOUT_GPU.includes(name),
);

const args = process.argv.slice(2);
const choice = (["auto", "gpu", "cpu"].includes(args[0]) ? args.shift() : "auto") as EngineName | "auto";
const unknown = args.find((name) => !(name in SECTIONS));
if (unknown) throw new Error(`There is no section ${unknown}. Choose from ${Object.keys(SECTIONS).join(", ")}.`);

const engine = await openEngine(choice);
if (process.env.RANEF_BENCH_SECTION) {
  console.log(`${engine.name} engine: ${engine.device}. ${cpus()[0].model}, Node ${process.versions.node}.`);
  await SECTIONS[process.env.RANEF_BENCH_SECTION](engine);
  await engine.close();
} else {
  await engine.close();
  const isLimited = engine.name === "gpu" && args.length === 0;
  const names = isLimited ? GPU_SECTIONS : args.length > 0 ? args : Object.keys(SECTIONS);
  const folder = process.env.RANEF_BENCH_OUT ?? join(ROOT, "results", `bench-${engine.name}`);
  const command = [...process.execArgv, process.argv[1], engine.name];
  if (!(await runSections(command, names, folder, isLimited ? GPU_SECONDS : Infinity))) process.exitCode = 1;
}
