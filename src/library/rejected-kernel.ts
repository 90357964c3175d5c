import type { Engine } from "../engine/engine.ts";
import { KernelRejected } from "../engine/webgpu/engine.ts";
import { type Controls, type EngineSource, type Run, runStudy } from "../run/run-study.ts";
import type { Study } from "../study/study.ts";
import type { EngineOptions } from "./engine-choice.ts";

/** Stops at the first kernel that the GPU will not compile, says so, and returns nothing. */
export async function runUnlessRejected(
  study: Study,
  source: EngineSource,
  out: string,
  options: Controls & EngineOptions,
): Promise<Run | undefined> {
  const rejection = new AbortController();
  const open = async (): Promise<Engine> => {
    const engine = await source.open();
    const compile: Engine["compile"] = (...kernel) =>
      engine.compile(...kernel).catch((error) => {
        if (error instanceof KernelRejected) rejection.abort(error);
        throw error;
      });
    return new Proxy(engine, { get: (_, key) => (key === "compile" ? compile : Reflect.get(engine, key)) });
  };
  const signal = AbortSignal.any([rejection.signal, ...(options.signal ? [options.signal] : [])]);
  const run = await runStudy(study, { ...source, open }, out, { ...options, signal });
  if (!rejection.signal.aborted || options.signal?.aborted) return run;
  options.onNote?.(`Taking the cpu engine. ${rejection.signal.reason.reason}.`);
  return undefined;
}
