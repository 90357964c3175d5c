/** What is left to compute. */

import type { Span } from "../results/spans.ts";
import { plannedReplicates } from "../results/stopping.ts";
import type { Store } from "../results/store.ts";
import type { Until } from "../study/schema.ts";
import type { Part } from "./shards.ts";

/** Replicates that the same methods lack. */
export interface Task {
  places: number[];
  spans: Span[];
}

/** The tasks of a part, up to the replicate `last`. */
export function tasksOf({ scenario, span }: Part, last: number, store: Store): Task[] {
  const missing = scenario.methods.map((method) => store.missing(method, [span[0], Math.min(span[1], last)]));
  const edges = [...new Set(missing.flat().flatMap(([first, last]) => [first, last + 1]))].sort((a, b) => a - b);
  const tasks = new Map<string, Task>();
  const next = missing.map(() => 0);
  for (let i = 0; i + 1 < edges.length; i++) {
    const places = [...missing.keys()].filter((place) => {
      while (missing[place][next[place]]?.[1] < edges[i]) next[place]++;
      return missing[place][next[place]]?.[0] <= edges[i];
    });
    if (places.length === 0) continue;
    const task = tasks.get(`${places}`) ?? { places, spans: [] };
    tasks.set(`${places}`, task);
    task.spans.push([edges[i], edges[i + 1] - 1]);
  }
  return [...tasks.values()];
}

export const isUnfinished = (part: Part, until: Until | undefined, store: Store): boolean =>
  tasksOf(part, plannedReplicates(part.scenario, until, store), store).length > 0;
