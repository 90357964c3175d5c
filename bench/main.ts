/** `npm run bench -- [auto|gpu|cpu] [SECTION…]`. docs/performance.md explains the figures. */

import { cpus } from "node:os";
import type { Engine, EngineName } from "../src/engine/engine.ts";
import { openEngine } from "../src/engine/open.ts";
import { commands, cores, samplers } from "./costs.ts";
import { gpujs, jax, nlmixr2 } from "./peers.ts";
import { loading, results, scenarios } from "./sweeps.ts";
import { wide } from "./wide.ts";

const SECTIONS: Record<string, (engine: Engine) => Promise<void>> = {
  jax,
  nlmixr2,
  gpujs,
  samplers,
  commands,
  cores,
  scenarios,
  results,
  loading,
  wide,
};

const args = process.argv.slice(2);
const choice = (["auto", "gpu", "cpu"].includes(args[0]) ? args.shift() : "auto") as EngineName | "auto";
const unknown = args.find((name) => !(name in SECTIONS));
if (unknown) throw new Error(`There is no section ${unknown}. Choose from ${Object.keys(SECTIONS).join(", ")}.`);

const engine = await openEngine(choice);
console.log(`${engine.name} engine: ${engine.device}. ${cpus()[0].model}, Node ${process.versions.node}.`);
for (const name of args.length > 0 ? args : Object.keys(SECTIONS)) await SECTIONS[name](engine);
await engine.close();
