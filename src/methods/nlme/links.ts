import type { Graph, Node } from "../../formula/graph.ts";
import { normalDensity, normalProbability, normalQuantile } from "../../maths/normal.ts";
import type { Link } from "../family.ts";
import type { ParameterSettings } from "./schema.ts";

/** The map from a parameter's natural scale to the one on which it is normal. */
export interface Transform extends Link {
  inverse(x: number): number;
  inverseNode(g: Graph, x: Node): Node;
  /** The natural values that are allowed, in words. */
  range: string;
}

export const TRANSFORMS: Record<ParameterSettings["distribution"], Transform> = {
  normal: { apply: (value) => value, slope: () => 1, inverse: (x) => x, inverseNode: (_, x) => x, range: "finite" },
  lognormal: {
    apply: Math.log,
    slope: (value) => 1 / value,
    inverse: Math.exp,
    inverseNode: (g, x) => g.apply("exp", x),
    range: "positive",
  },
  logitnormal: {
    apply: (value) => Math.log(value / (1 - value)),
    slope: (value) => 1 / (value * (1 - value)),
    inverse: (x) => 1 / (1 + Math.exp(-x)),
    inverseNode: (g, x) => g.apply("expit", x),
    range: "between 0 and 1",
  },
  probitnormal: {
    apply: normalQuantile,
    slope: (value) => 1 / normalDensity(normalQuantile(value)),
    inverse: normalProbability,
    inverseNode: (g, x) => g.apply("pnorm", x),
    range: "between 0 and 1",
  },
};

/** Fisher's z, for correlations. */
export const FISHER: Link & { range: string } = {
  apply: Math.atanh,
  slope: (value) => 1 / (1 - value * value),
  range: "between -1 and 1",
};
