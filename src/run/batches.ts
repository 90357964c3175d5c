import type { Engine } from "../engine/engine.ts";
import type { Job, Outcome } from "../methods/family.ts";
import type { Scenario } from "../study/study.ts";

/** Long enough to hide the cost of a dispatch, and far from the 2 s after which Windows resets a GPU. */
const DISPATCH_SECONDS = 0.2;
/** What the slowest GPU does in that time. */
const CAUTIOUS_WORK = 2e10;
const FASTEST_GROWTH = 8;

/** Runs a scenario in batches that grow to suit the device. Returns each method's outcomes, batch by batch. */
export async function runScenario(
  scenario: Scenario,
  engine: Engine,
  onProgress: (replicates: number) => void,
): Promise<Outcome[][]> {
  const { plan, replicates } = scenario;
  const outcomes = plan.methods.map((): Outcome[] => []);
  const job = await plan.start(engine);
  try {
    const cautious = (CAUTIOUS_WORK * job.dispatches) / plan.work;
    let wanted = engine.name === "cpu" ? cautious / 20 : cautious;
    for (let done = 0; done < replicates; ) {
      const size = Math.min(batchSize(wanted, job, engine), replicates - done);
      const batch = new Uint32Array(size).map((_, i) => done + i + 1);
      const begun = performance.now();
      const results = await job.run(batch, (fraction) => onProgress(done + fraction * size));
      const seconds = (performance.now() - begun) / 1000 / job.dispatches;
      wanted = size * Math.min(DISPATCH_SECONDS / seconds, FASTEST_GROWTH);
      for (const [method, outcome] of results.entries()) outcomes[method].push(outcome);
      done += size;
      onProgress(done);
    }
  } finally {
    job.release();
  }
  return outcomes;
}

/** A multiple of the device's concurrency where possible, so that no thread waits for the last replicate. */
function batchSize(wanted: number, { largestBatch }: Job, { name, concurrency }: Engine): number {
  const size = Math.min(Math.max(wanted, name === "cpu" ? concurrency : 1), largestBatch);
  return size > concurrency ? size - (size % concurrency) : Math.floor(size);
}
