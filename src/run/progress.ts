import { sizeOf } from "../results/store/spans.ts";
import type { Store } from "../results/store/store.ts";
import type { Part } from "./shards.ts";

export interface Progress {
  /** The share of the work that is done, with what earlier runs did. Under `until` it is a share of the cap. */
  fraction: number;
  scenario: number;
  scenarios: number;
  /** Fits that this run has computed, and how many of them failed. A fit is one method on one replicate. */
  fits: number;
  failed: number;
  /** Seconds to go, at the pace so far. */
  remaining: number;
}

/** Keeps count of a run's work. */
export class Meter {
  fits = 0;
  failed = 0;
  private readonly left = new Map<Part, number>();
  private readonly total: number = 0;
  private missing = 0;
  private done = 0;
  private readonly begun = performance.now();

  constructor(
    parts: Part[],
    store: Store,
    private readonly scenarios: number,
    private readonly listener?: (progress: Progress) => void,
  ) {
    for (const part of parts) {
      const { scenario, span } = part;
      const left = scenario.methods.reduce((sum, method) => sum + method.work * sizeOf(store.missing(method, span)), 0);
      this.left.set(part, left);
      this.missing += left;
      this.total += scenario.methods.reduce((sum, { work }) => sum + work * sizeOf([span]), 0);
    }
  }

  advance(part: Part, work: number, fits: number): void {
    this.left.set(part, (this.left.get(part) ?? 0) - work);
    this.missing -= work;
    this.done += work;
    this.fits += fits;
    const missing = Math.max(this.missing, 0);
    this.listener?.({
      ...{ fraction: 1 - missing / this.total, scenario: part.scenario.number, scenarios: this.scenarios },
      ...{ fits: this.fits, failed: this.failed },
      remaining: (((performance.now() - this.begun) / 1000) * missing) / this.done,
    });
  }

  /** What the part has left was not needed: it stopped early, or another scenario had the same work. */
  finish(part: Part): void {
    this.missing -= this.left.get(part) ?? 0;
    this.left.delete(part);
  }
}
