/** The marginal log-likelihood as a function of the coordinates, from the kernels' sums. */

import { Cholesky, dot, type Matrix, matrixOf, sandwich, unit, vectorOf, zeros } from "../../maths/matrix.ts";
import type { Scales } from "../../models/nlme/scales.ts";
import { scalesOf } from "../../models/nlme/scales.ts";
import type { ModelTerm, TermLayout } from "../../models/nlme/term-layout.ts";
import { Coordinates, type Theta } from "./coordinates.ts";
import { addPolarBend, steadyFalls } from "./corrections.ts";
import { type Probe, SEARCHES, type Search, type Sizes, triangle } from "./probes.ts";

/** The kernels' answer at one theta. */
interface Measured {
  theta: Theta;
  sums: Float64Array;
  informationSums: Float64Array;
  whitening: Whitening;
  isWhitened: boolean;
}

/** Factors of the information on the free coefficients and on the spreads, or of guesses at it. */
type Whitening = Record<"means" | "spreads", Cholesky>;

export interface Point {
  coordinates: Coordinates;
  z: number[];
  theta: Theta;
  loglik: number;
  mcse: number;
  laplace: number;
  score: number[];
  /** That of the linearised model. */
  information: Matrix;
  /** The same for the kernels' variances and covariances, each relative to its sds. */
  ofSpreads: Matrix;
  /** The coordinates that the data cannot tell from earlier ones. */
  aliased: boolean[];
  /** Whether correlated effects are aliased only because float32 cannot tell nearly collinear ones apart. */
  isUnresolved: boolean;
  /** As in the kernel's sums. */
  exposures: Float64Array;
  squaredModes: Float64Array;
  /** The root mean square of float32's rounding in a residual, in sds of the error. */
  rounding: number;
  measured: Measured;
}

export interface Asking extends Pick<Probe, "searches" | "describes"> {
  /** A point whose coordinates this one is in, and whose information serves to whiten this one's. */
  near?: Point;
}

/** Below this, a subject has the misfit that kernels use for no value. */
const UNDEFINED_LOGLIK = -1e29;
/** The least share of a term's information, apart from the others', that float32 resolves plain and whitened. */
const PLAIN_RESOLUTION = 1e-5;
const WHITENED_RESOLUTION = { means: 1e-9, spreads: 1e-11 };

/** From this many draws on, pilots adapt each subject's proposal. */
const ADAPTING_DRAWS = 256;
const LARGEST_PILOT = 512;
/** No number of draws makes up for a mode that was missed, so the search for modes grows with them. */
const [DRAWS_PER_START, MOST_STARTS] = [128, 64];

export class Surface {
  readonly coordinates: Coordinates;
  readonly scales: Scales;
  /** Nodes lie about the modes, so their likelihood jumps a little whenever a mode crosses a kink. */
  readonly isStepped: boolean;
  private readonly polar: Coordinates;
  private readonly isFreeSpread: boolean[];

  constructor(
    model: TermLayout,
    readonly sizes: Sizes,
  ) {
    const scales = scalesOf(model);
    this.scales = scales;
    this.isStepped = !sizes.isSampled && model.hasKinkedEffect;
    this.isFreeSpread = Array.from({ length: model.size - model.sdTerms }, (_, k) => model.isFree(model.sdTerms + k));
    [this.coordinates, this.polar] = [false, true].map((isPolar) => new Coordinates(model, scales.start, isPolar));
  }

  /** Undefined where there is no likelihood. */
  *at(z: number[], draws: number, { near, searches = 0, describes }: Asking = {}): Search<Point | undefined> {
    const { coordinates } = near ?? this;
    const theta = coordinates.thetaAt(z);
    if (!theta?.terms.every((term) => Number.isFinite(Math.fround(term)))) return undefined;
    const whitening = this.whiteningAt(theta, near);
    const probes = this.probesOf(theta, draws, searches);
    Object.assign(probes[0], { leads: true, describes });
    const answer = yield { entry: "integrate", probes, basis: this.basisOf(theta, whitening) };
    const [sums, informationSums] = [this.meanOf(answer.sums), answer.information as Float64Array];
    if (!this.isDefined(sums) || !Number.isFinite(dot(informationSums, informationSums))) return undefined;
    const point = this.pointOf(coordinates, z, { theta, sums, informationSums, whitening, isWhitened: Boolean(near) });
    return near || !point.aliased.includes(true) ? point : yield* this.at(z, draws, { near: point, describes });
  }

  /** The last point again, with a likelihood from more draws. That takes no derivatives, and so far less time. */
  *sharpened(point: Point, draws: number): Search<Point> {
    const probes = this.probesOf(point.theta, draws, SEARCHES).map((probe) => ({ ...probe, scores: false }));
    const sums = this.meanOf((yield { entry: "integrate", probes }).sums);
    const { at } = this.sizes;
    return { ...point, loglik: sums[at.LAPLACE_AT] + sums[at.CORRECTION_AT], mcse: Math.sqrt(sums[at.NOISE_AT]) };
  }

  /** The same point in the other kind of coordinates. */
  recharted({ coordinates: { isPolar }, theta, measured }: Point): Point {
    const coordinates = isPolar ? this.coordinates : this.polar;
    return this.pointOf(coordinates, coordinates.of(theta.terms), measured);
  }

  /** The scores at some points close to the last one, with NaN where there is no likelihood. */
  *scoresAt({ coordinates }: Point, points: number[][], draws: number): Search<number[][]> {
    const thetas = points.map((z) => coordinates.thetaAt(z));
    const probes = thetas.map((theta) => (theta ? this.probesOf(theta, draws, 0) : []));
    const { sums } = yield { entry: "integrate", probes: probes.flat() };
    return thetas.map((theta, i) => {
      const own = theta && this.meanOf(sums.splice(0, probes[i].length));
      if (!own || !this.isDefined(own)) return points[i].map(() => Number.NaN);
      return this.scoreFrom(own, theta, this.spreadSlopes(coordinates, points[i], theta));
    });
  }

  private pointOf(coordinates: Coordinates, z: number[], measured: Measured): Point {
    const { theta, sums, informationSums } = measured;
    const { at } = this.sizes;
    const slopes = this.spreadSlopes(coordinates, z, theta);
    const score = this.scoreFrom(sums, theta, slopes);
    const exposures = sums.subarray(at.EXPOSURES_AT);
    const { information, ofSpreads, aliased, isUnresolved } = this.informationFrom(measured, slopes);
    steadyFalls({ coordinates, z, score, information, aliased, exposures }, this.sizes.subjects);
    if (coordinates.isPolar) {
      const flat = this.spreadSlopes(this.coordinates, this.coordinates.of(theta.terms), theta);
      addPolarBend(coordinates, theta, this.scoreFrom(sums, theta, flat), information);
    }
    return {
      coordinates,
      z,
      theta,
      loglik: sums[at.LAPLACE_AT] + sums[at.CORRECTION_AT],
      mcse: Math.sqrt(sums[at.NOISE_AT]),
      laplace: sums[at.LAPLACE_AT],
      score,
      information,
      ofSpreads,
      aliased,
      isUnresolved,
      exposures,
      squaredModes: sums.subarray(at.SQUARED_MODES_AT),
      rounding: Math.sqrt(informationSums[at.ROUNDING_AT] / this.sizes.rows),
      measured,
    };
  }

  private isDefined(sums: Float64Array): boolean {
    return sums[this.sizes.at.LAPLACE_AT] > UNDEFINED_LOGLIK && Number.isFinite(dot(sums, sums));
  }

  private meanOf(rounds: Float64Array[]): Float64Array {
    const { at } = this.sizes;
    const [sums] = rounds;
    for (let k = 0; k < sums.length; k++) {
      for (let round = 1; round < rounds.length; round++) sums[k] += rounds[round][k];
      sums[k] /= rounds.length;
    }
    // The logarithm of a mean is low by half its relative variance.
    sums[at.CORRECTION_AT] += sums[at.NOISE_AT] / 2;
    sums[at.NOISE_AT] /= rounds.length;
    return sums;
  }

  private probesOf(theta: Theta, draws: number, searches: number): Probe[] {
    const each = Math.min(draws, this.sizes.drawsAtOnce);
    const pilot = draws < ADAPTING_DRAWS || !this.sizes.isSampled ? 0 : Math.min(draws / 8, each / 2, LARGEST_PILOT);
    const starts = searches && searches + Math.floor(Math.min(each, MOST_STARTS * DRAWS_PER_START) / DRAWS_PER_START);
    return vectorOf(draws / each, (round) => round).map((round) => ({
      theta,
      draws: each,
      round,
      pilot,
      searches: starts,
    }));
  }

  /**
   * For each coordinate that is no coefficient, its effect on what the kernels differentiate by, each relative to its
   * sds: the variances, covariances and errors' variances in the order of the terms, and then the rows of sd × factor.
   */
  private spreadSlopes(coordinates: Coordinates, z: number[], theta: Theta): Matrix {
    const [{ model }, here] = [coordinates, theta.terms];
    const { sdTerms, pairTerms, errorTerms, size, pairs } = model;
    // Each coordinate is then a variance of its own, and this is by far the commonest case.
    if (pairs.length === 0)
      return coordinates.free.slice(coordinates.means).map(({ index }, k) => {
        const slopes = zeros(size - sdTerms + triangle(model.effects));
        slopes[index - sdTerms] = 1 / z[coordinates.means + k];
        if (index < pairTerms)
          slopes[size - sdTerms + triangle(index - sdTerms, index - sdTerms)] = slopes[index - sdTerms] / 2;
        return slopes;
      });
    const values = ({ terms, factor }: Theta): number[] => {
      const ratio = (index: number): number => terms[index] / here[index] || 0;
      const list = vectorOf(size - sdTerms, (k) => {
        if (sdTerms + k < pairTerms || sdTerms + k >= errorTerms) return ratio(sdTerms + k) ** 2;
        const { first, second } = pairs[sdTerms + k - pairTerms];
        return ratio(sdTerms + first) * ratio(sdTerms + second) * terms[sdTerms + k];
      });
      for (let p = 0; p < factor.length; p++) for (let s = 0; s <= p; s++) list.push(ratio(sdTerms + p) * factor[p][s]);
      return list;
    };
    return coordinates.slopes(z, theta, values);
  }

  private scoreFrom(sums: Float64Array, { terms }: Theta, slopes: Matrix): number[] {
    const { model, free, means } = this.coordinates;
    const { at } = this.sizes;
    const [errors, spreads] = [model.errorTerms - model.sdTerms, model.size - model.sdTerms];
    const gradient = vectorOf(spreads + triangle(model.effects), (k) =>
      k >= spreads
        ? sums[at.FACTOR_SCORE_AT + k - spreads]
        : k >= errors
          ? sums[at.ERROR_SCORE_AT + k - errors] / 2
          : 0,
    );
    return free.map(({ index }, i) =>
      i < means ? sums[at.MEAN_SCORE_AT + index] / this.scales.scaleOf(index, terms) : dot(slopes[i - means], gradient),
    );
  }

  private whiteningAt({ terms }: Theta, near?: Point): Whitening {
    const { model, free, means } = this.coordinates;
    const factorOf = (size: number, known: (i: number, j: number) => number, guess: (i: number) => number): Cholesky =>
      new Cholesky(
        matrixOf(size, (i, j) => (i !== j ? known(i, j) : known(i, i) * (1 + PLAIN_RESOLUTION) || guess(i))),
      );
    const growth = (index: number): number => terms[index] / (near?.theta.terms[index] ?? 0) || 1;
    const growths = vectorOf(model.size - model.sdTerms, (k) => {
      const pair = model.pairs[model.sdTerms + k - model.pairTerms];
      return pair
        ? growth(model.sdTerms + pair.first) * growth(model.sdTerms + pair.second)
        : growth(model.sdTerms + k) ** 2;
    });
    return {
      means: factorOf(
        means,
        (i, j) => near?.information[i][j] ?? 0,
        (i) => this.scales.scaleOf(free[i].index, terms) ** -2,
      ),
      spreads: factorOf(
        growths.length,
        (i, j) =>
          near && this.isFreeSpread[i] && this.isFreeSpread[j] ? near.ofSpreads[i][j] * growths[i] * growths[j] : 0,
        () => 1,
      ),
    };
  }

  /** The `bases` of shaders/methods/maximum/information.wgsl. */
  private basisOf({ terms }: Theta, whitening: Whitening): number[] {
    const { model, free, means } = this.coordinates;
    const { size, sdTerms } = model;
    const basis = zeros(triangle(size));
    for (let i = 0; i < means; i++) {
      const direction = whitening.means.coloured(unit(means, i));
      for (let j = 0; j <= i; j++)
        basis[triangle(free[i].index, free[j].index)] = direction[j] / this.scales.scaleOf(free[j].index, terms);
    }
    for (let i = 0; i < size - sdTerms; i++) {
      const direction = whitening.spreads.coloured(unit(size - sdTerms, i));
      for (let j = 0; j <= i; j++) basis[triangle(sdTerms + i, sdTerms + j)] = direction[j];
    }
    return basis;
  }

  private informationFrom(
    { informationSums: sums, whitening, isWhitened }: Measured,
    slopes: Matrix,
  ): Pick<Point, "information" | "ofSpreads" | "aliased" | "isUnresolved"> {
    const { model, free, means } = this.coordinates;
    const { at } = this.sizes;
    const entry = (first: number, i: number, j: number): number =>
      sums[first + triangle(Math.max(i, j), Math.min(i, j))];
    const ofMeans = sandwich(
      whitening.means.lower,
      matrixOf(means, (i, j) => entry(at.MEAN_BLOCK_AT, free[i].index, free[j].index)),
    );
    const ofSpreads = sandwich(
      whitening.spreads.lower,
      matrixOf(model.size - model.sdTerms, (i, j) => entry(at.SPREAD_BLOCK_AT, i, j)),
    );
    const ofRest = sandwich(
      slopes.map((each) => each.slice(0, ofSpreads.length)),
      ofSpreads,
    );
    const first = new Cholesky(ofMeans, isWhitened ? WHITENED_RESOLUTION.means : PLAIN_RESOLUTION);
    // Near an edge the coordinates are nearly dependent themselves, so the covariances are judged in their place.
    const isFixed = this.isFreeSpread.map((isFree) => !isFree);
    const second = new Cholesky(ofSpreads, isWhitened ? WHITENED_RESOLUTION.spreads : PLAIN_RESOLUTION, isFixed);
    // The score's Monte Carlo error limits the other spreads, whether whitened or not.
    const isSeen = ({ kind, index }: ModelTerm, k = index - model.sdTerms): boolean =>
      kind === "correlation" || (kind === "sd" && model.isCorrelated(k))
        ? second.has(k)
        : second.lower[k][k] ** 2 > PLAIN_RESOLUTION * ofSpreads[k][k];
    return {
      information: matrixOf(free.length, (i, j) =>
        i < means !== j < means ? 0 : i < means ? ofMeans[i][j] : ofRest[i - means][j - means],
      ),
      ofSpreads,
      aliased: free.map((term, i) => !(i < means ? first.has(i) : isSeen(term))),
      isUnresolved:
        second.dependent.some((k) => model.termAt(model.sdTerms + k)?.kind === "correlation") &&
        new Cholesky(ofMeans, 10 * PLAIN_RESOLUTION).dependent.length > first.dependent.length,
    };
  }
}
