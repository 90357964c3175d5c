/** What is left to compute. */

import { remembered } from "../collections.ts";
import { plannedReplicates } from "../results/measures/stopping.ts";
import type { Span } from "../results/store/spans.ts";
import { gapsIn } from "../results/store/spans.ts";
import type { Store } from "../results/store/store.ts";
import type { Until } from "../study/schema.ts";
import type { Part } from "./shards.ts";

/** Replicates that the same methods lack. */
export interface Task {
  places: number[];
  spans: Span[];
}

/** The tasks of a part, up to the replicate `last`. */
export function tasksOf({ scenario, span }: Part, last: number, store: Pick<Store, "missing">): Task[] {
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
    const task = remembered(tasks, `${places}`, () => ({ places, spans: [] }));
    task.spans.push([edges[i], edges[i + 1] - 1]);
  }
  return [...tasks.values()];
}

export const isUnfinished = (part: Part, until: Until | undefined, store: Store): boolean =>
  tasksOf(part, plannedReplicates(part.scenario, until, store), store).length > 0;

/** Tells what a store lacks once only, since scenarios that differ in one method alone have the others' work in common. */
export function claiming(store: Store): Pick<Store, "missing"> {
  const claims = new Map<string, Span[]>();
  return {
    missing(method, span) {
      const claimed = remembered(claims, method.key + JSON.stringify(method.kept), () => []);
      const own = store.missing(method, span).flatMap((gap) => gapsIn(gap, claimed));
      claimed.push(span);
      claimed.sort(([a], [b]) => a - b);
      return own;
    },
  };
}
