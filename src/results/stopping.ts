/** How many replicates a scenario has. With `until` that is decided by looks at fixed counts, never by timing. */

import type { Term } from "../methods/family.ts";
import type { Until } from "../study/schema.ts";
import { methodsFor, termOf } from "../study/targets.ts";
import type { StoredMethod, StoredScenario } from "./manifest.ts";
import { type Measure, measuresOf } from "./measures.ts";
import { Rows } from "./rows.ts";
import type { Store } from "./store.ts";

const GROWTH = 1.25;

/**
 * The first look at which the scenario is precise enough, has reached its cap, or lacks replicates to tell.
 * Looks up to `passed` are known to fall short.
 */
export function plannedReplicates(
  scenario: StoredScenario,
  until: Until | undefined,
  store: Store,
  passed = 0,
): number {
  if (!until) return scenario.replicates;
  const watched = methodsFor(until, scenario.methods);
  for (let look = until.minimum; look < scenario.replicates; look = Math.ceil(GROWTH * look)) {
    if (look <= passed) continue;
    if (watched.some((method) => store.missing(method, [1, look]).length > 0)) return look;
    if (watched.every((method) => isPrecise(until, method, new Rows(store, method, look)))) return look;
  }
  return scenario.replicates;
}

function isPrecise(until: Until, method: StoredMethod, rows: Rows): boolean {
  const [[term, values]] = rows.valuesOf([termOf(method, until.term) as Term]);
  const found = measuresOf(term, values).find(({ measure }) => measure === until.measure);
  return found !== undefined && meetsTarget(until, found);
}

function meetsTarget({ mcse: target, relative }: Until, { measure, value, mcse, n }: Measure): boolean {
  // A coverage of 100% so far has an error of 0, so two hits and two misses are added (Agresti and Coull 1998).
  const adjusted = (value * n + 2) / (n + 4);
  const error = measure === "coverage" ? Math.sqrt((adjusted * (1 - adjusted)) / n) : mcse;
  return Math.max(error, mcse) <= target * (relative ? Math.abs(value) : 1);
}
