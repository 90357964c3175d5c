import type { Graph, Node } from "../../formula/graph.ts";
import type { Scale } from "../../maths/links.ts";
import { normalProbability } from "../../maths/normal.ts";
import type { ParameterSettings } from "./schema.ts";

/** The scale on which a parameter is normal, and the way back to its natural one. */
export interface Transform {
  scale: Scale;
  inverse(x: number): number;
  inverseNode(g: Graph, x: Node): Node;
}

export const TRANSFORMS: Record<ParameterSettings["distribution"], Transform> = {
  normal: { scale: "identity", inverse: (x) => x, inverseNode: (_, x) => x },
  lognormal: { scale: "log", inverse: Math.exp, inverseNode: (g, x) => g.apply("exp", x) },
  logitnormal: { scale: "logit", inverse: (x) => 1 / (1 + Math.exp(-x)), inverseNode: (g, x) => g.apply("expit", x) },
  probitnormal: { scale: "probit", inverse: normalProbability, inverseNode: (g, x) => g.apply("pnorm", x) },
};
