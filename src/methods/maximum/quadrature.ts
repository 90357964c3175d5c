/** What shaders/methods/maximum/quadrature.wgsl needs to know of a model, and its rules. */

import { remembered } from "../../collections.ts";
import type { Fields } from "../../engine/records.ts";
import type { Supplied } from "../../engine/shader.ts";
import { reachable } from "../../formula/graph.ts";
import { gaussHermite } from "../../maths/quadrature.ts";
import type { NlmeDesign } from "../../sources/nlme/data-sets.ts";
import type { Fitted } from "../conditional/fitted-model.ts";

/** The parameters, and after them the errors' sds, along which a subject's information on its effects changes. */
function bentDirections({ model, censored }: Fitted, { frame }: NlmeDesign): number[] {
  const { structure, parameters, responses, effects } = model;
  const weighsByPrediction =
    (frame.isCensored && censored === "likelihood") || responses.some(({ error }) => error.proportional);
  const behindSlopes = new Set(reachable(structure.gradient.slice(0, effects)));
  const bends = (q: number): boolean =>
    weighsByPrediction || structure.dynamics !== undefined || behindSlopes.has(structure.inputs[q]);
  const errors = model.terms.filter(
    ({ kind, fixed }) => kind === "error" && !fixed && (weighsByPrediction || responses.length > 1),
  );
  return [
    ...[...parameters.keys()].filter((q) => bends(q) && (q < effects || model.hasFreeCoefficient(q))),
    ...errors.map(({ index }) => parameters.length + index - model.errorTerms),
  ];
}

/** Whether each subject's effects have a normal law given its data, so that Laplace's approximation is exact. */
export const isLinearInEffects = (fitted: Fitted, design: NlmeDesign): boolean =>
  fitted.model.written.smooth.every(Boolean) &&
  bentDirections(fitted, design).every((direction) => direction >= fitted.model.effects);

/** Whether the likelihood is that of a linear mixed model. */
export const isLinear = (fitted: Fitted, design: NlmeDesign): boolean => {
  const { gradient, inputs } = fitted.model.structure;
  return isLinearInEffects(fitted, design) && !reachable(gradient).some((node) => inputs.includes(node));
};

/** The likelihoods with their derivatives that one subject takes in a probe, besides its nodes. */
export const evaluationsOf = (fitted: Fitted, design: NlmeDesign): number =>
  2 + 2 * bentDirections(fitted, design).length;

export function quadratureCode(fitted: Fitted, design: NlmeDesign, nodes: number[]): Supplied {
  const bent = bentDirections(fitted, design);
  return {
    HAS_NODES: nodes.some((count) => count > 1),
    IS_LINEAR: isLinearInEffects(fitted, design),
    IS_KINKED: fitted.model.hasKinkedEffect,
    MOVES_KINK: fitted.model.written.kinked.slice(0, fitted.model.effects),
    BENDS: bent.length,
    BENT: bent,
  };
}

const rules = new Map<number, Fields[]>();

/** Its `hermite`, with the rules of some numbers of nodes. */
export function hermiteRecords(nodes: number[]): Fields[] {
  const ruleOf = (count: number): Fields[] =>
    remembered(rules, count, () =>
      gaussHermite(count).map(({ node, weight }) => ({ z: node, log_weight: Math.log(weight) + (node * node) / 2 })),
    );
  return Array.from({ length: Math.max(...nodes) }, (_, i) =>
    nodes.includes(i + 1) ? ruleOf(i + 1) : Array(i + 1).fill({ z: 0, log_weight: 0 }),
  ).flat();
}
