/** The estimator straight from its formulas, with none of the kernels' shortcuts. */

import { directSurface } from "../../bench/gpu-js.ts";
import { sequence, sum } from "../support/statistics.ts";

export function zAfter(paths, steps, { dt, alpha }) {
  const a = Math.exp(-dt / alpha);
  return paths.map((path) => sum(sequence(steps, (i) => path[i + 1] - a * path[i])) / (steps * alpha * (1 - a)));
}

export function surfaceByGpuJs(paths, settings, collection, x) {
  const z = collection.map(({ step }) => zAfter(paths, step, settings));
  return directSurface(
    z,
    collection.map(({ m }) => m),
    collection.map(({ noise_variance }) => noise_variance),
    x,
  );
}

/** The transform of one pair's estimator at u, in float64. */
export function transform(z, noiseVariance, u) {
  const gain = Math.exp(0.5 * u * u * noiseVariance) / z.length;
  return [gain * sum(z.map((each) => Math.cos(u * each))), gain * sum(z.map((each) => Math.sin(u * each)))];
}
