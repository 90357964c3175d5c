/** The replicates that a job has yet to take, of one scenario or of several with one shape. */

import type { Span } from "../results/store/spans.ts";
import { sizeOf } from "../results/store/spans.ts";
import type { Slot } from "../sources/source.ts";
import type { Part } from "./shards.ts";

/** Consecutive replicates of one part. */
export interface Stretch {
  part: Part;
  span: Span;
}

export const slotsIn = (stretches: Stretch[]): number => sizeOf(stretches.map(({ span }) => span));

export class Queue {
  /** In reverse, so that the next is taken off the end. */
  private readonly waiting: Stretch[];

  constructor(stretches: Stretch[]) {
    this.waiting = stretches.toReversed();
  }

  get next(): Stretch | undefined {
    return this.waiting.at(-1);
  }

  /** Up to so many replicates, from as many stretches as that needs. */
  take(size: number): Stretch[] {
    const taken: Stretch[] = [];
    for (let room = size; room > 0 && this.next; ) {
      const {
        part,
        span: [first, end],
      } = this.waiting.pop() as Stretch;
      const last = Math.min(first + room - 1, end);
      if (last < end) this.waiting.push({ part, span: [last + 1, end] });
      taken.push({ part, span: [first, last] });
      room -= last - first + 1;
    }
    return taken;
  }
}

/** Some stretches' slots in order of their replicates, with the places that each stretch has among them. */
export function batchOf<T>(
  stretches: Stretch[],
  scenarioOf: (part: Part) => T,
): { slots: Slot<T>[]; places: number[][] } {
  const places = stretches.map((): number[] => []);
  const slots: (Slot<T> & { own: number[] })[] = [];
  for (const [i, { part, span }] of stretches.entries()) {
    const [scenario, own] = [scenarioOf(part), places[i]];
    for (let replicate = span[0]; replicate <= span[1]; replicate++) slots.push({ scenario, replicate, own });
  }
  if (stretches.length > 1) slots.sort((a, b) => a.replicate - b.replicate);
  for (let place = 0; place < slots.length; place++) slots[place].own.push(place);
  return { slots, places };
}
