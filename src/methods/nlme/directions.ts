/** Which form the M-step of shaders/nlme/m-step.wgsl takes for a model. */

import { constants } from "../../engine/shader.ts";
import type { Model } from "./model.ts";

/** A term, and the move of shaders/nlme/moves.wgsl by which it changes. */
interface Direction {
  term: number;
  move: number;
}

const SOLVER_SWEEPS = 24;

export class MStep {
  readonly directions: Direction[];
  readonly usesGradients: boolean;

  /** `accelerate` adds each effect's carried moves to its centred one. */
  constructor(
    private readonly model: Model,
    accelerate: boolean,
    fitsCensoring: boolean,
  ) {
    const { effects: P, coefficients, written } = model;
    const carried = (q: number): boolean => q >= P || (accelerate && written.smooth[q]);
    const means = coefficients.flatMap(({ owner }, term) => [
      ...(owner < P ? [{ term, move: owner }] : []),
      ...(carried(owner) ? [{ term, move: P + owner }] : []),
    ]);
    const sds = Array.from({ length: P }, (_, p) => ({ term: model.sdTerms + p, move: P + p })).filter((_, p) =>
      carried(p),
    );
    this.directions = [...means, ...sds].filter(({ term }) => model.isFree(term));
    this.usesGradients =
      this.directions.some(({ move }) => move >= P) ||
      fitsCensoring ||
      model.responses.length > 1 ||
      model.responses[0].error.proportional !== undefined;
  }

  /** The length of the kernel's `Statistics`. */
  get statistics(): number {
    const [D, P] = [this.directions.length, this.model.effects];
    return (D * (D + 3)) / 2 + (P * (P + 3)) / 2 + 5 * this.model.responses.length + 4;
  }

  get code(): string {
    const { model, directions, usesGradients } = this;
    const isOrthogonal =
      !usesGradients && model.pairs.length === 0 && model.coefficients.length === model.parameters.length;
    return constants({
      DIRECTIONS: directions.length,
      DIRECTION_TERM: directions.map(({ term }) => term),
      DIRECTION_MOVE: directions.map(({ move }) => move),
      SOLVER_SWEEPS: isOrthogonal ? 1 : SOLVER_SWEEPS,
      USES_GRADIENTS: usesGradients,
      BLOCK_DIAGONAL: model.hasFreeBlocks,
      BOUNDED:
        directions.length > 0
          ? directions.map(({ term }) => term < model.parameters.length && model.isBounded(term))
          : [false],
      FREE: Array.from({ length: model.size }, (_, term) => model.isFree(term)),
      SMOOTH: model.written.smooth,
    });
  }
}
