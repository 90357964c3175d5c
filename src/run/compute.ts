import { remembered } from "../collections.ts";
import { DeviceLost, type Engine } from "../engine/engine.ts";
import { InputError } from "../errors.ts";
import type { Fits } from "../methods/fits.ts";
import { fitsAt } from "../methods/fits.ts";
import { plannedReplicates } from "../results/measures/stopping.ts";
import type { Checkpoints } from "../results/store/checkpoints.ts";
import { sizeOf } from "../results/store/spans.ts";
import type { Store } from "../results/store/store.ts";
import type { Plan } from "../study/plan.ts";
import { shapeOf } from "../study/plan.ts";
import type { Study } from "../study/study.ts";
import { Bookmarks } from "./bookmarks.ts";
import { Job } from "./job.ts";
import { Pace } from "./pace.ts";
import type { Meter } from "./progress.ts";
import type { Stretch } from "./queue.ts";
import { batchOf, Queue, slotsIn } from "./queue.ts";
import type { Part } from "./shards.ts";
import { claiming, tasksOf } from "./tasks.ts";

/** Replicates of one method that failed for one reason, or a scenario that could not run at all. */
export interface Failure {
  scenario: number;
  method?: string;
  reason: string;
  /** More about the first of them. */
  note?: string;
}

export interface Context {
  study: Study;
  engine: Engine;
  store: Store;
  checkpoints: Checkpoints;
  meter: Meter;
  signal?: AbortSignal;
  onFailure?: (failure: Failure) => void;
}

/** Jobs run side by side until they would fill the device this many times, which hides the host's work. */
const FULLNESS = 2;
const MOST_JOBS = 64;
const MANY_BATCHES = 4;

/** So many parts are looked over at once for those that can share batches, which keeps a sweep roughly in its order. */
const PARTS_AT_ONCE = 2000;

/** The work of some parts whose scenarios have one shape and lack the same methods. */
interface Flock {
  places: number[];
  stretches: Stretch[];
}

/** Computes what some parts of a study lack, with several scenarios on the device at once. */
export class Computation {
  /** Scenarios that the engine could not run. The others go on. */
  readonly broken: Failure[] = [];
  private readonly pace: Pace;
  private readonly bookmarks: Bookmarks;
  private readonly running = new Map<Promise<unknown>, number>();
  private readonly failed = new Set<Part>();
  private readonly reported = new Set<string>();
  private readonly ending = new AbortController();
  private readonly signal: AbortSignal;

  constructor(private readonly context: Context) {
    this.pace = new Pace(context.engine);
    this.bookmarks = new Bookmarks(context.store.directory, context.checkpoints, context.signal);
    this.signal = AbortSignal.any([this.ending.signal, ...(context.signal ? [context.signal] : [])]);
  }

  /** Resolves when all is done or the context's signal has stopped it. */
  async run(parts: Part[]): Promise<void> {
    for (let first = 0; first < parts.length; first += PARTS_AT_ONCE) {
      // Under `until`, each round takes the parts that are still too imprecise to their next look.
      let looks = new Map(parts.slice(first, first + PARTS_AT_ONCE).map((part) => [part, 0]));
      while (looks.size > 0 && !this.signal.aborted) {
        looks = this.nextLooks(looks);
        for (const flock of this.flocksOf(looks))
          if (!this.signal.aborted) await this.admit(flock).catch((error) => this.fail(flock, error));
        await Promise.all(this.running.keys());
      }
    }
    this.ending.signal.throwIfAborted();
  }

  /** The replicates that each part must have next, given those that it has. Parts that need no more are left out. */
  private nextLooks(passed: Map<Part, number>): Map<Part, number> {
    const { study, store, meter } = this.context;
    const looks = new Map<Part, number>();
    for (const [part, look] of passed) {
      const next = this.failed.has(part)
        ? 0
        : plannedReplicates(part.scenario, study.until, store, Math.max(look - 1, 0));
      if (next > look) looks.set(part, next);
      else meter.finish(part);
    }
    return looks;
  }

  private flocksOf(looks: Map<Part, number>): Flock[] {
    const flocks = new Map<unknown, Flock>();
    const store = claiming(this.context.store);
    for (const [part, look] of looks) {
      for (const task of tasksOf(part, look, store)) {
        const shape = looks.size > 1 && shapeOf(this.planOf(part), task.places);
        const { stretches } = remembered(flocks, shape || task, () => ({ places: task.places, stretches: [] }));
        for (const span of task.spans) stretches.push({ part, span });
      }
    }
    return [...flocks.values()];
  }

  private planOf({ scenario }: Part): Plan {
    return this.context.study.scenarios[scenario.number - 1].plan;
  }

  /** Readies a flock's jobs, waits for room on the device, and sets them going. */
  private async admit(flock: Flock): Promise<void> {
    const { engine } = this.context;
    const { places, stretches } = flock;
    const start = (): Promise<Job> => Job.start(engine, this.planOf(stretches[0].part), places);
    const jobs = [await start()];
    const [slots, { largestBatch }] = [slotsIn(stretches), jobs[0]];
    // A flock of many batches gets several jobs, which take its batches in turn.
    const isLong = largestBatch > 1 && slots > MANY_BATCHES * this.pace.first(jobs[0], jobs[0].work);
    while (isLong && jobs.length < FULLNESS) jobs.push(await start());
    const fill = Math.max(slots / Math.min(engine.concurrency, largestBatch), 1 / MOST_JOBS);
    const share = largestBatch === 1 ? FULLNESS : Math.min(fill, jobs.length);
    while ([...this.running.values()].reduce((sum, each) => sum + each, share) > FULLNESS)
      await Promise.race(this.running.keys());
    const queue = new Queue(stretches);
    const ends = jobs.map((job) =>
      this.work(job, queue)
        .catch((error) => this.fail(flock, error))
        .finally(() => job.release()),
    );
    const done: Promise<unknown> = Promise.all(ends).finally(() => this.running.delete(done));
    this.running.set(done, share);
  }

  /** Takes batches off the queue until it is empty. */
  private async work(job: Job, queue: Queue): Promise<void> {
    const sizeAfter = this.pace.follow(job, job.work);
    for (let size = this.pace.first(job, job.work); queue.next && !this.failed.has(queue.next.part); ) {
      this.signal.throwIfAborted();
      const { part, span } = queue.next;
      const methods = job.places.map((place) => part.scenario.methods[place]);
      const own = this.bookmarks.sizeOfBatch(methods, span, size, job.largestBatch);
      // Only a batch of one stretch can be saved while it is under way, so slow fits stand in no other.
      const mayMix = own === sizeOf([span]) && own < size && this.pace.isQuick(job.work, size);
      const stretches = queue.take(mayMix ? size : own);
      const begun = performance.now();
      const isResumed = await this.compute(job, stretches, begun);
      if (slotsIn(stretches) === size && !isResumed) size = sizeAfter(size, (performance.now() - begun) / 1000);
    }
  }

  /** Runs one batch and stores it. Returns whether an earlier process had begun it. */
  private async compute(job: Job, stretches: Stretch[], begun: number): Promise<boolean> {
    const { checkpoints, meter } = this.context;
    const { slots, places } = batchOf(stretches, (part) => this.planOf(part));
    const [alone] = stretches.length === 1 ? stretches : [];
    const bookmarks =
      alone && job.places.map((place) => this.bookmarks.open(alone.part.scenario.methods[place], alone.span, begun));
    let counted = 0;
    const advance = (fraction: number): void => {
      for (const { part, span } of stretches) meter.advance(part, (fraction - counted) * sizeOf([span]) * job.work, 0);
      counted = fraction;
      checkpoints.writeIfDue();
    };
    const store = (method: number, whole: Fits): void => {
      for (const [i, { part, span }] of stretches.entries()) {
        const [stored, fits] = [part.scenario.methods[job.places[method]], alone ? whole : fitsAt(whole, places[i])];
        this.report(part.scenario.number, stored.name, fits);
        checkpoints.add(stored, span[0], fits);
        this.bookmarks.close(stored, span);
        meter.advance(part, 0, fits.size);
      }
    };
    const onProgress = (fraction: number): void => {
      this.signal.throwIfAborted();
      advance(fraction);
    };
    // Whether a mistake is the study's depends on the other methods.
    const all = await job.run(slots, {
      onProgress,
      bookmarks,
      onFits: (method, fits) => fits.mistake || store(method, fits),
    });
    this.refuseMistake(stretches[0].part, all);
    for (const [method, fits] of all.entries()) if (fits.mistake) store(method, fits);
    advance(1);
    return Boolean(bookmarks?.some(({ isResumed }) => isResumed));
  }

  /** A study that nothing can fit is a mistake in the input. Otherwise the methods that fail are rows like any others. */
  private refuseMistake({ scenario }: Part, all: Fits[]): void {
    const isAll = this.context.study.scenarios.length === 1 && all.length === scenario.methods.length;
    if (isAll && all.every(({ mistake }) => mistake)) throw new InputError(all[0].mistake);
  }

  private report(scenario: number, method: string, { failures, notes }: Fits): void {
    const { meter, onFailure } = this.context;
    for (const [place, reason] of failures) {
      meter.failed++;
      const key = `${scenario} ${reason} ${method}`;
      if (this.reported.has(key)) continue;
      this.reported.add(key);
      onFailure?.({ scenario, method, reason, note: notes.get(place) });
    }
  }

  private fail({ stretches }: Flock, error: Error): void {
    if (this.signal.aborted) return;
    // A full disk or a lost device would fail every other scenario too.
    if (this.context.study.scenarios.length === 1 || error instanceof DeviceLost || "syscall" in error) {
      this.ending.abort(error);
      return;
    }
    for (const { part } of stretches) {
      if (this.failed.has(part)) continue;
      const failure = { scenario: part.scenario.number, reason: "could not run", note: error.message };
      this.failed.add(part);
      this.broken.push(failure);
      this.context.onFailure?.(failure);
    }
  }
}
