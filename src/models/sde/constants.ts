/**
 * σ and α from paths. Over one step δ the exact transition is a regression: with θ = 1/α and the span
 * g = (1 − exp(−θδ))/θ, the rate ΔX/g is φ − θX plus noise of variance σ²/precision.
 */

export interface Constants {
  sigma: number;
  /** 1/α. It is 0 where the drift is a formula. */
  theta: number;
}

export const spanOf = (theta: number, step: number): number =>
  theta === 0 ? step : -Math.expm1(-theta * step) / theta;

export const precisionOf = (theta: number, step: number): number =>
  theta === 0 ? step : Math.tanh((theta * step) / 2) / (theta / 2);

/** One subject's steps, weighted by precision: the means of X and of the rate plus an assumed θX, and their centred sums of products. */
export interface Moments {
  steps: number;
  precision: number;
  start: number;
  level: number;
  rate: number;
  levelLevel: number;
  levelRate: number;
  rateRate: number;
}

const PASSES = 25;
/** The variance of the starts, as a share of that of the paths' means. */
const NEGLIGIBLE_STARTS = 0.05;

function total(subjects: Moments[], term: (subject: Moments, index: number) => number): number {
  return subjects.reduce((sum, subject, index) => sum + term(subject, index), 0);
}

/**
 * Maximum likelihood with normal effects, which is consistent for any law. The moments took their θ as `assumed`,
 * and `step` is their common δ.
 */
export function estimateConstants(subjects: Moments[], assumed: number, step: number, theta?: number): Constants {
  const sum = (term: (subject: Moments) => number): number => total(subjects, term);
  const within = {
    xx: sum((s) => s.levelLevel),
    xy: sum((s) => s.levelRate),
    yy: sum((s) => s.rateRate),
    freedom: sum((s) => s.steps - 1),
  };
  const residualVariance = (slope: number): number =>
    (within.yy + 2 * slope * within.xy + slope * slope * within.xx) / within.freedom;
  const span = spanOf(assumed, step);

  // Beyond the assumed one.
  let slope = theta === undefined ? -within.xy / within.xx : (theta * spanOf(theta, step)) / span - assumed;
  for (let pass = 0, spread = 0; theta === undefined && pass < PASSES; pass++) {
    const noise = residualVariance(slope);
    // Rounding can swamp it where `assumed` is far off, and the slope within subjects is then a fair guess.
    if (!(noise > 0)) break;
    const weights = subjects.map(({ precision }) => 1 / (spread + noise / precision));
    const [levels, rates] = [beyondStart(subjects, weights, "level"), beyondStart(subjects, weights, "rate")];
    const excess = total(
      subjects,
      (s, j) => weights[j] ** 2 * ((rates[j] + slope * levels[j]) ** 2 - noise / s.precision),
    );
    const between = (other: number[]): number => total(subjects, (_, j) => weights[j] * levels[j] * other[j]);
    // The first pass only finds the effects' variance.
    if (pass > 0) slope = -(within.xy / noise + between(rates)) / (within.xx / noise + between(levels));
    spread = Math.max(excess / total(subjects, (_, j) => weights[j] ** 2), 0);
  }

  const fitted = theta ?? -Math.log1p(-(assumed + slope) * span) / step;
  const stepVariance = (residualVariance(slope) * span ** 2) / precisionOf(assumed, step);
  return { theta: fitted, sigma: Math.sqrt(stepVariance * precisionOf(fitted, step)) / spanOf(fitted, step) };
}

/** What is left of a mean once X(0) is regressed out, since a start that reflects the effect would bias α. */
function beyondStart(subjects: Moments[], weights: number[], key: "level" | "rate"): number[] {
  const centred = (name: keyof Moments): number[] => {
    const first = subjects[0][name];
    const mean = total(subjects, (s, j) => weights[j] * (s[name] - first)) / total(subjects, (_, j) => weights[j]);
    return subjects.map((subject) => subject[name] - first - mean);
  };
  const [values, starts, levels] = [centred(key), centred("start"), centred("level")];
  const product = (other: number[]): number => total(subjects, (_, j) => weights[j] * starts[j] * other[j]);
  // Starts that hardly differ cannot bias it, and are mostly the noise of a first step.
  const matters =
    subjects.length > 3 && product(starts) > NEGLIGIBLE_STARTS * total(subjects, (_, j) => weights[j] * levels[j] ** 2);
  const slope = matters ? product(values) / product(starts) : 0;
  return values.map((value, j) => value - slope * starts[j]);
}
