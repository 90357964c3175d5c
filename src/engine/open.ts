import { InputError } from "../errors.ts";
import type { Engine, EngineName } from "./engine.ts";
import { findFault } from "./self-test.ts";
import { findAdapter } from "./webgpu/adapter.ts";
import { WebGpuEngine } from "./webgpu/engine.ts";
import { mayHaveGpu, surveyAdapters } from "./webgpu/survey.ts";

interface EngineOptions {
  /** For the cpu engine. By default, as many as this process may use. */
  threads?: number;
  /** Whether it builds native code for every kernel before that runs, and not only once it pays. */
  waitsForNative?: boolean;
  /** The gpu engine's workgroup size, a power of two. By default, the adapter's subgroup size or 32. */
  lanes?: number;
}

/** `auto` takes a hardware GPU that passes its self-test, and the cpu engine otherwise. */
export async function openEngine(name: EngineName | "auto", options: EngineOptions = {}): Promise<Engine> {
  if (name === "gpu") return openGpu(options);
  // The threads start while the search goes on, since each takes about as long as a small study.
  const survey = name === "auto" && mayHaveGpu() ? surveyAdapters() : undefined;
  const cpu = new (await import("./cpu/engine.ts")).CpuEngine(options.threads, options.waitsForNative);
  const gpu = (await survey)?.kind === "hardware" ? await openGpu(options).catch(() => undefined) : undefined;
  if (gpu) await cpu.close();
  return gpu ?? cpu;
}

async function openGpu({ lanes }: EngineOptions): Promise<Engine> {
  const unusable = (reason: string): InputError =>
    new InputError(`The gpu engine cannot run: ${reason}. Use --engine cpu.`);
  const adapter = await findAdapter().catch((error: Error) => {
    throw unusable(`Dawn does not load (${error.message})`);
  });
  if (!adapter) throw unusable("there is no WebGPU adapter");
  const engine = await WebGpuEngine.open(adapter, lanes);
  const fault = await findFault(engine).catch((error: Error) => error.message);
  if (!fault) return engine;
  await engine.close();
  throw unusable(`${engine.device} failed its self-test, because ${fault}`);
}
