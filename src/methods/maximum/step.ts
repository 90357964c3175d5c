/** Newton's step, within the bounds of the coordinates. */

import { Cholesky, dot, type Matrix, plus, times } from "../../maths/matrix.ts";
import type { Coordinates, Theta } from "./coordinates.ts";
import type { Point, Surface } from "./surface.ts";

/** How far each coordinate may fall and rise in one step. */
export interface Room {
  down: number[];
  up: number[];
}

export interface Step {
  change: number[];
  /** For each coordinate: −1 or 1 where it ends on its lower or upper limit, and otherwise 0. */
  blocked: number[];
  /** The rise in the log-likelihood that it promises. */
  gain: number;
  /** The curvature that it rests on. */
  curvature: Matrix;
}

/** The most that a variance falls or rises in a step, and that a logarithm or a logit moves. */
const [FASTEST_FALL, FASTEST_RISE, LONGEST_MOVE] = [30, 100, 1.5];
/** A variance is as good as 0 where it bears on this much of the data, for each root of a subject. */
const NEGLIGIBLE = 1e-3;
const RISE_FROM_FLOOR = 1e5;
/** The least share of an effect's variance that a partial correlation may leave, at most and at the very least. */
const [LEAST_UNEXPLAINED, RESOLVED_UNEXPLAINED] = [1e-4, 1e-9];
const NEARLY_SINGULAR = 0.05;

export function roomAt({ scales, sizes }: Surface, { coordinates, z, exposures }: Point): Room {
  const { model, free, axes } = coordinates;
  const negligible = NEGLIGIBLE * Math.sqrt(sizes.subjects);
  // The factor that takes a variance to where it is as good as 0. Below that, float32 loses its score.
  const toFloor = (k: number): number => (exposures[k] > 0 ? negligible / exposures[k] : 0);
  const ends = free.map(({ index, kind }, i): [number, number] => {
    if (axes[i] === "coefficient") {
      const [lower, upper] = scales.bounds[index] ?? [-Infinity, Infinity];
      const reach = isTransformed(coordinates, i) ? LONGEST_MOVE : Infinity;
      return [Math.max(lower, z[i] - reach), Math.min(upper, z[i] + reach)];
    }
    if (axes[i] === "covariance") return [-Infinity, Infinity];
    if (axes[i] === "correlation") {
      const floor = Math.min(toFloor(model.pairs[index - model.pairTerms].first), LEAST_UNEXPLAINED);
      const most = Math.sqrt(1 - Math.max((1 - z[i] ** 2) / FASTEST_FALL, floor, RESOLVED_UNEXPLAINED));
      return [-most, most];
    }
    const floor = toFloor(kind === "sd" ? index - model.sdTerms : model.effects + index - model.errorTerms);
    const power = axes[i] === "sd" ? 0.5 : 1;
    // From the floor it may rise at once to where the data see it well.
    const rise = Math.max(FASTEST_RISE, floor * RISE_FROM_FLOOR);
    return [z[i] * Math.max(1 / FASTEST_FALL, floor) ** power, z[i] * rise ** power];
  });
  return { down: ends.map(([low], i) => low - z[i]), up: ends.map(([, high], i) => high - z[i]) };
}

const unexplainedIn = ({ factor }: Theta): number[] => factor.map((row, p) => row[p] ** 2);

export const isNearlySingular = ({ theta }: Point): boolean => Math.min(...unexplainedIn(theta)) < NEARLY_SINGULAR;

/** The share of a change that keeps the effects' correlations well within their range. */
export function feasibleShare({ coordinates, z, theta }: Point, change: number[]): number {
  if (coordinates.model.pairs.length === 0) return 1;
  const least = unexplainedIn(theta).map((share) =>
    coordinates.isPolar ? 0 : Math.max(share / FASTEST_FALL, RESOLVED_UNEXPLAINED),
  );
  const isFeasible = (share: number): boolean => {
    const next = coordinates.thetaAt(plus(z, share, change));
    return next !== undefined && unexplainedIn(next).every((each, p) => each >= least[p]);
  };
  if (isFeasible(1)) return 1;
  let [low, high] = [0, 1];
  while (high - low > 0.02 * low + 1e-9)
    if (isFeasible((low + high) / 2)) low = (low + high) / 2;
    else high = (low + high) / 2;
  return low;
}

/** Whether a coordinate is the logarithm, logit or probit of a parameter's value. */
export const isTransformed = ({ free }: Coordinates, i: number): boolean =>
  free[i].kind === "mean" && free[i].scale !== "identity";

/** The factor of a curvature in the coordinates that are neither blocked nor aliased. */
export const movingFactor = (
  { aliased }: Pick<Point, "aliased">,
  { blocked, curvature }: Pick<Step, "blocked" | "curvature">,
): Cholesky =>
  new Cholesky(
    curvature,
    1e-14,
    aliased.map((each, i) => each || Boolean(blocked[i])),
  );

/** Maximises score' s − s' curvature s / 2 over the room, by the method of active sets. */
export function newtonStep({ score, aliased }: Point, curvature: Matrix, { down, up }: Room): Step {
  let change = score.map((_, i) => Math.min(Math.max(0, down[i]), up[i]));
  const blocked = score.map((slope, i): number => (down[i] >= 0 && slope < 0 ? -1 : up[i] <= 0 && slope > 0 ? 1 : 0));
  const rest = (): number[] => plus(score, -1, times(curvature, change));
  for (let pass = 0; ; pass++) {
    const more = movingFactor({ aliased }, { blocked, curvature }).solve(rest());
    const shares = more.map((move, i) => (move === 0 ? 1 : ((move < 0 ? down[i] : up[i]) - change[i]) / move));
    const share = Math.max(Math.min(1, ...shares), 0);
    change = plus(change, share, more);
    const slopes = rest();
    const next =
      share < 1 ? shares.findIndex((each) => each <= share) : blocked.findIndex((side, i) => side * slopes[i] < 0);
    if (next < 0 || pass > 3 * score.length)
      return { change, blocked, gain: (dot(score, change) + dot(slopes, change)) / 2, curvature };
    blocked[next] = share < 1 ? Math.sign(more[next]) : 0;
  }
}

/** A logarithm that still moves by this much counts as a standard error away, however flat the likelihood is. */
const FAR_MOVE = 3;

/** How far a step goes in each coordinate, in standard errors. */
export function distancesOf(point: Point, { change, curvature }: Pick<Step, "change" | "curvature">): number[] {
  return errorsOf(point, curvature).map(
    (error, i) =>
      Math.abs(change[i]) * Math.max(error > 0 ? 1 / error : 0, isTransformed(point.coordinates, i) ? 1 / FAR_MOVE : 0),
  );
}

/** Each coordinate's standard error, or 0 where it is aliased. */
function errorsOf(point: Point, curvature: Matrix): number[] {
  const factor = movingFactor(point, { blocked: [], curvature });
  return factor.inverseDiagonal().map(Math.sqrt);
}

/** Whether a step moves a logarithm far where the likelihood is too flat for float32 to tell what that gains. */
export const isAdrift = (point: Point, { change, curvature }: Step): boolean =>
  errorsOf(point, curvature).some(
    (error, i) => isTransformed(point.coordinates, i) && error > 3 * FAR_MOVE && Math.abs(change[i]) > 1,
  );

/** The farthest of those, or else the root mean square over all directions, which sees a step across a ridge. */
export function distanceOf(point: Point, step: Step): number {
  return Math.max(
    ...distancesOf(point, step),
    Math.sqrt(Math.abs(dot(point.score, step.change)) / step.change.length) || 0,
  );
}
