/** Reduces real paths to U and V, as shaders/models/sde/reduced.wgsl defines those, and to moments, in float64. */

import type { Path, Trajectories } from "../../data/trajectories.ts";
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
  private cumulative?: { theta: number; U: Float64Array[]; V: Float64Array[] };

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
    const { U, V } = this.cumulative;
    const slack = Math.min(SAME_TIME * this.horizon, (this.step ?? Infinity) / 2);
    const ends = this.paths.map(({ times }) => firstAtOrAfter(times, tau < this.horizon ? tau - slack : Infinity));
    return {
      z: Float64Array.from(ends, (end, j) => U[j][end] / V[j][end]),
      precisions: Float64Array.from(ends, (end, j) => V[j][end]),
    };
  }

  /** Calls `visit` with each step's X, rate and precision. A formula's drift is integrated by the trapezoid rule. */
  private eachStep(
    { times, values }: Path,
    theta: number,
    lag: number,
    visit: (level: number, rate: number, precision: number) => void,
  ): void {
    let [step, span, precision] = [0, 0, 0];
    for (let i = lag; i < times.length; i += lag) {
      const own = this.step ? this.step * lag : times[i] - times[i - lag];
      if (own !== step) [step, span, precision] = [own, spanOf(theta, own), precisionOf(theta, own)];
      let drift = 0;
      for (let k = i - lag; k < i; k++)
        drift += (this.drift(values[k]) + this.drift(values[k + 1])) * (times[k + 1] - times[k]);
      visit(values[i - lag], (values[i] - values[i - lag] - drift / 2) / span, precision);
    }
  }

  private momentsOf(path: Path, theta: number, lag: number): Moments {
    const m = {
      steps: 0,
      precision: 0,
      start: path.values[0],
      level: 0,
      rate: 0,
      levelLevel: 0,
      levelRate: 0,
      rateRate: 0,
    };
    this.eachStep(path, theta, lag, (level, plainRate, precision) => {
      const rate = plainRate + theta * level;
      const levelGap = level - m.level;
      const rateGap = rate - m.rate;
      m.steps++;
      m.precision += precision;
      // It is exactly 1 at first, or the first X would leave its rounding error times itself in the sums.
      const share = precision / m.precision;
      m.level += levelGap * share;
      m.rate += rateGap * share;
      m.levelLevel += precision * levelGap * (level - m.level);
      m.levelRate += precision * levelGap * (rate - m.rate);
      m.rateRate += precision * rateGap * (rate - m.rate);
    });
    return m;
  }

  private accumulate(theta: number): NonNullable<Reduction["cumulative"]> {
    const [U, V] = [0, 1].map(() => this.paths.map(({ times }) => new Float64Array(times.length)));
    for (const [j, path] of this.paths.entries()) {
      let i = 0;
      this.eachStep(path, theta, 1, (level, rate, precision) => {
        U[j][i + 1] = U[j][i] + precision * (rate + theta * level);
        V[j][i + 1] = V[j][i] + precision;
        i++;
      });
    }
    return { theta, U, V };
  }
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

function firstAtOrAfter(times: Float64Array, time: number): number {
  let [low, high] = [1, times.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (times[middle] < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

function lastFirst(a: Float64Array, b: Float64Array): number {
  const differing = a.findLastIndex((value, i) => value !== b[i]);
  return a.length - b.length || (differing < 0 ? 0 : a[differing] - b[differing]);
}
