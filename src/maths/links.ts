import { normalDensity, normalProbability, normalQuantile } from "./normal.ts";

/** A transformation that makes a term unbounded, on whose scale its Wald interval is formed. */
export interface Link {
  apply(value: number): number;
  inverse(x: number): number;
  slope(value: number): number;
  /** The values that it takes in, in words. */
  range: string;
}

export type Scale = "identity" | "log" | "logit" | "probit" | "atanh";

export const LINKS: Record<Scale, Link> = {
  identity: { apply: (value) => value, inverse: (x) => x, slope: () => 1, range: "finite" },
  log: { apply: Math.log, inverse: Math.exp, slope: (value) => 1 / value, range: "positive" },
  logit: {
    apply: (value) => Math.log(value / (1 - value)),
    inverse: (x) => 1 / (1 + Math.exp(-x)),
    slope: (value) => 1 / (value * (1 - value)),
    range: "between 0 and 1",
  },
  probit: {
    apply: normalQuantile,
    inverse: normalProbability,
    slope: (value) => 1 / normalDensity(normalQuantile(value)),
    range: "between 0 and 1",
  },
  atanh: {
    apply: Math.atanh,
    inverse: Math.tanh,
    slope: (value) => 1 / (1 - value * value),
    range: "between -1 and 1",
  },
};
