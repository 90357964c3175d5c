/** Keeps a script's workers alive from batch to batch, and from scenario to scenario. */

import { remembered } from "../../collections.ts";
import type { Request } from "./protocol.ts";
import { type Outcome, type Script, Worker } from "./worker.ts";

/** A worker that has had no work for so long is stopped. */
const IDLE_MS = 30_000;

/** Lets so many tasks run at once, and the others in their turn. */
export class Turns {
  private readonly waiting: (() => void)[] = [];

  constructor(private free: number) {}

  async take<Result>(task: () => Promise<Result>): Promise<Result> {
    if (this.free-- <= 0) await new Promise<void>((begin) => this.waiting.push(begin));
    try {
      return await task();
    } finally {
      this.free++;
      this.waiting.shift()?.();
    }
  }
}

const known = new WeakMap<object, Map<string, Pool>>();
let latest = new Map<string, Pool>();

export class Pool {
  private readonly turns: Turns;
  private readonly idle: { worker: Worker; timer: NodeJS.Timeout }[] = [];

  /** A pool serves one engine, and so one run. A program that makes many runs must not gather their idle workers. */
  static of(engine: object, identity: string, script: () => Script, size: number): Pool {
    const pools = remembered(known, engine, () => {
      for (const pool of latest.values()) for (const { worker } of pool.idle) worker.stop();
      latest = new Map();
      return latest;
    });
    return remembered(pools, identity, () => new Pool(script(), size));
  }

  private constructor(
    private readonly script: Script,
    size: number,
  ) {
    this.turns = new Turns(size);
  }

  ask(request: Request, seconds: number, signal: AbortSignal): Promise<Outcome> {
    return this.turns.take(async () => {
      signal.throwIfAborted();
      const worker = await this.ready(signal);
      const outcome = await worker.ask(request, seconds, signal);
      this.idle.push({ worker, timer: setTimeout(() => worker.stop(), IDLE_MS).unref() });
      return outcome;
    });
  }

  private async ready(signal: AbortSignal): Promise<Worker> {
    for (let last = this.idle.pop(); last; last = this.idle.pop()) {
      clearTimeout(last.timer);
      if (last.worker.isAlive) return last.worker;
    }
    const worker = new Worker(this.script);
    await worker.load(signal);
    return worker;
  }
}
