import type { Graph, Node } from "../../formula/graph.ts";
import type { Scale } from "../../maths/links.ts";
import type { ParameterSettings } from "./schema.ts";

/** The scale on which a parameter is normal, and the way back to its natural one. */
export interface Transform {
  scale: Scale;
  inverseNode(g: Graph, x: Node): Node;
}

export const TRANSFORMS: Record<ParameterSettings["distribution"], Transform> = {
  normal: { scale: "identity", inverseNode: (_, x) => x },
  lognormal: { scale: "log", inverseNode: (g, x) => g.apply("exp", x) },
  logitnormal: { scale: "logit", inverseNode: (g, x) => g.apply("expit", x) },
  probitnormal: { scale: "probit", inverseNode: (g, x) => g.apply("pnorm", x) },
};

export interface Parameter extends ParameterSettings {
  name: string;
  transform: Transform;
}
