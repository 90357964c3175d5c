/** How many replicates a scenario has. With `until` that is decided by looks at fixed counts, never by timing. */

import type { Until } from "../../study/schema.ts";
import { methodsFor, termNamed } from "../../study/targets.ts";
import type { StoredMethod, StoredScenario } from "../store/manifest.ts";
import { Rows } from "../store/rows.ts";
import type { Store } from "../store/store.ts";
import { type Measure, measuresOf } from "./measures.ts";
import { rejectionRate } from "./rejections.ts";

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
  const watched = watchedIn(scenario, until);
  for (let look = until.minimum; look < scenario.replicates; look = Math.ceil(GROWTH * look)) {
    if (look <= passed) continue;
    if (watched.some((method) => store.missing(method, [1, look]).length > 0)) return look;
    if (
      isPrecise(
        until,
        watched.map((method) => new Rows(store, method, look)),
      )
    )
      return look;
  }
  return scenario.replicates;
}

/** Whether a scenario has all the replicates of its cap, and is still not precise enough. */
export function fallsShort(scenario: StoredScenario, until: Until, store: Store): boolean {
  const all = watchedIn(scenario, until).map((method) => new Rows(store, method, scenario.replicates));
  return all.every(({ count, planned }) => count === planned) && !isPrecise(until, all);
}

const watchedIn = ({ methods }: StoredScenario, until: Until): StoredMethod[] =>
  until.test ? methods : methodsFor(until, methods);

function isPrecise(until: Until, all: Rows[]): boolean {
  const { test, term: name, mcse: target, relative } = until;
  const measures = all.flatMap((rows) => {
    if (test) return rejectionRate(test, rows, all) ?? [];
    const watched = termNamed(rows.method, name);
    if (!watched) return [];
    const [[term, values]] = rows.valuesOf([watched]);
    return measuresOf(term, values).filter(({ measure }) => measure === until.measure);
  });
  const meetsTarget = ({ measure, value, mcse, n }: Measure): boolean => {
    // A share of 100% so far has an error of 0, so two hits and two misses are added (Agresti and Coull 1998).
    const adjusted = (value * n + 2) / (n + 4);
    const error = test || measure === "coverage" ? Math.sqrt((adjusted * (1 - adjusted)) / n) : mcse;
    return Math.max(error, mcse) <= target * (relative ? Math.abs(value) : 1);
  };
  return measures.length > 0 && measures.every(meetsTarget);
}
