import { type Constants, estimateConstants, spanOf } from "../../models/sde/constants.ts";
import type { SimulatedSample } from "./sample.ts";

/** Heun's scheme is unstable once |b'| times its step reaches 2, and is already poor at this. */
const STIFFEST = 1;
/** A step error of this share of the spread of Z shows in the estimates. */
const NOTABLE_ERROR = 0.1;

export interface PathSummary extends Constants {
  terms: Record<string, number>;
  fault?: string;
  note?: string;
}

/** What one replicate's `Moments`, from shaders/sources/sde/paths.wgsl, say of its constants and of its step error. */
export function readPaths(sample: SimulatedSample, columns: Record<string, Float64Array>, first: number): PathSummary {
  const { subjects, steps, horizon, unknown, drift, effect } = sample;
  const own = (name: string): Float64Array => columns[name].subarray(first, first + subjects);
  const [start, level, rate, xx, xy, yy] = ["start", "level", "rate", "level_level", "level_rate", "rate_rate"].map(
    own,
  );
  const step = horizon / steps;
  // The kernel added this times X to each rate.
  const slope = (sample.theta * spanOf(sample.theta, step)) / step;
  const moments = Array.from(start, (_, j) => ({
    ...{ steps, precision: horizon, start: start[j], level: level[j], rate: rate[j] - slope * level[j] },
    levelLevel: step * xx[j],
    levelRate: step * (xy[j] - slope * xx[j]),
    rateRate: step * (yy[j] - 2 * slope * xy[j] + slope * slope * xx[j]),
  }));
  const estimated =
    unknown.length > 0
      ? estimateConstants(moments, 0, step, unknown.includes("alpha") ? undefined : sample.theta)
      : sample;
  const [theta, sigma] = [estimated.theta, unknown.includes("sigma") ? estimated.sigma : sample.sigma];

  const stepError = drift ? Math.sqrt(own("step_error").reduce((sum, error) => sum + error * error, 0) / subjects) : 0;
  const summary = { theta, sigma, terms: { sigma, alpha: 1 / theta, step_error: stepError } };
  if (!Number.isFinite(stepError) || own("stiffness").some((stiffness) => !(stiffness < STIFFEST))) {
    return {
      ...summary,
      fault: "path unstable or overflowing",
      note: "raise design.substeps, or check that the drift holds paths in",
    };
  }
  if (!Number.isFinite(theta + sigma)) return { ...summary, fault: "steps too long to estimate the constants" };
  const [low, high] = effect.range(1);
  if (stepError < NOTABLE_ERROR * Math.hypot((high - low) / 2, Math.sqrt(sample.noiseVariance(horizon, 0))))
    return summary;
  return {
    ...summary,
    note: "design.step is so long beside the drift that it distorts Z, as the term step_error shows",
  };
}
