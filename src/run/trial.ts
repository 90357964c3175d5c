/** Times a little of a study's real work, to predict the whole. Times are the processor's, so other programs do not count. */

import { performance } from "node:perf_hooks";
import { cacheDirectory } from "../engine/cpu/cache.ts";
import { CpuEngine } from "../engine/cpu/engine.ts";
import type { Engine } from "../engine/engine.ts";
import type { Shader } from "../engine/shader.ts";
import type { Plan, Scenario } from "../study/plan.ts";
import { orAbandoned } from "./abandon.ts";
import type { Effort } from "./cost.ts";
import { Job } from "./job.ts";

const [MOST_SAMPLES, MOST_PROBES] = [8, 60];
/** No further scenario is tried after the first of these, and the one under way is given up at the second. */
const [SAMPLING_SECONDS, LONGEST_SECONDS] = [3, 20];
/** Long enough to be timed. */
const BATCH_SECONDS = 0.1;
/** The rest of a longer fit is judged from its progress. */
const FIT_SECONDS = 4;
/** For a kernel that is in the cache. */
const LOADING_SECONDS = 0.02;
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

export interface Trials {
  /** For each scenario, a guess at its share of the effort. */
  weights: number[];
  scenarioAt(index: number): Scenario;
}

/** Returns a function that tells the effort since. */
export function stopwatch(): () => Effort & { wall: number } {
  const [usage, loop, begun] = [process.cpuUsage(), performance.eventLoopUtilization(), performance.now()];
  return () => {
    const { user, system } = process.cpuUsage(usage);
    const all = (user + system) / 1e6;
    const serial = Math.min(performance.eventLoopUtilization(loop).active / 1000, all);
    return { all, serial, wall: (performance.now() - begun) / 1000 };
  };
}

const times = ({ all, serial }: Effort, factor: number): Effort => ({ all: all * factor, serial: serial * factor });
const plus = (a: Effort, b: Effort): Effort => ({ all: a.all + b.all, serial: a.serial + b.serial });
const withCompile = (engine: Engine, compile: Engine["compile"]): Engine =>
  Object.create(engine, { compile: { value: compile } });

/** A trial runs none of the user's code. */
const builtIn = (engine: Engine, plan: Plan): Promise<Job> =>
  Job.start(
    engine,
    plan,
    [...plan.methods.keys()].filter((place) => !plan.methods[place].plan.runs),
  );

/** Finds how many threads the dispatches could keep busy. One large data set can use many. */
function watchWidth(engine: Engine): { engine: Engine; width(): number } {
  let [whole, shared] = [0, 0];
  const compile: Engine["compile"] = async (shader, entry) => {
    const { bindings, dispatch } = await engine.compile(shader, entry);
    return {
      bindings,
      async dispatch(grid, buffers) {
        const begun = performance.now();
        await dispatch(grid, buffers);
        whole += performance.now() - begun;
        shared += (performance.now() - begun) / (grid[0] * grid[1]);
      },
    };
  };
  return { engine: withCompile(engine, compile), width: () => whole / shared || 1 };
}

/** `width` is how many threads its trials could have used. Undefined where not one scenario could be timed. */
export async function tryOut(trials: Trials): Promise<(Effort & { width: number }) | undefined> {
  const { weights, scenarioAt } = trials;
  const engine = new CpuEngine(1);
  const watched = watchWidth(engine);
  const [clock, limit] = [stopwatch(), AbortSignal.timeout(1000 * LONGEST_SECONDS)];
  const total = weights.reduce((sum, weight) => sum + weight);
  const isCensus = weights.length <= MOST_SAMPLES;
  let [effort, covered, cold] = [{ all: 0, serial: 0 }, 0, 0];
  const sample = async (): Promise<void> => {
    for (const index of isCensus ? heaviestFirst(weights) : drawn(weights, MOST_SAMPLES)) {
      if (covered > 0 && clock().wall > SAMPLING_SECONDS) break;
      const scenario = scenarioAt(index);
      const compiling = stopwatch();
      (await builtIn(engine, scenario.plan)).release();
      cold += Math.min(compiling().all, compiling().wall);
      // Hansen and Hurwitz's estimator for drawn scenarios, and a ratio estimator where all are listed.
      const share = isCensus ? weights[index] / total : 1;
      effort = plus(effort, times(await effortOf(scenario, watched.engine), isCensus ? 1 : total / weights[index]));
      covered += share;
    }
  };
  try {
    // A scenario that cannot run is the run's to report.
    await orAbandoned(
      sample().catch(() => {}),
      limit,
      0,
    );
    if (covered === 0) return undefined;
    const { kernels } = engine;
    const unseen = Math.max((await kernelsOf(trials, engine)) - kernels, 0);
    // The run will find in the cache what has just been compiled.
    const compiling = (cacheDirectory() ? LOADING_SECONDS * kernels : cold) + (unseen * cold) / kernels;
    return { ...plus(times(effort, 1 / covered), { all: compiling, serial: compiling }), width: watched.width() };
  } finally {
    await engine.close();
  }
}

const heaviestFirst = (weights: number[]): number[] => [...weights.keys()].sort((a, b) => weights[b] - weights[a]);

/** Indices in proportion to their weights. Steps of the golden ratio keep out of time with any axis of a sweep. */
function drawn(weights: number[], count: number): number[] {
  const total = weights.reduce((sum, weight) => sum + weight);
  return Array.from({ length: count }, (_, i) => {
    let left = ((0.5 + i * GOLDEN_RATIO) % 1) * total;
    return weights.findIndex((weight) => {
      left -= weight;
      return left <= 0;
    });
  });
}

/** Of all of a scenario's replicates, once its kernels are compiled. */
async function effortOf({ plan, replicates }: Scenario, engine: Engine): Promise<Effort> {
  let best: Effort | undefined;
  // The first passes are slow, while JavaScript is compiled and memory is touched.
  for (let [size, passes] = [1, 0]; ; passes++) {
    const starting = stopwatch();
    const job = await builtIn(engine, plan);
    const setting = starting();
    const batch = await timeBatch(job, plan, size).finally(() => job.release());
    const whole = plus(setting, times(batch, replicates / size));
    if (!best || whole.all < best.all) best = whole;
    const largest = Math.min(replicates, job.largestBatch);
    if (batch.all > (passes > 0 ? BATCH_SECONDS : FIT_SECONDS / 4) || (size === largest && passes > 8)) return best;
    size = Math.min(largest, Math.ceil(size * Math.min((1.5 * BATCH_SECONDS) / batch.all, 16)));
  }
}

async function timeBatch(job: Job, scenario: Plan, size: number): Promise<Effort> {
  const clock = stopwatch();
  const slots = Array.from({ length: size }, (_, i) => ({ scenario, replicate: i + 1 }));
  let projected: Effort | undefined;
  const onProgress = (fraction: number): void => {
    if (fraction === 0 || clock().wall < FIT_SECONDS) return;
    projected = times(clock(), 1 / fraction);
    throw new Error("timed for long enough");
  };
  try {
    await job.run(slots, { onProgress });
  } catch (error) {
    if (!projected) throw error;
  }
  return projected ?? clock();
}

/** How many distinct kernels all scenarios need, from how often some scenarios' recur (Chao 1984). It compiles none. */
async function kernelsOf({ weights, scenarioAt }: Trials, engine: Engine): Promise<number> {
  const uses = new Map<Shader, { entries: Set<string>; scenarios: Set<number> }>();
  const probes =
    weights.length <= MOST_PROBES
      ? [...weights.keys()]
      : drawn(
          weights.map(() => 1),
          MOST_PROBES,
        );
  const clock = stopwatch();
  let probed = 0;
  for (const index of probes) {
    if (probed > 1 && clock().wall > 1) break;
    const compile: Engine["compile"] = async (shader, entry) => {
      const { entries, scenarios } = uses.get(shader) ?? { entries: new Set(), scenarios: new Set() };
      uses.set(shader, { entries: entries.add(entry), scenarios: scenarios.add(index) });
      return { bindings: [], dispatch: async () => {} };
    };
    const job = await builtIn(withCompile(engine, compile), scenarioAt(index).plan).catch(() => {});
    job?.release();
    probed++;
  }
  const usedBy = (count: number) => [...uses.values()].filter(({ scenarios }) => scenarios.size === count);
  const kernelsIn = (some: { entries: Set<string> }[]): number =>
    some.reduce((sum, { entries }) => sum + entries.size, 0);
  const [once, twice] = [usedBy(1), usedBy(2)];
  // Where no kernel recurs, each scenario is taken to have its own.
  const growth = Math.min(weights.length / probed - 1, twice.length > 0 ? once.length / (2 * twice.length) : Infinity);
  return kernelsIn([...uses.values()]) + growth * kernelsIn(once);
}
