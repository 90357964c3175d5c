import type { Engine } from "../engine/engine.ts";
import type { Job } from "./job.ts";

/** Long enough to hide the cost of a dispatch, and far from the 2 s after which Windows resets a GPU. */
const DISPATCH_SECONDS = 0.2;
/** A batch is what an interrupted run loses. */
const BATCH_SECONDS = 1.5;
/** What the slowest device of each kind does in a second. */
const CAUTIOUS_SPEED = { gpu: 1e11, cpu: 5e9 };
const FASTEST_GROWTH = 8;
/** A batch that gains this much throughput over a smaller one shows that the smaller left a GPU idle. */
const NOTABLE_GAIN = 1.5;

type Device = Pick<Engine, "name" | "concurrency">;
type Load = Pick<Job, "largestBatch" | "dispatches">;

/** Sizes batches to suit the device, from how long earlier ones took. */
export class Pace {
  private last?: { work: number; size: number; seconds: number };

  constructor(private readonly device: Device) {}

  /** For a job with no batch yet, whose `work` for one replicate is known only roughly. */
  first(job: Load, work: number): number {
    const { last } = this;
    const seconds = Math.min(DISPATCH_SECONDS * job.dispatches, BATCH_SECONDS);
    const cautious = (CAUTIOUS_SPEED[this.device.name] * seconds) / work;
    if (last?.work === work)
      return this.fitted(
        job,
        Math.max(last.size * Math.max(1, Math.min(seconds / last.seconds, FASTEST_GROWTH)), cautious),
      );
    return this.fitted(
      job,
      Math.max(last ? (last.size * last.work * seconds) / (2 * last.seconds * work) : 0, cautious),
    );
  }

  /** Whether a batch is likely to end so soon that little is lost with it. */
  isQuick(work: number, size: number): boolean {
    const { last } = this;
    const speed = last ? (last.size * last.work) / last.seconds : CAUTIOUS_SPEED[this.device.name];
    return (size * work) / speed < FASTEST_GROWTH * BATCH_SECONDS;
  }

  /** Returns a function from the size and the time of one of the job's batches to the size of its next. */
  follow(job: Load, work: number): (size: number, seconds: number) => number {
    // A long fit takes a GPU no longer beside a thousand others than alone, so batches first grow until it is full.
    let [isFilling, full, rate] = [this.device.name === "gpu", 1, 0];
    return (size, seconds) => {
      this.last = { work, size, seconds };
      isFilling &&= size / seconds > NOTABLE_GAIN * rate;
      if (isFilling) [full, rate] = [size, size / seconds];
      const safe = (size * DISPATCH_SECONDS * job.dispatches) / seconds;
      const wanted = Math.max((size * BATCH_SECONDS) / seconds, isFilling ? 4 * size : full);
      return this.fitted(job, Math.min(wanted, safe, FASTEST_GROWTH * size));
    };
  }

  /** A multiple of the device's concurrency where possible, so that no thread waits for the last replicate. */
  private fitted({ largestBatch }: Load, wanted: number): number {
    const { name, concurrency } = this.device;
    const size = Math.min(Math.max(wanted, name === "cpu" ? concurrency : 1), largestBatch);
    return size > concurrency ? size - (size % concurrency) : Math.floor(size);
  }
}
