/** What becomes of one replicate's SAEM estimate: it is checked against the likelihood, and taken to its maximum. */

import { plus } from "../../../maths/matrix.ts";
import { type Ascent, climb, type Effort, isNear } from "./climb.ts";
import { type Curvature, curvatureAt } from "./curvature.ts";
import type { Search } from "./probes.ts";
import { acrossEdges, acrossKinks, rivalsOf } from "./rivals.ts";
import { distanceOf, distancesOf, newtonStep, roomAt } from "./step.ts";
import type { Point, Surface } from "./surface.ts";

export interface Goal {
  refine: "always" | "if_needed" | "never";
  /** Whether the observed information and a precise likelihood are wanted. */
  inference: boolean;
  /** For each subject: while climbing, for the first look at the top, and at the very most. */
  draws: Record<"coarse" | "fine" | "most", number>;
  /** The Monte Carlo error to reach in the log-likelihood. */
  mcse: number;
}

export interface Ending extends Omit<Ascent, "end"> {
  isConverged: boolean;
  /** Whether the estimate is the point's, or lies the step beyond it. */
  takesStep: boolean;
}

/** In standard errors: how near an estimate must be to stand as it is, and a coarse and a fine climb to end. */
const [NEAR_ENOUGH, COARSE_TOLERANCE, FINE_TOLERANCE] = [1, 0.1, 0.1];
/** The draws are enough once more of them move the maximum by less than the first, or the second at the very most. */
const [SETTLED, BARELY_SETTLED] = [0.15, 0.5];
/** Maxima whose log-likelihoods differ by less than this, and their errors, are equally high. */
const LEVEL = 0.02;
/** Coarse draws rise, up to so many, while a subject's likelihood has a larger relative error than this. */
const [ROUGH_DRAWS, ROUGH] = [256, 0.12];
/** An estimate that fails its check by less than this many standard errors only has to finish its way. */
const NEARBY = 3;
const CHECKING_DRAWS = 64;
const SEARCHES = 3;
const MOST_LOOKS = 8;
/** The error of a lattice falls about as this power of its size. */
const LATTICE_RATE = 0.75;

/** Undefined where no point with a likelihood was found. */
export function* searchFrom(surface: Surface, estimate: number[], usual: Goal): Search<Ending | undefined> {
  const isChecking = usual.refine !== "always";
  let first = yield* surface.at(estimate, Math.max(usual.draws.coarse, isChecking ? CHECKING_DRAWS : 0), {
    searches: isChecking ? 0 : SEARCHES,
  });
  if (isChecking) {
    const checked = first && (yield* check(surface, first, usual));
    if (usual.refine === "never" || checked?.isConverged) return checked;
    if (checked && !usual.inference && distanceOf(checked.point, checked.step) < NEARBY) {
      const { end, ...ascent } = yield* climb(surface, checked.point, {
        draws: Math.max(usual.draws.coarse, CHECKING_DRAWS),
        tolerance: NEAR_ENOUGH / 4,
      });
      if (end === "maximum") return { ...ascent, isConverged: true, takesStep: true };
    }
  }

  // Conditional laws that are far from normal need more draws throughout.
  let goal = usual;
  const roughest = ROUGH * Math.sqrt(surface.sizes.subjects);
  while (first && first.mcse > roughest && goal.draws.coarse < Math.min(ROUGH_DRAWS, goal.draws.most)) {
    const { coarse, fine, most } = goal.draws;
    goal = {
      ...goal,
      draws: { coarse: Math.min(4 * coarse, most), fine: Math.min(Math.max(fine, 16 * coarse), most), most },
    };
    first = yield* surface.at(estimate, goal.draws.coarse, { near: first, searches: SEARCHES });
  }
  const { coarse } = goal.draws;
  const effort = { draws: coarse, tolerance: COARSE_TOLERANCE };
  let best = first && (yield* climb(surface, first, effort));
  for (const { z, margin } of yield* rivalsOf(surface, best?.end === "maximum" ? best.point.theta : undefined)) {
    const start = yield* surface.at(z, coarse, { searches: SEARCHES });
    const rival =
      start && (yield* climb(surface, start, { ...effort, toBeat: best?.end === "maximum" ? best.point : undefined }));
    if (rival && (!best || (yield* beats(surface, rival, best, margin, goal)))) best = rival;
  }
  if (!best || best.end === "moving") return best && failed(best);
  const ending = yield* settle(surface, yield* highestNear(surface, best, effort, goal), goal);
  return ending.isConverged && (yield* hasLostRank(surface, ending, coarse)) ? failed(ending) : ending;
}

const failed = ({ point, step }: Omit<Ascent, "end">): Ending => ({
  point,
  step,
  isConverged: false,
  takesStep: false,
});

function* highestNear(surface: Surface, first: Ascent, effort: Effort, goal: Goal): Search<Ascent> {
  let best = first;
  const starts = [
    ...acrossKinks(surface, first.point).map((z) => ({ z, near: first.point })),
    ...acrossEdges(surface, first).map((z) => ({ z, near: undefined })),
  ];
  for (const { z, near } of starts) {
    const start = yield* surface.at(z, effort.draws, { near, searches: 1 });
    const rival = start && (yield* climb(surface, start, effort));
    if (rival?.end === "maximum" && (yield* beats(surface, rival, best, 0, goal))) best = rival;
  }
  return best === first ? best : yield* highestNear(surface, best, effort, goal);
}

/** A close call between two maxima is looked at again with more draws. */
function* beats(surface: Surface, rival: Ascent, best: Ascent, margin: number, goal: Goal): Search<boolean> {
  const needed = Math.max(margin, 0);
  const leadOf = ([a, b]: Point[]): number[] => [a.loglik - b.loglik, LEVEL + 2 * Math.hypot(a.mcse, b.mcse)];
  let [lead, doubt] = leadOf([rival.point, best.point]);
  if (
    rival.end === "maximum" &&
    Math.abs(lead - needed) < doubt &&
    doubt > 3 * LEVEL &&
    !isNear(rival.point, best.point)
  ) {
    const finer = [];
    for (const { point } of [rival, best])
      finer.push((yield* surface.at(point.z, goal.draws.fine, { near: point, searches: 1 })) ?? point);
    [lead, doubt] = leadOf(finer);
  }
  const winsTies = rival.end === "maximum" && (best.end !== "maximum" || margin < -LEVEL);
  return lead > (winsTies ? -doubt : needed + doubt);
}

/** Judges an estimate without moving it. */
function* check(surface: Surface, coarse: Point, goal: Goal): Search<Ending> {
  const judged = (point: Point, information = point.information): Ending => {
    const step = newtonStep(point, information, roomAt(surface, point));
    return { point, step, isConverged: distanceOf(point, step) < NEAR_ENOUGH, takesStep: false };
  };
  const quick = judged(coarse);
  if (!goal.inference) return quick;
  let point = coarse;
  for (let draws = goal.draws.fine; ; draws = moreDraws(draws, point, goal)) {
    point = (yield* surface.at(point.z, draws, { near: point, searches: SEARCHES })) ?? point;
    if (point.mcse > goal.mcse && draws < goal.draws.most) continue;
    return judged(
      point,
      (yield* curvatureAt(surface, point, quick.step.blocked, goal.draws.coarse, draws)).information,
    );
  }
}

function moreDraws(draws: number, { mcse }: Point, goal: Goal, least = 2): number {
  const needed = goal.inference ? 2 ** Math.ceil(Math.log2(mcse / goal.mcse) / LATTICE_RATE) : 0;
  return Math.min(draws * Math.max(Math.min(needed, 8), least), goal.draws.most);
}

/** Climbs with more and more draws, until they no longer move the maximum. */
function* settle(surface: Surface, coarse: Ascent, goal: Goal): Search<Ending> {
  let [ascent, draws] = [coarse, goal.draws.fine];
  let curvature: Curvature | undefined;
  for (let look = 0; look < MOST_LOOKS; look++) {
    const before = ascent;
    const z = plus(before.point.z, Number(before.end === "maximum"), before.step.change);
    const start = yield* surface.at(z, draws, { near: before.point, searches: SEARCHES });
    if (!start) break;
    if (goal.inference) curvature ??= yield* curvatureAt(surface, start, before.step.blocked, goal.draws.coarse, draws);
    const higher = curvature?.rising && (yield* offSaddle(surface, start, curvature.rising, draws));
    ascent = yield* climb(surface, higher ?? start, {
      draws,
      tolerance: FINE_TOLERANCE,
      curvature: higher ? undefined : curvature?.information,
    });
    const { end, point, step } = ascent;
    if (end === "moving") break;

    const from = point.coordinates.of(start.theta.terms);
    const moved = Math.max(
      0,
      ...distancesOf(point, { ...step, change: plus(plus(point.z, 1, step.change), -1, from) }),
    );
    const hasSameEdges = point.coordinates === start.coordinates && `${step.blocked}` === `${before.step.blocked}`;
    curvature =
      curvature && hasSameEdges && moved < BARELY_SETTLED ? { information: curvature.information } : undefined;
    const isLast = draws === goal.draws.most;
    const isSettled = end === "maximum" && moved < (isLast ? BARELY_SETTLED : SETTLED);
    const isPrecise = !goal.inference || isLast || start.mcse <= goal.mcse;
    if (isSettled && isPrecise) {
      if (goal.inference) curvature ??= yield* curvatureAt(surface, point, step.blocked, goal.draws.coarse, draws);
      return {
        point,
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

/** A fit that has run off until a parameter no longer matters looks like one that never identified it. */
function* hasLostRank(surface: Surface, { point, step }: Ending, draws: number): Search<boolean> {
  const { coordinates, scales } = surface;
  const lostAt = ({ aliased }: Point): number => aliased.slice(0, coordinates.means).filter(Boolean).length;
  if (lostAt(point) === 0 || step.blocked.slice(0, coordinates.means).some(Boolean)) return false;
  const start = yield* surface.at(coordinates.of(scales.start), draws, { searches: 1 });
  return start !== undefined && lostAt(start) < lostAt(point);
}
