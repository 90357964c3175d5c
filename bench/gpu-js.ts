/** The deconvolution surface straight from its formulas, in gpu.js. Tests hold the kernels against it too. */

import { GPU } from "gpu.js";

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

/** Each pair's estimator at the points x, by Simpson's rule. A pair has its Z, its cut-off and its noise variance. */
export function directSurface(z: number[][], cutoffs: number[], variances: number[], x: number[]): number[][] {
  const gpu = new GPU({ mode: "cpu" });
  const kernel = (source: string, width: number): ((...args: unknown[]) => Float32Array[]) => {
    const options = {
      output: [width, z.length],
      constants: { steps: STEPS, subjects: z[0].length },
      loopMaxIterations: 1e6,
    };
    return gpu.createKernel(source as never, options) as never;
  };
  const [real, imaginary] = [0, Math.PI / 2].map((turn) => kernel(CHARACTERISTIC, STEPS + 1)(z, cutoffs, turn));
  return kernel(INVERSION, x.length)(real, imaginary, cutoffs, variances, x).map((row) => [...row]);
}
