/** Goes uphill by Fisher's scoring, with Broyden, Fletcher, Goldfarb and Shanno's updates and a trust region. */

import { dot, type Matrix, plus, times } from "../../maths/matrix.ts";
import type { Search } from "./probes.ts";
import {
  distanceOf,
  feasibleShare,
  isAdrift,
  isNearlySingular,
  newtonStep,
  type Room,
  roomAt,
  type Step,
} from "./step.ts";
import type { Point, Surface } from "./surface.ts";

/** A climb ends at a maximum, or where no step helps, or still on its way. */
export interface Ascent {
  end: "maximum" | "stalled" | "moving";
  point: Point;
  /** The step that is left. */
  step: Step;
}

interface Effort {
  draws: number;
  /** In standard errors. */
  tolerance?: number;
  /** The observed information near the start, where it is known. */
  curvature?: Matrix;
  /** A maximum to beat. The climb is given up where it falls far behind that, or nears it. */
  toBeat?: Point;
}

const TOLERANCE = 0.1;
/** Where the surface is stepped, a climb follows the score over steps of this much log-likelihood, and ends less exactly. */
const [LARGEST_STEP, STEPPED_TOLERANCE] = [3, 0.2];
const MOST_STEPS = 100;
/** So many steps in a row that promise nothing lead along a ridge with no top. */
const MOST_IDLE_STEPS = 6;
/** Curvature is learnt only from steps of up to this many squared standard errors. */
const SHORT_STEP = 4;
/** Nor may they be longer than this by `lengthOf`, as those along a narrow ridge are. */
const LONGEST_SECANT = 6;
/** A rival this many of its promised gains behind is given up. */
const FUTILE = 5;
const RIDGE_DAMPING = 1e-3;
/** A step this short that fails shows that the score cannot be followed. */
const SHORTEST_STEP = 1e-5;

/** A step, and the fall in the score along it. */
type Secant = [number[], number[]];

export function* climb(
  surface: Surface,
  start: Point,
  { draws, tolerance = surface.isStepped ? STEPPED_TOLERANCE : TOLERANCE, curvature, toBeat }: Effort,
): Search<Ascent> {
  let [point, known, secants] = [start, curvature, [] as Secant[]];
  let [radius, idle] = [Infinity, 0];
  const restartAt = (next: Point): void => {
    [point, known, secants] = [next, undefined, []];
  };
  for (let steps = 0; ; steps++) {
    const room = roomAt(surface, point);
    const step = newtonStep(point, secants.reduce(updated, known ?? point.information), room);
    const isFeasible = feasibleShare(point, step.change) === 1;
    if (steps >= MOST_STEPS || idle > MOST_IDLE_STEPS) return { end: "moving", point, step };
    if (toBeat && isFutile(point, step, toBeat, steps)) return { end: "stalled", point, step };
    if (isFeasible && distanceOf(point, step) < tolerance) {
      const plain = step.curvature === point.information ? step : newtonStep(point, point.information, room);
      if (plain === step || distanceOf(point, plain) < 3 * tolerance) return { end: "maximum", point, step };
      const higher = yield* secondOpinion(surface, point, plain, draws);
      if (!higher)
        return isAdrift(point, plain) ? { end: "moving", point, step: plain } : { end: "maximum", point, step };
      restartAt(higher);
      radius = Infinity;
      continue;
    }
    if (!isFeasible && !point.coordinates.isPolar && isNearlySingular(point)) {
      restartAt(surface.recharted(point));
      continue;
    }

    const { change, gain } = trustedStep(point, room, step, radius);
    const size = dot(change, times(point.information, change));
    const trial = yield* surface.at(plus(point.z, 1, change), draws, {
      near: point,
      searches: Number(size > SHORT_STEP),
    });
    const isLocal = size < SHORT_STEP && lengthOf(point, change) < LONGEST_SECANT;
    if (trial && isLocal) secants = [...secants.slice(-change.length), [change, plus(point.score, -1, trial.score)]];
    const isAccepted = trial && isHigher(trial, point, change, isLocal, surface.isStepped);
    const next = isAccepted ? trial : trial && !isLocal && (yield* backOnRidge(surface, trial, point, draws));
    if (!next) {
      if (gain < SHORTEST_STEP) return { end: "stalled", point, step };
      radius = lengthOf(point, change) / 4;
      continue;
    }
    idle = step.gain < 0.1 * tolerance ** 2 ? idle + 1 : 0;
    const isAsPromised = next.loglik - point.loglik > 0.25 * gain || gain < 0.1;
    radius = isAsPromised ? 3 * radius : lengthOf(point, change) / 2;
    const isAtEdge = step.blocked.some((side, i) => side !== 0 && point.coordinates.axes[i] !== "coefficient");
    if (point.coordinates.isPolar && !isAtEdge) restartAt(surface.recharted(next));
    else if (isLocal) point = next;
    else restartAt(next);
  }
}

/** Whether two points are within about a standard error of each other. */
export function isNear({ theta }: Point, { coordinates, z, information }: Point): boolean {
  const gap = plus(coordinates.of(theta.terms), -1, z);
  return dot(gap, times(information, gap)) < 1;
}

const isFutile = (point: Point, { gain }: Step, toBeat: Point, steps: number): boolean =>
  point.loglik < toBeat.loglik &&
  (isNear(point, toBeat) || (steps > 2 && point.loglik + FUTILE * (gain + 1) < toBeat.loglik));

/** Over a short step the scores are more precise than the likelihoods, so they decide a difference within the noise. */
function isHigher(trial: Point, point: Point, change: number[], isLocal: boolean, isStepped: boolean): boolean {
  const rise = trial.loglik - point.loglik;
  const noise = (isStepped ? LARGEST_STEP : 0.01) + point.mcse + 1e-7 * Math.abs(point.loglik);
  return !isLocal || Math.abs(rise) > noise ? rise > 0 : dot(plus(point.score, 1, trial.score), change) > 0;
}

/** A long step leaves a ridge that curves. One more, in the steep directions alone, may end above where it began. */
function* backOnRidge(surface: Surface, trial: Point, point: Point, draws: number): Search<Point | undefined> {
  const { change } = newtonStep(trial, damped(trial, trial.information, RIDGE_DAMPING), roomAt(surface, trial));
  const next = yield* surface.at(plus(trial.z, feasibleShare(trial, change), change), draws, { near: trial });
  return next && next.loglik > point.loglik ? next : undefined;
}

/**
 * Beside a curved ridge the curvature that is measured is far too large, and so the step too short. Where the
 * linearised model would go much farther, its step is tried, and gives a higher point or shows a kink.
 */
function* secondOpinion(surface: Surface, point: Point, step: Step, draws: number): Search<Point | undefined> {
  const room = roomAt(surface, point);
  for (const share of [1, 1 / 4, 1 / 16]) {
    const { change, gain } = trustedStep(point, room, step, share * lengthOf(point, step.change));
    const trial = yield* surface.at(plus(point.z, 1, change), draws, { near: point });
    const next = trial && (trial.loglik > point.loglik ? trial : yield* backOnRidge(surface, trial, point, draws));
    if (next && next.loglik - point.loglik > 0.2 * gain) return next;
  }
  return undefined;
}

const damped = ({ information }: Point, curvature: Matrix, damping: number): Matrix =>
  curvature.map((row, i) => row.with(i, row[i] + damping * information[i][i]));

/** In standard errors that each coordinate would have if the others were known. */
const lengthOf = ({ information }: Point, change: number[]): number =>
  Math.hypot(...change.map((move, i) => move * Math.sqrt(information[i][i])));

/** Damps a step, as Levenberg and Marquardt do, until it is within the radius. */
function trustedStep(point: Point, room: Room, whole: Step, radius: number): Pick<Step, "change" | "gain"> {
  let step = whole;
  for (let damping = 1e-9; lengthOf(point, step.change) > radius && damping < 1e12; damping *= 3) {
    step = newtonStep(point, damped(point, whole.curvature, damping), room);
  }
  const share = feasibleShare(point, step.change);
  return { change: step.change.map((move) => share * move), gain: share * step.gain };
}

/** With Powell's damping, which keeps the curvature positive. */
function updated(curvature: Matrix, [change, measured]: Secant): Matrix {
  const expected = times(curvature, change);
  const [before, after] = [dot(change, expected), dot(change, measured)];
  if (!(before > 0)) return curvature;
  const share = after >= 0.2 * before ? 1 : (0.8 * before) / (before - after);
  const fall = plus(expected, share, plus(measured, -1, expected));
  const bend = dot(change, fall);
  return curvature.map((row, i) =>
    row.map((value, j) => value - (expected[i] * expected[j]) / before + (fall[i] * fall[j]) / bend),
  );
}
