/** The last stage of a search, in which the draws rise until they no longer move the maximum. */

import { plus } from "../../maths/matrix.ts";
import { type Ascent, climb } from "./climb.ts";
import { type Curvature, curvatureAt } from "./curvature.ts";
import { type Ending, failed, type Goal, moreDraws } from "./goal.ts";
import type { Search } from "./probes.ts";
import { SEARCHES } from "./probes.ts";
import { distanceOf, distancesOf, roomAt } from "./step.ts";
import type { Point, Surface } from "./surface.ts";

/** In standard errors. The draws are enough once more of them move the maximum by the first, or at their most the second. */
const [SETTLED, BARELY_SETTLED] = [0.15, 0.5];
const [LEAST_SHARE, MOST_SHARE] = [0.25, 0.5];
const MOST_LOOKS = 8;
/** Nodes see only the mode that they lie about, so a missed one matters more than it does to draws. */
const SEARCHES_FOR_NODES = 24;
/** More draws that change the likelihood by so many of its errors have found a part of some law that the fit has missed. */
const SURPRISING = 3;

export function* settle(surface: Surface, coarse: Ascent, goal: Goal): Search<Ending> {
  let [ascent, draws] = [coarse, goal.draws.fine];
  let curvature: Curvature | undefined;
  // At a kink the score is noisier than the likelihood shows, so the draws that the likelihood needs serve it too.
  const isKinked = surface.coordinates.model.hasKinkedEffect;
  const searches = surface.sizes.isSampled ? SEARCHES : SEARCHES_FOR_NODES;
  for (let look = 0; look < MOST_LOOKS; look++) {
    const before = ascent;
    const z = plus(before.point.z, Number(before.end === "maximum"), before.step.change);
    const start = yield* surface.at(z, draws, { near: before.point, searches });
    if (!start) break;
    if (goal.inference) curvature ??= yield* curvatureAt(surface, start, before.step.blocked, goal.draws.coarse, draws);
    const higher = curvature?.rising && (yield* offSaddle(surface, start, curvature.rising, draws));
    ascent = yield* climb(surface, higher ?? start, {
      draws,
      curvature: higher ? undefined : curvature?.information,
    });
    const { end, point, step } = ascent;
    // Too few draws can miss part of a subject's law, and the climb then wanders near the top.
    if (end === "moving" && (draws === goal.draws.most || distanceOf(point, step) > 1)) break;

    const from = point.coordinates.of(start.theta.terms);
    const moved = Math.max(
      0,
      ...distancesOf(point, { ...step, change: plus(plus(point.z, 1, step.change), -1, from) }),
    );
    const hasSameEdges = point.coordinates === start.coordinates && `${step.blocked}` === `${before.step.blocked}`;
    curvature =
      curvature && hasSameEdges && moved < BARELY_SETTLED ? { information: curvature.information } : undefined;
    const isLast = draws === goal.draws.most;
    // The move shows the error of the last look's draws, and these have as much less as their likelihood has.
    const share = isKinked
      ? MOST_SHARE
      : Math.min(Math.max(start.mcse / before.point.mcse, LEAST_SHARE), MOST_SHARE) || MOST_SHARE;
    const isSettled = end === "maximum" && (isLast ? moved < BARELY_SETTLED : share * moved < MOST_SHARE * SETTLED);
    const needsDraws = isKinked && goal.inference && !isLast && point.mcse > goal.mcse;
    const precise = isSettled && !needsDraws && (yield* withPreciseLikelihood(surface, point, draws, goal));
    if (precise) {
      if (goal.inference) curvature ??= yield* curvatureAt(surface, point, step.blocked, goal.draws.coarse, draws);
      return {
        point: precise,
        step: { ...step, curvature: curvature?.information ?? step.curvature },
        isConverged: true,
        takesStep: true,
      };
    }
    if (isLast && end === "stalled") break;
    if (moved > 2 * SETTLED) curvature = undefined;
    draws = moreDraws(draws, start, goal, isSettled ? 2 : 4);
  }
  return failed(ascent);
}

/** Undefined where the further draws contradict the point's own. */
function* withPreciseLikelihood(surface: Surface, point: Point, first: number, goal: Goal): Search<Point | undefined> {
  let [sharp, draws] = [point, first];
  while (goal.inference && sharp.mcse > goal.mcse && draws < goal.draws.most) {
    draws = moreDraws(draws, sharp, goal);
    sharp = yield* surface.sharpened(point, draws);
    if (!(Math.abs(sharp.loglik - point.loglik) < SURPRISING * point.mcse) || sharp.mcse > point.mcse) return undefined;
  }
  return sharp;
}

/** A point that is clearly higher, along a direction in which the likelihood does not curve down. */
function* offSaddle(surface: Surface, point: Point, rising: number[], draws: number): Search<Point | undefined> {
  const { down, up } = roomAt(surface, point);
  for (const span of [1, -1, 0.3, -0.3]) {
    const z = point.z.map((value, i) => value + Math.min(Math.max(span * rising[i], down[i]), up[i]));
    const trial = yield* surface.at(z, draws, { near: point });
    if (trial && trial.loglik > point.loglik + 0.005) return trial;
  }
  return undefined;
}
