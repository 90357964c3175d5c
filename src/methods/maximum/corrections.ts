/** What the average information lacks, away from an inner maximum, for Newton's step to be a good one. */

import { Cholesky, type Matrix, matrixOf } from "../../maths/matrix.ts";
import type { Coordinates, Theta } from "./coordinates.ts";

interface Local {
  coordinates: Coordinates;
  z: number[];
  score: number[];
  information: Matrix;
  aliased: boolean[];
  exposures: Float64Array;
}

/**
 * It is far below the expected information where a variance is much too large, and its step would crash. With n alike
 * pieces of precision V, the two are V (score + n V / 2) and n V² / 2, so the first gives the second.
 */
export function steadyFalls({ coordinates, z, score, information, aliased, exposures }: Local, subjects: number): void {
  const { model, free, axes } = coordinates;
  for (const [i, { kind, index }] of free.entries()) {
    if (axes[i] !== "variance" || score[i] > -Math.sqrt(information[i][i])) continue;
    const n = kind === "sd" ? subjects : Math.max(exposures[model.effects + index - model.errorTerms], 1);
    information[i][i] += (score[i] * (score[i] - Math.sqrt(score[i] ** 2 + 2 * n * information[i][i]))) / n;
    aliased[i] &&= score[i] * z[i] > -0.25;
  }
}

/**
 * Covariances are quadratic in the sds, so the score in covariances, which is not 0 at an edge, curves the likelihood in
 * those. This adds as much of that curvature as is positive.
 */
export function addPolarBend(
  { model, free, axes }: Coordinates,
  { terms }: Theta,
  flatScore: number[],
  information: Matrix,
): void {
  const sds = [...axes.keys()].filter((i) => axes[i] === "sd");
  const bendWith = (share: number): Matrix =>
    matrixOf(sds.length, (a, b) => {
      const [i, j] = [sds[a], sds[b]];
      if (i === j) return Math.max(-2 * flatScore[i], 0);
      const pair = model.pairTerm(free[i].index - model.sdTerms, free[j].index - model.sdTerms);
      const slope = flatScore[free.findIndex(({ index }) => index === pair)] ?? 0;
      return flatScore[i] < 0 && flatScore[j] < 0 && pair !== undefined ? -share * slope * terms[pair] : 0;
    });
  const isPositive = (share: number): boolean =>
    new Cholesky(
      bendWith(share),
      0,
      sds.map((i) => flatScore[i] >= 0),
    ).dependent.length === 0;
  const bend = bendWith([1, 0.99, 0.9, 0.5].find(isPositive) ?? 0);
  for (const [a, i] of sds.entries()) for (const [b, j] of sds.entries()) information[i][j] += bend[a][b];
}
