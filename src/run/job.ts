/** Some methods of a scenario on an engine, ready for any batch of slots whose scenarios have its shape. */

import type { Engine } from "../engine/engine.ts";
import { largestBatch } from "../engine/engine.ts";
import type { Fits } from "../methods/fits.ts";
import type { Bookmark, Runner } from "../methods/method.ts";
import { addDerived } from "../models/derived.ts";
import { meetTruth } from "../results/measures/ise.ts";
import type { DataSets, Slot } from "../sources/source.ts";
import { countKept, withScenarios } from "../sources/source.ts";
import type { Plan } from "../study/plan.ts";
import { termNamed } from "../study/targets.ts";

export interface Watchers {
  onProgress?(fraction: number): void;
  /** By method. */
  bookmarks?: Bookmark[];
  /** Hands in one method's fits ahead of the rest of the batch. */
  onFits?(method: number, fits: Fits): void;
}

export class Job {
  /** The most slots that fit on the device at once. */
  readonly largestBatch: number;
  /** How many long dispatches one batch makes. */
  readonly dispatches: number;
  /** Operations for one slot. */
  readonly work: number;

  /** The methods' results do not depend on which others run. */
  static async start(engine: Engine, plan: Plan, places = [...plan.methods.keys()]): Promise<Job> {
    const data = plan.source.open(engine);
    const runners = places.map((place) => plan.methods[place].plan.start(data));
    await Promise.all([...runners, data].map((each) => each.prepare()));
    return new Job(engine, plan, places, data, runners);
  }

  private constructor(
    private readonly engine: Engine,
    private readonly plan: Plan,
    readonly places: number[],
    private readonly data: DataSets,
    readonly runners: Runner[],
  ) {
    this.largestBatch = largestBatch(
      engine,
      [data, ...runners].flatMap(({ words }) => Object.values(words)),
    );
    this.dispatches = runners.reduce((sum, { dispatches = 0 }) => sum + dispatches, 0) || 1;
    this.work = places.reduce((sum, place) => sum + plan.methods[place].work, 0);
  }

  /** The slots must be in order of their replicates. */
  async run(slots: Slot<Plan>[], { onProgress, bookmarks, onFits }: Watchers = {}): Promise<Fits[]> {
    const { source, methods, derived } = this.plan;
    await this.data.draw(withScenarios(slots, (plan) => plan.source));
    const all: Fits[] = [];
    let done = 0;
    for (const [i, place] of this.places.entries()) {
      const share = methods[place].work / this.work;
      const fits = await this.runners[i].run({
        slots: withScenarios(slots, (plan) => plan.methods[place].plan),
        onProgress: (fraction) => onProgress?.(done + fraction * share),
        bookmark: bookmarks?.[i],
      });
      if (source.truth.density) await meetTruth(fits, source.truth.density);
      const fixedIn = (at: number, name: string) => termNamed(slots[at].scenario.methods[place], name)?.fixed;
      for (const each of derived) addDerived(each, fits.terms, fixedIn, !methods[place].isOpen);
      if (place === 0 && source.shown) {
        const { table, kept, rows } = source.shown;
        for (let at = 0; at < countKept(slots, kept.replicates); at++)
          fits.kept.push({ table, place: at, columns: await rows(this.engine, slots[at].replicate) });
      }
      onFits?.(i, fits);
      all.push(fits);
      done += share;
    }
    return all;
  }

  release(): void {
    for (const each of [...this.runners, this.data]) each.release();
  }
}
