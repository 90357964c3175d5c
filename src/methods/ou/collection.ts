import { SettingError, type SettingPath } from "../../errors.ts";

export const MOST_PAIRS = 50_000;
/** In the talk's design the pair (15, 0) lies exactly on τ = T, so bounds need a tolerance. */
const TOLERANCE = 1e-9;
/** Squared norms grow like exp(m²v), and float32 ends at exp(88). */
const LARGEST_EXPONENT = 50;

/** N paths, each observed for so many equal steps, and the model's constants. */
export interface Sampling {
  subjects: number;
  steps: number;
  step: number;
  sigma: number;
  alpha: number;
}

export interface Pair {
  k: number;
  l: number;
  m: number;
  s: number;
  tau: number;
  /** τ rounded up to an observation. */
  step: number;
  noiseVariance: number;
  /** The penalty when κ = 1. */
  unitPenalty: number;
}

/** The variance of Z − φ after so many steps: (σ²/τ)(r/2)coth(r/2), with r = δ/α. */
export function noiseVariance({ step, sigma, alpha }: Sampling, steps: number): number {
  const half = step / alpha / 2;
  return ((sigma * sigma) / (steps * step)) * (half / Math.tanh(half));
}

/** The pairs with m ≤ N and τ ≤ T, ordered by l and then k. `method` is the setting to blame for a bad collection. */
export function collection(sampling: Sampling, delta: number, method: SettingPath): Pair[] {
  const { subjects, steps, step, sigma } = sampling;
  const horizon = steps * step;
  const refuse = (message: string): never => {
    throw new SettingError([...method, "delta"], message);
  };
  const pairs: Pair[] = [];
  const mostK = Math.floor(((subjects * sigma) ** 2 / delta) * (1 + TOLERANCE));
  for (let l = 0; ; l++) {
    const top = Math.min(mostK, Math.floor((horizon / (delta * 4 ** (l - 1))) * (1 + TOLERANCE)));
    if (top < 1) break;
    if (pairs.length + top > MOST_PAIRS)
      refuse(`The collection has over ${MOST_PAIRS} pairs (m, s). Raise delta, which is ${delta}.`);
    for (let k = 1; k <= top; k++) {
      const [m, s, tau] = [Math.sqrt(k * delta) / sigma, 2 ** (1 - l) / sigma, k * delta * 4 ** (l - 1)];
      const observed = Math.min(Math.max(Math.ceil(tau / step - TOLERANCE), 1), steps);
      const variance = noiseVariance(sampling, observed);
      const unitPenalty = (m / subjects) * Math.exp(m * m * variance);
      if (m * m * variance > LARGEST_EXPONENT) {
        const problem = `The time step ${rounded(step)} is too long beside alpha: the noise in Z overflows the estimator.`;
        throw new SettingError(["model", "alpha"], `${problem} Keep the step under 25 times alpha.`);
      }
      pairs.push({ k, l, m, s, tau, step: observed, noiseVariance: variance, unitPenalty });
    }
  }
  return pairs.length > 0 ? pairs : refuse(whyEmpty(sampling, delta));
}

const rounded = (value: number): number => Number(value.toPrecision(6));

function whyEmpty({ subjects, steps, step, sigma }: Sampling, delta: number): string {
  const largestDelta = Math.min((subjects * sigma) ** 2, 4 * steps * step);
  const others = [
    ...((subjects * sigma) ** 2 < delta
      ? [`at least ${Math.ceil(Math.sqrt(delta) / sigma)} subjects, not ${subjects}`]
      : []),
    ...(4 * steps * step < delta ? [`a horizon of at least ${rounded(delta / 4)}`] : []),
  ];
  const advice = `Lower delta from ${delta} to under ${rounded(largestDelta)}, or use ${others.join(" and ")}.`;
  return `The collection of pairs (m, s) is empty: it needs m ≤ N and τ ≤ T. ${advice}`;
}
