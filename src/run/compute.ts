import { DeviceLost, type Engine } from "../engine/engine.ts";
import { InputError } from "../errors.ts";
import { type Job, type Outcome, STATUSES } from "../methods/family.ts";
import type { Checkpoints } from "../results/checkpoints.ts";
import { type Span, sizeOf } from "../results/spans.ts";
import { plannedReplicates } from "../results/stopping.ts";
import type { Store } from "../results/store.ts";
import type { Study } from "../study/study.ts";
import { Bookmarks } from "./bookmarks.ts";
import { Pace } from "./pace.ts";
import type { Meter } from "./progress.ts";
import type { Part } from "./shards.ts";
import { type Task, tasksOf } from "./tasks.ts";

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

/** The jobs that run some methods of a scenario, and those methods' work for one replicate. */
interface Crew {
  places: number[];
  work: number;
  jobs: Job[];
}

/** Computes what some parts of a study lack, with several scenarios on the device at once. */
export class Computation {
  /** Scenarios that the engine could not run. The others go on. */
  readonly broken: Failure[] = [];
  private readonly pace: Pace;
  private readonly bookmarks: Bookmarks;
  private readonly running = new Map<Promise<void>, number>();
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
    for (const part of parts) {
      if (this.signal.aborted) break;
      await this.admit(part).catch((error) => this.fail(part, error));
    }
    await Promise.all(this.running.keys());
    this.ending.signal.throwIfAborted();
  }

  /** Readies a part's first job, waits for room on the device, and sets the part going. */
  private async admit(part: Part): Promise<void> {
    const { study, store, engine, meter } = this.context;
    const planned = plannedReplicates(part.scenario, study.until, store);
    const [task] = tasksOf(part, planned, store);
    if (!task) return meter.finish(part);
    const crew = await this.crewFor(part, task);
    const [{ largestBatch }] = crew.jobs;
    const fill = Math.max(sizeOf(task.spans) / Math.min(engine.concurrency, largestBatch), 1 / MOST_JOBS);
    const share = largestBatch === 1 ? FULLNESS : Math.min(fill, crew.jobs.length);
    while ([...this.running.values()].reduce((sum, each) => sum + each, share) > FULLNESS)
      await Promise.race(this.running.keys());
    const done: Promise<void> = this.complete(part, planned, crew)
      .catch((error) => this.fail(part, error))
      .finally(() => this.running.delete(done));
    this.running.set(done, share);
  }

  /** A task of many batches gets several jobs, which take its batches in turn. */
  private async crewFor({ scenario }: Part, task: Task): Promise<Crew> {
    const { study, engine } = this.context;
    const start = (): Promise<Job> => study.scenarios[scenario.number - 1].plan.start(engine, task.places);
    const work = task.places.reduce((sum, place) => sum + scenario.methods[place].work, 0);
    const jobs = [await start()];
    const isLong = jobs[0].largestBatch > 1 && sizeOf(task.spans) > MANY_BATCHES * this.pace.first(jobs[0], work);
    while (isLong && jobs.length < FULLNESS) jobs.push(await start());
    return { places: task.places, work, jobs };
  }

  private async complete(part: Part, first: number, ready: Crew): Promise<void> {
    const { study, store, meter } = this.context;
    let crew = ready;
    const release = (): void => {
      for (const job of crew.jobs.splice(0)) job.release();
    };
    try {
      for (let [passed, planned] = [0, first]; planned > passed; ) {
        for (const task of tasksOf(part, planned, store)) {
          if (`${task.places}` !== `${crew.places}`) {
            release();
            crew = await this.crewFor(part, task);
          }
          // No job may be released while another still runs.
          const ends = await Promise.allSettled(crew.jobs.map((job) => this.work(part, crew, job, task.spans)));
          for (const end of ends) if (end.status === "rejected") throw end.reason;
        }
        [passed, planned] = [planned, plannedReplicates(part.scenario, study.until, store, planned - 1)];
      }
      meter.finish(part);
    } finally {
      release();
    }
  }

  /** Takes batches off the front of `queue` until it is empty. */
  private async work(part: Part, { places, work }: Crew, job: Job, queue: Span[]): Promise<void> {
    const { checkpoints, meter } = this.context;
    const methods = places.map((place) => part.scenario.methods[place]);
    const sizeAfter = this.pace.follow(job, work);
    for (let size = this.pace.first(job, work); queue.length > 0; ) {
      this.signal.throwIfAborted();
      const [first, end] = queue[0];
      const lastOf = (count: number): number => Math.min(first + count - 1, end);
      const last = this.bookmarks.lastOfBatch(methods, [first, lastOf(size)], lastOf(job.largestBatch));
      const batch = new Uint32Array(last - first + 1).map((_, i) => first + i);
      if (last === end) queue.shift();
      else queue[0] = [last + 1, end];

      const begun = performance.now();
      let counted = 0;
      const advance = (fraction: number): void => {
        meter.advance(part, (fraction - counted) * batch.length * work, 0);
        counted = fraction;
        checkpoints.writeIfDue();
      };
      const stored = new Set<number>();
      const store = (i: number, outcome: Outcome): void => {
        stored.add(i);
        this.report(part.scenario.number, methods[i].name, outcome);
        checkpoints.add(methods[i], first, outcome);
        this.bookmarks.close(methods[i], [first, last]);
        meter.advance(part, 0, batch.length);
      };
      const bookmarks = methods.map((method, i) => ({
        ...this.bookmarks.open(method, [first, last], begun),
        // Whether a mistake is the study's depends on the other methods.
        finish: (outcome: Outcome) => outcome.mistake || store(i, outcome),
      }));
      const onProgress = (fraction: number): void => {
        this.signal.throwIfAborted();
        advance(fraction);
      };
      const outcomes = await job.run(batch, onProgress, bookmarks);
      if (batch.length === size && !bookmarks.some(({ isResumed }) => isResumed))
        size = sizeAfter(size, (performance.now() - begun) / 1000);
      this.refuseMistake(part, outcomes);
      for (const [i, outcome] of outcomes.entries()) if (!stored.has(i)) store(i, outcome);
      advance(1);
    }
  }

  /** A study that nothing can fit is a mistake in the input. Otherwise the methods that fail are rows like any others. */
  private refuseMistake({ scenario }: Part, outcomes: Outcome[]): void {
    const isAll = this.context.study.scenarios.length === 1 && outcomes.length === scenario.methods.length;
    if (isAll && outcomes.every(({ mistake }) => mistake)) throw new InputError(outcomes[0].mistake);
  }

  private report(scenario: number, method: string, { status, notes }: Outcome): void {
    const { meter, onFailure } = this.context;
    for (let i = 0; i < status.length; i++) {
      if (status[i] === 0) continue;
      meter.failed++;
      const key = `${scenario} ${status[i]} ${method}`;
      if (this.reported.has(key)) continue;
      this.reported.add(key);
      onFailure?.({ scenario, method, reason: STATUSES[status[i]], note: notes?.get(i) });
    }
  }

  private fail({ scenario }: Part, error: Error): void {
    if (this.signal.aborted) return;
    // A full disk or a lost device would fail every other scenario too.
    if (this.context.study.scenarios.length === 1 || error instanceof DeviceLost || "syscall" in error) {
      this.ending.abort(error);
      return;
    }
    const failure = { scenario: scenario.number, reason: "could not run", note: error.message };
    this.broken.push(failure);
    this.context.onFailure?.(failure);
  }
}
