/** What becomes of one replicate's SAEM estimate: it is checked against the likelihood, and taken to its maximum. */

import { climb } from "./climb.ts";
import { curvatureAt } from "./curvature.ts";
import { type Ending, failed, type Goal, moreDraws } from "./goal.ts";
import type { Search } from "./probes.ts";
import { SEARCHES } from "./probes.ts";
import { highestOf } from "./rivals.ts";
import { settle } from "./settle.ts";
import { distanceOf, newtonStep, roomAt } from "./step.ts";
import type { Point, Surface } from "./surface.ts";

/** In standard errors: an estimate within the first may stand, and one within the second only has to finish its way. */
const [NEAR_ENOUGH, NEARBY] = [1, 3];
const CHECKING_DRAWS = 64;
/** Coarse draws rise, up to so many, while a subject's likelihood has a larger relative error than this. */
const [ROUGH_DRAWS, ROUGH] = [256, 0.12];

/** Undefined where no point with a likelihood was found. */
export function* searchFrom(surface: Surface, estimate: number[], usual: Goal): Search<Ending | undefined> {
  const isChecking = usual.refine !== "always";
  const draws = Math.max(usual.draws.coarse, isChecking && surface.sizes.isSampled ? CHECKING_DRAWS : 0);
  let first = yield* surface.at(estimate, draws, { searches: isChecking ? 0 : SEARCHES });
  if (isChecking) {
    const checked = first && (yield* check(surface, first, usual));
    if (usual.refine === "never" || checked?.isConverged) return checked;
    if (checked && !usual.inference && distanceOf(checked.point, checked.step) < NEARBY) {
      const { end, ...ascent } = yield* climb(surface, checked.point, { draws, tolerance: NEAR_ENOUGH / 4 });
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
  const best = yield* highestOf(surface, first, goal);
  if (!best || best.end === "moving") return best && failed(best);
  const ending = yield* settle(surface, best, goal);
  const isFalse =
    ending.isConverged && (ending.point.isUnresolved || (yield* hasLostRank(surface, ending, goal.draws.coarse)));
  return isFalse ? failed(ending) : ending;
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

/** A fit that has run off until a parameter no longer matters looks like one that never identified it. */
function* hasLostRank(surface: Surface, { point, step }: Ending, draws: number): Search<boolean> {
  const { coordinates, scales } = surface;
  const lostAt = ({ aliased }: Point): number => aliased.slice(0, coordinates.means).filter(Boolean).length;
  if (lostAt(point) === 0 || step.blocked.slice(0, coordinates.means).some(Boolean)) return false;
  const start = yield* surface.at(coordinates.of(scales.start), draws, { searches: 1 });
  return start !== undefined && lostAt(start) < lostAt(point);
}
