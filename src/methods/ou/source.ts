/** Where a scenario's Z come from: a design to simulate, or real paths. */

import type { DataTable } from "../../data/table.ts";
import { readTrajectories, type Trajectories } from "../../data/trajectories.ts";
import { InputError, SettingError } from "../../errors.ts";
import type { Interval, Law } from "../laws/law.ts";
import { randomKey } from "../random-key.ts";
import { MOST_SUBJECTS } from "../schema.ts";
import { noiseVariance, type Sampling } from "./collection.ts";
import { MOST_STEPS } from "./resolution.ts";
import type { OuSettings } from "./schema.ts";

export type Source = {
  sampling: Sampling;
  /** Z and x are measured from here in the kernels. */
  origin: number;
  /** An interval that holds the Z after so many steps: always for real data, and nearly always in simulation. */
  spread(steps: number): Interval;
  /** Where the density is worth showing. */
  bulk: Interval;
  notes: string[];
} & ({ law: Law; key: Uint32Array } | { zAfter(steps: number): Float64Array });

export function simulatedSource({ model, design, seed }: OuSettings, law: Law | undefined): Source {
  if (!design) throw new SettingError([], "A study needs a design to simulate, or data with a file to read.");
  if (!law)
    throw new SettingError(
      ["model"],
      "A simulation needs the law of the effects, as in effect: normal(mean = 0, sd = 1).",
    );
  const { subjects, horizon, step } = design;
  const steps = Math.round(horizon / step);
  if (steps < 1 || Math.abs(horizon / step - steps) > 1e-6 * steps) {
    const nearest = Number((horizon / Math.max(steps, 1)).toPrecision(9));
    throw new SettingError(
      ["design", "step"],
      `The horizon ${horizon} is not a whole number of steps. The nearest step that fits is ${nearest}.`,
    );
  }
  if (steps > MOST_STEPS)
    throw new SettingError(["design", "step"], `A path may have ${MOST_STEPS} steps, not ${steps}.`);
  const { sigma, alpha } = model;
  const sampling = { subjects, steps, step: horizon / steps, sigma, alpha };
  // About one replicate in a thousand has a draw this far out.
  const extreme = Math.sqrt(2 * Math.log(subjects * 100));
  const [low, high] = law.range(extreme);
  const spread = (after: number): Interval => {
    const noise = 0.8 * extreme * Math.sqrt(noiseVariance(sampling, after));
    return [low - noise, high + noise];
  };
  const key = randomKey(seed, ["ou", sigma, alpha, law.canonical, subjects, horizon, steps]);
  return { sampling, origin: law.middle, spread, bulk: law.range(3), notes: [], law, key };
}

const parsed = new WeakMap<DataTable, Map<string, Trajectories>>();

export function realSource({ model: { sigma, alpha }, data = {} }: OuSettings, table: DataTable): Source {
  const readings = parsed.get(table) ?? new Map<string, Trajectories>();
  const trajectories = readings.get(JSON.stringify(data)) ?? readTrajectories(table, data);
  parsed.set(table, readings.set(JSON.stringify(data), trajectories));
  const { step, notes } = trajectories;
  // Sums in float32 depend on their order, which the order of the file's rows must not decide.
  const paths = trajectories.paths.toSorted(lastValuesFirst);
  if (paths.length > MOST_SUBJECTS) throw new InputError(`${table.file} has over ${MOST_SUBJECTS} subjects.`);
  const sampling = { subjects: paths.length, steps: paths[0].length - 1, step, sigma, alpha };

  // Z = mean(X[i+1] − aX[i]) / (α(1 − a)) with a = exp(−δ/α), arranged so that nothing cancels when δ ≪ α.
  const shrinkage = -Math.expm1(-step / alpha);
  const sums = runningSums(paths);
  const zAfter = (n: number): Float64Array =>
    Float64Array.from(paths, (path, j) => ((path[n] - path[0]) / shrinkage + sums[j][n - 1]) / (n * alpha));
  const spread = (n: number): Interval =>
    zAfter(n).reduce<Interval>(([low, high], z) => [Math.min(low, z), Math.max(high, z)], [Infinity, -Infinity]);
  const [low, high] = spread(sampling.steps);
  const noise = Math.sqrt(noiseVariance(sampling, sampling.steps));
  return { sampling, origin: (low + high) / 2, spread, bulk: [low - noise, high + noise], notes, zAfter };
}

const summed = new WeakMap<Float64Array, Float64Array>();

function runningSums(paths: Float64Array[]): Float64Array[] {
  return paths.map((path) => {
    let sum = 0;
    const sums = summed.get(path) ?? path.map((value) => (sum += value));
    summed.set(path, sums);
    return sums;
  });
}

function lastValuesFirst(a: Float64Array, b: Float64Array): number {
  const differing = a.findLastIndex((value, i) => value !== b[i]);
  return differing < 0 ? 0 : a[differing] - b[differing];
}
