/**
 * The observed information, as central differences of the score with common draws. That includes the formula's second
 * derivatives and the effect of its kinks. The differences go along directions that whiten the linearised information.
 */

import { Cholesky, dot, type Matrix, matrixOf, plus, sandwich, times, transposed, unit } from "../../maths/matrix.ts";
import type { Search } from "./probes.ts";
import { feasibleShare, movingFactor, roomAt } from "./step.ts";
import type { Point, Surface } from "./surface.ts";

export interface Curvature {
  /** Positive definite. It is the linearised information where the observed one is not, or is not measurable. */
  information: Matrix;
  /** A direction, one standard error long, along which the likelihood does not curve down. */
  rising?: number[];
}

/** In standard errors. A score that jumps, or that float32 rounds much, needs the longest. */
const [USUAL_STEP, LONGEST_STEP, SHORTEST_STEP] = [0.1, 0.5, 0.004];
/** Where the effects move kinks, only the draws that cross one in a step show its curvature. */
const KINKED_STEP = 0.25;
const STEPS_OF_ROUNDING = 50;
/** Differences are too long where their even part is this share of their odd part. */
const MOST_BEND = 0.25;
/** They have too few draws where the matrix is this far from symmetric, relative to its diagonal. */
const MOST_ASYMMETRY = 0.05;
const MOST_ATTEMPTS = 4;

/** It leaves out the coordinates that are `blocked`. */
export function* curvatureAt(
  surface: Surface,
  point: Point,
  blocked: number[],
  fewest: number,
  most: number,
): Search<Curvature> {
  const { z, information } = point;
  const room = roomAt(surface, point);
  const factor = movingFactor(point, { blocked, curvature: information });
  const moving = [...z.keys()].filter((i) => factor.has(i));
  const directions = moving.map((i) => factor.coloured(unit(z.length, i)));
  // Half of the way to the nearest edge, so that the differences see nothing of its singularity.
  const reach = (direction: number[]): number => {
    const ends = direction.map((move, i) => (move === 0 ? 1 : (move < 0 ? room.down : room.up)[i] / move));
    return Math.max(0, Math.min(...ends, feasibleShare(point, direction))) / 2;
  };
  const reaches = directions.map((direction) => [direction, direction.map((move) => -move)].map(reach));
  const { written, hasKinkedEffect: isKinked } = surface.coordinates.model;
  const isSmooth = written.smooth.every(Boolean);
  const least = !isSmooth ? LONGEST_STEP : isKinked ? KINKED_STEP : SHORTEST_STEP;
  const shortest = Math.min(Math.max(least, STEPS_OF_ROUNDING * point.rounding), LONGEST_STEP);

  let length = Math.max(USUAL_STEP, shortest);
  let draws = !isSmooth || !surface.sizes.isSampled ? most : isKinked ? Math.min(4 * fewest, most) : fewest;
  for (let attempt = 1; moving.length > 0; attempt++) {
    const spans = reaches.map(([up, down]) => [Math.min(length, up), -Math.min(length, down)]);
    const points = directions.flatMap((direction, k) => spans[k].map((span) => plus(z, span, direction)));
    const scores = (yield* surface.scoresAt(point, [z, ...points], draws)).map((score) => times(directions, score));
    const { whitened, bend, asymmetry } = differenced(scores, spans);
    const root = new Cholesky(whitened, 1e-3);
    const [isBent, isNoisy] = [!(bend < MOST_BEND), !(asymmetry < MOST_ASYMMETRY) || root.dependent.length > 0];
    if (attempt < MOST_ATTEMPTS && isNoisy && draws < most && !(bend > 1)) draws = Math.min(4 * draws, most);
    else if (attempt < MOST_ATTEMPTS && isBent && length > shortest) length = Math.max(length / 5, shortest);
    else if (!(bend < 2 * MOST_BEND) && isSmooth) break;
    else if (root.dependent.length > 0) {
      const flattest = root.flattest(root.dependent[0]);
      const rising = times(transposed(directions), flattest).map((move) => move / Math.hypot(...flattest));
      return { information, rising: Number.isFinite(dot(rising, rising)) ? rising : undefined };
    } else return { information: recoloured(information, factor, moving, whitened) };
  }
  return { information };
}

/**
 * From the score at the centre, and then at each direction's two spans. `bend` is the largest even part of a difference
 * over its odd part, and `asymmetry` tells the noise.
 */
function differenced(
  [middle, ...scores]: Matrix,
  spans: Matrix,
): { whitened: Matrix; bend: number; asymmetry: number } {
  const falls = spans.map(([up, down], k) =>
    plus(scores[2 * k + 1], -1, scores[2 * k]).map((fall) => fall / (up - down)),
  );
  const bends = spans.map(([up, down], k) => {
    const [high, low] = [scores[2 * k], scores[2 * k + 1]];
    const even = middle.map((value, j) => (up * (low[j] - value) - down * (high[j] - value)) / (up - down) ** 2);
    return (4 * Math.hypot(...even)) / Math.max(Math.abs(falls[k][k]), 1);
  });
  const whitened = matrixOf(spans.length, (k, j) => (falls[k][j] + falls[j][k]) / 2);
  const asymmetries = matrixOf(
    spans.length,
    (k, j) => Math.abs(falls[k][j] - whitened[k][j]) / Math.sqrt(Math.abs(falls[k][k] * falls[j][j])),
  );
  return { whitened, bend: Math.max(...bends), asymmetry: Math.max(...asymmetries.flat()) };
}

/** The linearised information, changed so that its moving coordinates have the curvature that was measured. */
function recoloured(information: Matrix, factor: Cholesky, moving: number[], whitened: Matrix): Matrix {
  const rows = information.map((row) => factor.whitened(row)).map((row) => moving.map((i) => row[i]));
  const change = sandwich(
    rows,
    whitened.map((row, k) => row.with(k, row[k] - 1)),
  );
  return information.map((row, i) => plus(row, 1, change[i]));
}
