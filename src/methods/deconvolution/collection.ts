import { SettingError, type SettingPath } from "../../errors.ts";
import { SAME_TIME } from "../../models/sde/reduction.ts";
import type { Sample } from "../../sources/sde/sample.ts";

const MOST_PAIRS = 50_000;
/** In the talk's design the pair (15, 0) lies exactly on τ = T, so bounds need a tolerance. */
const TOLERANCE = 1e-9;
/** Squared norms grow like exp(m²v), and float32 ends at exp(88). */
const LARGEST_EXPONENT = 50;

interface Label {
  k: number;
  l: number;
  m: number;
  s: number;
}

export interface Pair extends Label {
  tau: number;
  /** τ rounded up to an observation. */
  time: number;
  noiseVariance: number;
  /** The penalty when κ = 1. */
  unitPenalty: number;
}

export interface Shape {
  delta: number;
  m?: number;
  s?: number;
}

const rounded = (value: number): number => Number(value.toPrecision(6));

const count = (bound: number): number => Math.floor(bound * (1 + TOLERANCE));

/** The pairs of a method, ordered by l and then k. `method` is the setting to blame for a bad collection. */
export function collection(sample: Sample, shape: Shape, method: SettingPath): Pair[] {
  return labelsOf(sample, shape, method).map((label) => {
    const { m, s } = label;
    const tau = Number(((m / s) ** 2).toPrecision(14));
    const time = sample.roundUp(tau);
    const noiseVariance = sample.noiseVariance(time, m);
    if (m * m * noiseVariance > LARGEST_EXPONENT) {
      const problem = "The noise in Z overflows the estimator.";
      if (shape.s) throw new SettingError([...method, "s"], `${problem} s × sigma must be under 7, and s is ${s}.`);
      throw new SettingError(["model", "alpha"], `${problem} Keep the time step under 25 times alpha.`);
    }
    return { ...label, tau, time, noiseVariance, unitPenalty: (m / sample.subjects) * Math.exp(m * m * noiseVariance) };
  });
}

function labelsOf(sample: Sample, { delta, m, s }: Shape, method: SettingPath): Label[] {
  const { subjects, sigma } = sample;
  const horizon = sample.horizon * (1 + SAME_TIME);
  const refuse = (key: string, message: string): never => {
    throw new SettingError([...method, key], message);
  };
  if (m !== undefined) {
    if (s === undefined) return refuse("m", "A fixed m needs a fixed s too.");
    if (count(horizon / (m / s) ** 2) < 1)
      refuse(
        "m",
        `This pair needs τ = m²/s² = ${rounded((m / s) ** 2)}, but the horizon is ${rounded(sample.horizon)}.`,
      );
    return [{ k: 1, l: 0, m, s }];
  }
  const labels: Label[] = [];
  const addLevel = (l: number, top: number, unit: number, s: number): void => {
    if (labels.length + top > MOST_PAIRS)
      refuse("delta", `The collection has over ${MOST_PAIRS} pairs (m, s). Raise delta, which is ${delta}.`);
    for (let k = 1; k <= top; k++) labels.push({ k, l, m: Math.sqrt(k * delta) / unit, s });
  };
  if (s !== undefined) {
    addLevel(0, count(horizon / delta), 1 / s, s);
    return labels.length > 0
      ? labels
      : refuse(
          "delta",
          `The collection is empty. Lower delta from ${delta} to at most the horizon, ${rounded(sample.horizon)}.`,
        );
  }
  for (let l = 0; count(horizon / (delta * 4 ** (l - 1))) >= 1; l++) {
    addLevel(
      l,
      count(Math.min((subjects * sigma) ** 2 / delta, horizon / (delta * 4 ** (l - 1)))),
      sigma,
      2 ** (1 - l) / sigma,
    );
  }
  return labels.length > 0 ? labels : refuse("delta", whyEmpty(sample, delta));
}

function whyEmpty({ subjects, horizon, sigma }: Sample, delta: number): string {
  const largestDelta = Math.min((subjects * sigma) ** 2, 4 * horizon);
  const others = [
    ...((subjects * sigma) ** 2 < delta
      ? [`at least ${Math.ceil(Math.sqrt(delta) / sigma)} subjects, not ${subjects}`]
      : []),
    ...(4 * horizon < delta ? [`a horizon of at least ${rounded(delta / 4)}`] : []),
  ];
  const advice = `Lower delta from ${delta} to under ${rounded(largestDelta)}, or use ${others.join(" and ")}.`;
  return `The collection of pairs (m, s) is empty: it needs m ≤ N and τ ≤ T. ${advice}`;
}
