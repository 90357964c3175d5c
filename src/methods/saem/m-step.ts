/** Which form the M-step of shaders/methods/saem/m-step.wgsl takes for a model. */

import type { Supplied } from "../../engine/shader.ts";
import type { Model } from "../../models/nlme/model.ts";

const SOLVER_SWEEPS = 24;

/** `accelerate` adds each effect's carried moves to its centred one. */
export function mStepCode(model: Model, accelerate: boolean, fitsCensoring: boolean): Supplied {
  const { effects: P, parameters, coefficients, responses, written } = model;
  const carried = (q: number): boolean => q >= P || (accelerate && written.smooth[q]);
  const means = coefficients.flatMap(({ owner }, term) => [
    ...(owner < P ? [{ term, move: owner }] : []),
    ...(carried(owner) ? [{ term, move: P + owner }] : []),
  ]);
  const sds = Array.from({ length: P }, (_, p) => ({ term: model.sdTerms + p, move: P + p })).filter((_, p) =>
    carried(p),
  );
  const directions = [...means, ...sds].filter(({ term }) => model.isFree(term));
  const usesGradients =
    directions.some(({ move }) => move >= P) ||
    fitsCensoring ||
    responses.length > 1 ||
    responses[0].error.proportional !== undefined;
  const isOrthogonal = !usesGradients && model.pairs.length === 0 && coefficients.length === parameters.length;
  return {
    DIRECTIONS: directions.length,
    DIRECTION_TERM: directions.map(({ term }) => term),
    DIRECTION_MOVE: directions.map(({ move }) => move),
    SOLVER_SWEEPS: isOrthogonal ? 1 : SOLVER_SWEEPS,
    USES_GRADIENTS: usesGradients,
    BLOCK_DIAGONAL: model.hasFreeBlocks,
    BOUNDED: directions.map(({ term }) => term < parameters.length && model.isBounded(term)),
  };
}
