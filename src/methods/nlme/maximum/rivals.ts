/** Other places from which to climb, in case a maximum is not the highest. */

import { unit, vectorOf } from "../../../maths/matrix.ts";
import type { Ascent } from "./climb.ts";
import type { Theta } from "./coordinates.ts";
import type { Search } from "./probes.ts";
import { movingFactor, roomAt } from "./step.ts";
import type { Point, Surface } from "./surface.ts";

export interface Rival {
  z: number[];
  /** How much higher than the fit its maximum must be, to take the fit's place. */
  margin: number;
}

const SCATTERED_STARTS = 8;
/** Starts are scattered over this factor either way. */
const SCATTER = 6;
const MOST_RIVALS = 3;
/** Pooled fits whose −2 log-likelihoods differ by less than this are as good as each other. */
const TIE = 6;
/** A fit has stayed near its start while no parameter has changed by more than about this share. */
const NEAR = 0.4;
/**
 * Some maxima mirror each other, as when absorption and elimination change places, and the data can hardly choose.
 * The start then counts as a vague prior, with this sd for a logarithm, and up to this much log-likelihood.
 */
const [START_SD, LARGEST_MARGIN] = [1.5, 3];
const FEW_SUBJECTS = 50;
const KINK_SPANS = [-4, -1.5, 1.5, 4];
const UNDEFINED = 1e29;

/** It is negative for a rival that is nearer to the start, and 0 for one that is not clearly farther. */
const marginFor = (fartherBy: number): number => Math.min(fartherBy, Math.max(2 * fartherBy - 1.5, 0), LARGEST_MARGIN);

interface Pooled {
  objective: number;
  intercepts: number[];
  curvatures: number[];
  sums: Float64Array;
}

/** The best of some pooled fits, from starts scattered about the user's. `own` is where the likelihood has a maximum already, if anywhere. */
export function* rivalsOf(surface: Surface, own?: Theta): Search<Rival[]> {
  const { coordinates, layouts, sizes, scales } = surface;
  const { model } = coordinates;
  const Q = model.parameters.length;
  const start = coordinates.thetaAt(coordinates.of(scales.start));
  if (!start) return [];
  const thetas = [
    ...vectorOf(1 + SCATTERED_STARTS, (n) => n).map((n) => scattered(surface, n)),
    ...(own ? [own.terms] : []),
  ].map((terms) => ({
    ...start,
    terms: start.terms.map((value, index) =>
      index < Q ? terms[index] : index < model.sdTerms && own ? own.terms[index] : value,
    ),
  }));
  const { at } = layouts.pool;
  const { sums } = yield { entry: "pool", probes: thetas.map((theta) => ({ theta, draws: sizes.poolingStride })) };
  const all = sums.map(
    (each): Pooled => ({
      objective: each[at.OBJECTIVE],
      intercepts: vectorOf(Q, (q) => each[at.INTERCEPTS + q]),
      curvatures: vectorOf(Q, (q) => each[at.CURVATURES + q] / scales.scaleOf(q, start.terms) ** 2),
      sums: each,
    }),
  );

  const fromStart = (intercepts: number[]): number[] =>
    model.parameters.map(({ distribution }, q) => {
      const size = distribution === "normal" ? Math.max(Math.abs(start.terms[q]), Math.abs(intercepts[q])) : 1;
      return Math.abs(intercepts[q] - start.terms[q]) / size || 0;
    });
  const remoteness = (intercepts: number[]): number => (Math.hypot(...fromStart(intercepts)) / START_SD) ** 2 / 2;
  const reference = own ? all[all.length - 1].objective : Infinity;
  const best = Math.min(...all.map(({ objective }) => objective));
  const mayTie = !own || Math.max(...fromStart(own.terms)) > NEAR;
  const chosen: Pooled[] = [];
  // The user's start has the first say, even where it pools worse.
  for (const pooled of [all[0], ...all.slice(1).sort((a, b) => a.objective - b.objective)]) {
    const isWanted =
      pooled.objective < reference - TIE || (mayTie && (pooled.objective < best + TIE || (!own && pooled === all[0])));
    if (isWanted && pooled.objective < UNDEFINED && chosen.every((other) => isApart(pooled, other)))
      chosen.push(pooled);
  }
  return chosen.slice(0, MOST_RIVALS).map((pooled) => ({
    z: coordinates.of(termsFrom(surface, thetas[0].terms, pooled)),
    margin:
      own && pooled.objective > reference - TIE ? marginFor(remoteness(pooled.intercepts) - remoteness(own.terms)) : 0,
  }));
}

/**
 * A parameter with no random effect that moves a kink, such as a lag or a knot, may have a maximum between each two
 * rows. These points lie some standard errors either way along its profile.
 */
export function acrossKinks(surface: Surface, point: Point): number[][] {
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
export function acrossEdges({ sizes, coordinates }: Surface, { point, step }: Ascent): number[][] {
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

/** The n-th start, from an additive recurrence in the roots of primes. The 0-th is the user's own. */
function scattered({ coordinates: { model }, scales }: Surface, n: number): number[] {
  return model.parameters.map(({ distribution }, q) => {
    const turn = 2 * ((0.5 + Math.ceil(n / 2) * Math.sqrt(2 + q * q + 4 * q + (q % 2))) % 1) - 1;
    const shift = model.isFree(q) ? Math.log(SCATTER) * turn * (-1) ** n : 0;
    const [lower, upper] = scales.bounds[q];
    const value = distribution === "normal" ? scales.start[q] * Math.exp(shift) : scales.start[q] + shift;
    return Math.min(Math.max(value, lower), upper);
  });
}

/** Whether two pooled fits differ in some parameter by several of its standard errors. */
const isApart = (a: Pooled, b: Pooled): boolean =>
  a.intercepts.some((value, q) => (value - b.intercepts[q]) ** 2 * Math.max(a.curvatures[q], b.curvatures[q]) > 25);

/** Half of the pooled variance goes to the errors, and the effects share the rest, whatever their starts were. */
function termsFrom({ coordinates: { model }, layouts }: Surface, start: number[], pooled: Pooled): number[] {
  const { at } = layouts.pool;
  const { sums, intercepts, curvatures } = pooled;
  const rows = model.responses.reduce((sum, _, r) => sum + sums[at.POOLED_ROWS + r], 0);
  return start.map((value, index) => {
    const kind = model.isFree(index) && model.termAt(index)?.kind;
    if (kind === "mean") return intercepts[index];
    if (kind === "correlation") return model.hasFreeBlocks ? 0 : value;
    if (kind === "sd") {
      const p = index - model.sdTerms;
      const sd = Math.sqrt(rows / (2 * model.effects * curvatures[p]));
      return Math.min(
        sd,
        model.parameters[p].distribution === "normal" ? Math.max(Math.abs(intercepts[p]), 100 * value) : 0.7,
      );
    }
    if (kind !== "error") return value;
    const r = (index - model.errorTerms) >> 1;
    const sd = Math.sqrt(sums[at.VARIANCES + r] / 2);
    const isAdditive = index === model.errorTerms + 2 * r;
    return isAdditive && model.responses[r].error.proportional ? sd * sums[at.KNEES + r] : sd;
  });
}
