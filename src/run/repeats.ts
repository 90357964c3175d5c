/** Stored work that a run is about to compute again, and why. */

import { isDeepStrictEqual } from "node:util";
import type { Manifest, StoredScenario } from "../results/store/manifest.ts";
import { sizeOf } from "../results/store/spans.ts";
import { Store } from "../results/store/store.ts";
import type { Part } from "./shards.ts";

export interface Repeats {
  fits: number;
  /** Ends a sentence that starts with "because". */
  reason: string;
}

/** Settings that no single fit depends on. */
const HARMLESS = ["name", "replicates", "sweep", "until", "tests", "report", "methods"];

const levelsOf = ({ axes }: Manifest, { levels }: StoredScenario): string =>
  `${axes.map(({ key, values }, axis) => JSON.stringify([key, values[levels[axis]]])).sort()}`;

/** Fits that `parts` lack in `store`, though the `earlier` study has them under the same levels and method's name. */
export function repeatsOf(parts: Part[], manifest: Manifest, store: Store, earlier?: Manifest): Repeats | undefined {
  if (!earlier || earlier.id === manifest.id) return undefined;
  const before = new Map(earlier.scenarios.map((scenario) => [levelsOf(earlier, scenario), scenario.methods]));
  const gaps = parts.flatMap(({ scenario, span }) => {
    const methods = before.get(levelsOf(manifest, scenario));
    return scenario.methods.flatMap((method) => {
      const old = methods?.find(({ name }) => name === method.name);
      return old && !isDeepStrictEqual([old.key, old.kept], [method.key, method.kept])
        ? store.missing(method, span).map((missing) => ({ old, missing }))
        : [];
    });
  });
  if (gaps.length === 0) return undefined;
  const stored = new Store(store.folder, new Set(gaps.map(({ old }) => old.key)));
  const fits = sizeOf(gaps.flatMap(({ old, missing }) => stored.slices(old, missing).map(({ span }) => span)));
  return fits > 0 ? { fits, reason: reasonOf(earlier, manifest) } : undefined;
}

function reasonOf(earlier: Manifest, manifest: Manifest): string {
  const [before, now] = [earlier.study, manifest.study];
  const [methodsBefore, methodsNow] = [before, now].map(({ methods = {} }) => methods as Record<string, unknown>);
  const changed = [
    ...Object.keys({ ...before, ...now }).filter((key) => !HARMLESS.includes(key) && !isSame(before[key], now[key])),
    ...Object.keys(methodsNow)
      .filter((name) => name in methodsBefore && !isSame(methodsBefore[name], methodsNow[name]))
      .map((name) => `methods.${name}`),
  ];
  const reasons = [
    earlier.kernels !== manifest.kernels && "the numerical code of this ranef differs from that which computed them",
    earlier.engine !== manifest.engine && `they were computed on the ${earlier.engine} engine`,
    changed.length > 0 && `the study has changed in ${changed.join(", ")}`,
  ].filter(Boolean);
  return reasons.join(", and ") || "a file that the study reads has changed";
}

const isSame = (before: unknown, now: unknown): boolean => JSON.stringify(before) === JSON.stringify(now);
