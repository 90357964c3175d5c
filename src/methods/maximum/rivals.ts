/** A maximum may not be the highest, so there are climbs from other places too. */

import { unit } from "../../maths/matrix.ts";
import { type Ascent, climb, isNear } from "./climb.ts";
import type { Goal } from "./goal.ts";
import { pooledRivals } from "./pooled.ts";
import type { Search } from "./probes.ts";
import { SEARCHES } from "./probes.ts";
import { movingFactor, roomAt } from "./step.ts";
import type { Point, Surface } from "./surface.ts";

/** Maxima whose log-likelihoods differ by less than this, and their errors, are equally high. */
const LEVEL = 0.02;
const FEW_SUBJECTS = 50;
const KINK_SPANS = [-4, -1.5, 1.5, 4];

/** The best end of the climbs from `first` and from its rivals. Undefined where none of them has a likelihood. */
export function* highestOf(surface: Surface, first: Point | undefined, goal: Goal): Search<Ascent | undefined> {
  const draws = goal.draws.coarse;
  let best = first && (yield* climb(surface, first, { draws }));
  const summit = (): Point | undefined => (best?.end === "maximum" ? best.point : undefined);
  // A linear model's means have one maximum, but a climb can end at an edge of its variances that is none.
  const isPlain = summit()?.aliased.every((isAliased) => !isAliased) && best?.step.blocked.every((side) => side === 0);
  for (const { z, margin } of goal.isLinear && isPlain ? [] : yield* pooledRivals(surface, summit()?.theta)) {
    const start = yield* surface.at(z, draws, { searches: SEARCHES });
    const rival = start && (yield* climb(surface, start, { draws, toBeat: summit() }));
    if (rival && (!best || (yield* beats(surface, rival, best, margin, goal)))) best = rival;
  }
  return !best || best.end === "moving" ? best : yield* highestNear(surface, best, goal);
}

function* highestNear(surface: Surface, first: Ascent, goal: Goal): Search<Ascent> {
  let best = first;
  const starts = [
    ...acrossKinks(surface, first.point).map((z) => ({ z, near: first.point })),
    ...acrossEdges(surface, first).map((z) => ({ z, near: undefined })),
  ];
  for (const { z, near } of starts) {
    const start = yield* surface.at(z, goal.draws.coarse, { near, searches: 1 });
    const rival = start && (yield* climb(surface, start, { draws: goal.draws.coarse }));
    if (rival?.end === "maximum" && (yield* beats(surface, rival, best, 0, goal))) best = rival;
  }
  return best === first ? best : yield* highestNear(surface, best, goal);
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

/**
 * A parameter with no random effect that moves a kink, such as a lag or a knot, may have a maximum between each two
 * rows. These points lie some standard errors either way along its profile.
 */
function acrossKinks(surface: Surface, point: Point): number[][] {
  const { free, model } = point.coordinates;
  const kinked = [...free.keys()].filter(
    (i) => free[i].kind === "mean" && free[i].index >= model.effects && model.written.kinked[free[i].index],
  );
  if (kinked.length === 0) return [];
  const factor = movingFactor(point, { blocked: [], curvature: point.information });
  const { down, up } = roomAt(surface, point);
  return kinked
    .filter((i) => factor.has(i))
    .flatMap((i) => {
      const profile = factor.solve(unit(free.length, i));
      return KINK_SPANS.map((span) =>
        point.z.map(
          (value, j) => value + Math.min(Math.max((span * profile[j]) / Math.sqrt(profile[i]), down[j]), up[j]),
        ),
      );
    });
}

/**
 * With few subjects, a maximum at an edge may have a higher one at another: with the correlations reversed, or with the
 * variance in other effects. These are the terms to climb from.
 */
function acrossEdges({ sizes, coordinates }: Surface, { point, step }: Ascent): number[][] {
  const { model, means } = coordinates;
  if (sizes.subjects > FEW_SUBJECTS || !step.blocked.slice(means).some(Boolean)) return [];
  const { terms } = point.theta;
  const changed = (correlation: number, sd: (exposure: number) => number): number[] =>
    coordinates.of(
      terms.map((value, index) => {
        const kind = model.isFree(index) && model.termAt(index)?.kind;
        if (kind === "correlation" && model.hasFreeBlocks) return correlation * value;
        const exposure = point.exposures[index - model.sdTerms] / sizes.subjects;
        return kind === "sd" && exposure > 0 ? value * sd(exposure) : value;
      }),
    );
  // An sd that the data hardly see rises to where they do, and one that they see well falls.
  const swapped = changed(0, (exposure) => (exposure < 0.1 ? 2 / Math.sqrt(exposure) : 0.3));
  return model.pairs.length > 0
    ? [swapped, changed(-0.9, (exposure) => Math.max(1, 1 / Math.sqrt(exposure)))]
    : [swapped];
}
