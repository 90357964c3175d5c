/** Reduces real paths to U and V, as shaders/models/sde/reduced.wgsl defines those, and to moments, in float64. */

import { bisectLeft, cumsum, sum } from "d3-array";
import type { Path, Trajectories } from "../../data/trajectories.ts";
import { dot } from "../../maths/matrix.ts";
import { type Constants, estimateConstants, type Moments, precisionOf, spanOf } from "./constants.ts";

/** Times that differ by less than this share of the horizon are the same. Seconds since 1970 are good to 2e-7 only. */
export const SAME_TIME = 1e-5;
const LAGS = [1, 10, 100];
const BISECTIONS = 24;

type Drift = (x: number) => number;

export class Reduction {
  readonly paths: Path[];
  readonly step?: number;
  readonly horizon: number;
  private cumulative?: { theta: number; sums: Record<"U" | "V", Float64Array>[] };

  constructor(
    { paths, step }: Trajectories,
    private readonly drift: Drift = () => 0,
  ) {
    // Sums in float32 depend on their order, which the order of the file's rows must not decide.
    this.paths = paths.toSorted((a, b) => lastFirst(a.values, b.values) || lastFirst(a.times, b.times));
    this.step = step;
    this.horizon = paths.reduce((longest, { times }) => Math.max(longest, times[times.length - 1]), 0);
  }

  /** With 1/α known or not, from every `lag`-th observation. */
  constants(known?: number, lag = 1): Constants {
    const thinned = this.paths.filter(({ times }) => times.length > lag);
    // Without a common step, a vanishing one makes the estimate the plain slope of the regression.
    const step = this.step ? this.step * lag : this.horizon * 1e-12;
    const assuming = (assumed: number): Constants =>
      estimateConstants(
        thinned.map((path) => this.momentsOf(path, assumed, lag)),
        assumed,
        step,
        known,
      );
    if (known !== undefined) return assuming(known);
    // Any θ gives the same fit of a common step, but one near the estimate keeps a far subject's sums from cancelling.
    return assuming(this.step ? assuming(0).theta : fixedPoint((theta) => assuming(theta).theta));
  }

  /** σ at each lag that leaves the paths enough steps, with the degrees of freedom behind it. */
  sigmaByLag(theta: number): { lag: number; sigma: number; freedom: number }[] {
    const freedomAt = (lag: number): number =>
      this.paths.reduce((sum, { times }) => sum + Math.max(Math.floor((times.length - 1) / lag) - 1, 0), 0);
    return LAGS.filter((lag) => freedomAt(lag) >= 30).map((lag) => ({
      lag,
      sigma: this.constants(theta, lag).sigma,
      freedom: freedomAt(lag),
    }));
  }

  /** Each subject's Z = U / V and its precision V, up to its first observation at or after τ, or else its last. */
  at(theta: number, tau: number): { z: Float64Array; precisions: Float64Array } {
    if (this.cumulative?.theta !== theta) this.cumulative = this.accumulate(theta);
    const { sums } = this.cumulative;
    const slack = Math.min(SAME_TIME * this.horizon, (this.step ?? Infinity) / 2);
    const ends = this.paths.map(({ times }) =>
      bisectLeft(times, tau < this.horizon ? tau - slack : Infinity, 1, times.length - 1),
    );
    return {
      z: Float64Array.from(ends, (end, j) => sums[j].U[end - 1] / sums[j].V[end - 1]),
      precisions: Float64Array.from(ends, (end, j) => sums[j].V[end - 1]),
    };
  }

  /** Each step's X, its rate of change plus θX, and its precision. A formula's drift is taken at both of its ends. */
  private stepsOf(
    { times, values }: Path,
    theta: number,
    lag: number,
  ): Record<"levels" | "rates" | "precisions", Float64Array> {
    const [levels, rates, precisions] = [0, 1, 2].map(() => new Float64Array(Math.floor((times.length - 1) / lag)));
    let [step, span, precision] = [0, 0, 0];
    for (let n = 0, i = lag; i < times.length; n++, i += lag) {
      const own = this.step ? this.step * lag : times[i] - times[i - lag];
      if (own !== step) [step, span, precision] = [own, spanOf(theta, own), precisionOf(theta, own)];
      let drift = 0;
      for (let k = i - lag; k < i; k++)
        drift += (this.drift(values[k]) + this.drift(values[k + 1])) * (times[k + 1] - times[k]);
      levels[n] = values[i - lag];
      rates[n] = (values[i] - levels[n] - drift / 2) / span + theta * levels[n];
      precisions[n] = precision;
    }
    return { levels, rates, precisions };
  }

  private momentsOf(path: Path, theta: number, lag: number): Moments {
    const { levels, rates, precisions } = this.stepsOf(path, theta, lag);
    const { weight, x, y, xx, xy, yy } = weightedMoments(levels, rates, precisions);
    return {
      steps: levels.length,
      precision: weight,
      start: levels[0],
      level: x,
      rate: y,
      levelLevel: xx,
      levelRate: xy,
      rateRate: yy,
    };
  }

  private accumulate(theta: number): NonNullable<Reduction["cumulative"]> {
    const sums = this.paths.map((path) => {
      const { rates, precisions } = this.stepsOf(path, theta, 1);
      return { U: cumsum(rates, (rate, n) => (rate as number) * precisions[n]), V: cumsum(precisions) };
    });
    return { theta, sums };
  }
}

/** The means of two series, and their centred sums of products. */
function weightedMoments(xs: Float64Array, ys: Float64Array, weights: Float64Array) {
  const weight = sum(weights);
  // Measuring from the first value keeps the mean of equal values exact.
  const [x, y] = [xs, ys].map(
    (values) =>
      values[0] +
      dot(
        weights,
        values.map((value) => value - values[0]),
      ) /
        weight,
  );
  const [dx, dy] = [xs.map((value) => value - x), ys.map((value) => value - y)];
  const [wx, wy] = [dx, dy].map((gaps) => gaps.map((gap, n) => gap * weights[n]));
  return { weight, x, y, xx: dot(wx, dx), xy: dot(wx, dy), yy: dot(wy, dy) };
}

/** Where f(θ) = θ, by doubling away from 0 and then bisection. NaN if there is no such θ. */
function fixedPoint(f: (theta: number) => number): number {
  let [near, far] = [0, f(0)];
  const fallsShort = (theta: number): boolean => (f(theta) - theta) * Math.sign(theta) > 0;
  for (let doublings = 0; fallsShort(far); doublings++) {
    if (doublings === BISECTIONS) return Number.NaN;
    [near, far] = [far, 2 * far];
  }
  for (let i = 0; i < BISECTIONS; i++) {
    const middle = (near + far) / 2;
    [near, far] = fallsShort(middle) ? [middle, far] : [near, middle];
  }
  return far;
}

function lastFirst(a: Float64Array, b: Float64Array): number {
  const differing = a.findLastIndex((value, i) => value !== b[i]);
  return a.length - b.length || (differing < 0 ? 0 : a[differing] - b[differing]);
}
