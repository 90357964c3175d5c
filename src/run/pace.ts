import type { Engine } from "../engine/engine.ts";
import type { Job } from "../methods/family.ts";

/** Long enough to hide the cost of a dispatch, and far from the 2 s after which Windows resets a GPU. */
const DISPATCH_SECONDS = 0.2;
/** A batch is what an interrupted run loses. */
const BATCH_SECONDS = 1.5;
/** What the slowest device of each kind does in a second. */
const CAUTIOUS_SPEED = { gpu: 1e11, cpu: 5e9 };
const FASTEST_GROWTH = 8;

/** Sizes batches to suit the device, from how long earlier ones took. */
export class Pace {
  private speed: number;

  constructor(private readonly engine: Engine) {
    this.speed = CAUTIOUS_SPEED[engine.name];
  }

  /** For a job with no batch yet, whose `work` for one replicate is known only roughly. */
  first(job: Job, work: number): number {
    return this.fitted(job, (Math.max(this.speed / 2, CAUTIOUS_SPEED[this.engine.name]) * secondsFor(job)) / work);
  }

  next(job: Job, work: number, size: number, seconds: number): number {
    this.speed = (size * work) / seconds;
    return this.fitted(job, size * Math.min(secondsFor(job) / seconds, FASTEST_GROWTH));
  }

  /** A multiple of the device's concurrency where possible, so that no thread waits for the last replicate. */
  private fitted({ largestBatch }: Job, wanted: number): number {
    const { name, concurrency } = this.engine;
    const size = Math.min(Math.max(wanted, name === "cpu" ? concurrency : 1), largestBatch);
    return size > concurrency ? size - (size % concurrency) : Math.floor(size);
  }
}

const secondsFor = ({ dispatches }: Job): number => Math.min(DISPATCH_SECONDS * dispatches, BATCH_SECONDS);
