/** Places to climb from that fits of the pooled data suggest. shaders/methods/maximum/pooled.wgsl makes those fits. */

import { vectorOf } from "../../maths/matrix.ts";
import type { Theta } from "./coordinates.ts";
import type { Search } from "./probes.ts";
import type { Surface } from "./surface.ts";

export interface Rival {
  z: number[];
  /** How much higher than the fit its maximum must be, to take the fit's place. */
  margin: number;
}

const SCATTERED_STARTS = 8;
/** The columns of a fractional factorial design in eight runs, each as the bits whose parity is its sign. */
const FACTORS = [1, 2, 4, 7, 3, 5, 6];
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;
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
/** A mirror image pools as well to within the first. Where it is farther by the second, the start has ruled it out. */
const [SAME_CURVE, RULED_OUT] = [0.1, 2.2];
const UNDEFINED = 1e29;

/** It is negative for a rival that is nearer to the start, and 0 for one that is not clearly farther. */
const marginFor = (fartherBy: number): number => Math.min(fartherBy, Math.max(2 * fartherBy - 1.5, 0), LARGEST_MARGIN);

interface Pooled {
  objective: number;
  intercepts: number[];
  curvatures: number[];
  sums: Float64Array;
}

/** `own` is where the likelihood has a maximum already, if anywhere. */
export function* pooledRivals(surface: Surface, own?: Theta): Search<Rival[]> {
  const { coordinates, scales } = surface;
  const { model } = coordinates;
  const given = coordinates.thetaAt(coordinates.of(scales.start));
  if (!given) return [];
  // Only the intercepts are fitted, and the fit knows the covariates' coefficients best.
  const isSlope = (index: number): boolean => index >= model.parameters.length && index < model.sdTerms;
  const start = {
    ...given,
    terms: given.terms.map((value, index) => (own && isSlope(index) ? own.terms[index] : value)),
  };
  const scatter = Array.from({ length: SCATTERED_STARTS }, (_, run) => scattered(surface, run));
  const all = yield* pooledFits(surface, start, [start.terms, ...scatter, ...(own ? [own.terms] : [])]);

  const fromStart = (intercepts: number[]): number[] =>
    model.parameters.map(({ distribution }, q) => {
      const size = distribution === "normal" ? Math.max(Math.abs(start.terms[q]), Math.abs(intercepts[q])) : 1;
      return Math.abs(intercepts[q] - start.terms[q]) / size || 0;
    });
  const remoteness = (intercepts: number[]): number => (Math.hypot(...fromStart(intercepts)) / START_SD) ** 2 / 2;
  const reference = own ? all[all.length - 1].objective : Infinity;
  const best = Math.min(...all.map(({ objective }) => objective));
  const mayTie = !own || Math.max(...fromStart(own.terms)) > NEAR;
  const fartherBy = ({ intercepts }: Pooled): number => (own ? remoteness(intercepts) - remoteness(own.terms) : 0);
  function* isMirror({ objective, intercepts }: Pooled): Search<boolean> {
    if (Math.abs(objective - reference) < SAME_CURVE) return true;
    if (!own || model.sdTerms === model.parameters.length) return false;
    // A covariate on one of two rates that change places spoils their symmetry, so it is left out here.
    const level = { ...start, terms: start.terms.map((value, index) => (isSlope(index) ? 0 : value)) };
    const [one, other] = yield* pooledFits(surface, level, [own.terms, intercepts]);
    return Math.abs(one.objective - other.objective) < SAME_CURVE && isApart(one, other);
  }
  const chosen: Pooled[] = [];
  // The user's start has the first say, even where it pools worse.
  for (const pooled of [all[0], ...all.slice(1).sort((a, b) => a.objective - b.objective)]) {
    const isWanted =
      pooled.objective < reference - TIE || (mayTie && (pooled.objective < best + TIE || (!own && pooled === all[0])));
    if (!isWanted || !(pooled.objective < UNDEFINED) || !chosen.every((other) => isApart(pooled, other))) continue;
    const isTie = pooled.objective > reference - TIE;
    if (!(isTie && fartherBy(pooled) > RULED_OUT && (yield* isMirror(pooled)))) chosen.push(pooled);
  }
  return chosen.slice(0, MOST_RIVALS).map((pooled) => ({
    z: coordinates.of(termsFrom(surface, start.terms, pooled)),
    margin: pooled.objective > reference - TIE ? marginFor(fartherBy(pooled)) : 0,
  }));
}

/** Each start gives the intercepts, and `theta` the other terms. */
function* pooledFits({ coordinates, sizes, scales }: Surface, theta: Theta, starts: number[][]): Search<Pooled[]> {
  const Q = coordinates.model.parameters.length;
  const probes = starts.map((start) => ({
    theta: { ...theta, terms: [...start.slice(0, Q), ...theta.terms.slice(Q)] },
    draws: sizes.poolingStride,
  }));
  const { at } = sizes;
  return (yield { entry: "pool", probes }).sums.map((sums) => ({
    objective: sums[at.OBJECTIVE_AT],
    intercepts: vectorOf(Q, (q) => sums[at.INTERCEPTS_AT + q]),
    curvatures: vectorOf(Q, (q) => sums[at.CURVATURES_AT + q] / scales.scaleOf(q, theta.terms) ** 2),
    sums,
  }));
}

/** The intercepts of one run of the design, each moved up or down by a factor of up to SCATTER. */
function scattered({ coordinates: { model }, scales }: Surface, run: number): number[] {
  return model.parameters.map(({ distribution }, q) => {
    const bits = run & FACTORS[q % FACTORS.length];
    const sign = (bits ^ (bits >> 1) ^ (bits >> 2)) & 1 ? 1 : -1;
    const share = 0.5 + 0.5 * (((run + 1) * (q + 1) * GOLDEN_RATIO) % 1);
    const shift = model.isFree(q) ? sign * share * Math.log(SCATTER) : 0;
    const [lower, upper] = scales.bounds[q];
    const value = distribution === "normal" ? scales.start[q] * Math.exp(shift) : scales.start[q] + shift;
    return Math.min(Math.max(value, lower), upper);
  });
}

/** Whether two pooled fits differ in some parameter by several of its standard errors. */
const isApart = (a: Pooled, b: Pooled): boolean =>
  a.intercepts.some((value, q) => (value - b.intercepts[q]) ** 2 * Math.max(a.curvatures[q], b.curvatures[q]) > 25);

/** Half of the pooled variance goes to the errors, and the effects share the rest, whatever their starts were. */
function termsFrom({ coordinates: { model }, sizes }: Surface, start: number[], pooled: Pooled): number[] {
  const { at } = sizes;
  const { sums, intercepts, curvatures } = pooled;
  const rows = model.responses.reduce((sum, _, r) => sum + sums[at.POOLED_ROWS_AT + r], 0);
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
    const sd = Math.sqrt(sums[at.VARIANCES_AT + r] / 2);
    const isAdditive = index === model.errorTerms + 2 * r;
    return isAdditive && model.responses[r].error.proportional ? sd * sums[at.KNEES_AT + r] : sd;
  });
}
