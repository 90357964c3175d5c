/** The estimator straight from its formulas, with none of the kernels' shortcuts. */

import { GPU } from "gpu.js";
import { sequence, sum } from "../support/statistics.ts";

export function zAfter(paths, steps, { dt, alpha }) {
  const a = Math.exp(-dt / alpha);
  return paths.map((path) => sum(sequence(steps, (i) => path[i + 1] - a * path[i])) / (steps * alpha * (1 - a)));
}

const STEPS = 600;

// gpu.js compiles these from their text, so the test runner must not rewrite them.
const CHARACTERISTIC = `function (z, cutoffs, turn) {
  const u = (cutoffs[this.thread.y] * this.thread.x) / this.constants.steps;
  let total = 0;
  for (let j = 0; j < this.constants.subjects; j++) total += Math.cos(u * z[this.thread.y][j] - turn);
  return total / this.constants.subjects;
}`;

const INVERSION = `function (real, imaginary, cutoffs, variances, x) {
  const step = cutoffs[this.thread.y] / this.constants.steps;
  let total = 0;
  for (let i = 0; i <= this.constants.steps; i++) {
    const u = i * step;
    let weight = 2 + 2 * (i % 2);
    if (i === 0 || i === this.constants.steps) weight = 1;
    const phase = u * x[this.thread.x];
    const term = real[this.thread.y][i] * Math.cos(phase) + imaginary[this.thread.y][i] * Math.sin(phase);
    total += weight * term * Math.exp(0.5 * u * u * variances[this.thread.y]);
  }
  return (total * step) / 3 / Math.PI;
}`;

/** Every pair's estimator at the points x, by Simpson's rule. */
export function surfaceByGpuJs(paths, settings, collection, x) {
  const gpu = new GPU({ mode: "cpu" });
  const options = (width) => ({
    output: [width, collection.length],
    constants: { steps: STEPS, subjects: paths.length },
    loopMaxIterations: 1e6,
  });
  const z = collection.map(({ step }) => zAfter(paths, step, settings));
  const cutoffs = collection.map(({ m }) => m);
  const [real, imaginary] = [0, Math.PI / 2].map((turn) =>
    gpu.createKernel(CHARACTERISTIC, options(STEPS + 1))(z, cutoffs, turn),
  );
  const variances = collection.map(({ noise_variance }) => noise_variance);
  return gpu
    .createKernel(INVERSION, options(x.length))(real, imaginary, cutoffs, variances, x)
    .map((row) => [...row]);
}

/** The transform of one pair's estimator at u, in float64. */
export function transform(z, noiseVariance, u) {
  const gain = Math.exp(0.5 * u * u * noiseVariance) / z.length;
  return [gain * sum(z.map((each) => Math.cos(u * each))), gain * sum(z.map((each) => Math.sin(u * each)))];
}
