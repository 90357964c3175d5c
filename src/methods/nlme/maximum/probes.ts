/** Drives the kernels that answer probes, in shaders/nlme/: marginal.wgsl, information.wgsl and pooled.wgsl. */

import { constants, WordLayout } from "../../../engine/shader.ts";
import type { Bookmark } from "../../family.ts";
import type { Dataset } from "../dataset.ts";
import type { Model } from "../model.ts";
import { Units } from "../units.ts";
import type { Theta } from "./coordinates.ts";

/** As in shaders/nlme/probe.wgsl. */
export interface Probe {
  theta: Theta;
  draws: number;
  round?: number;
  pilot?: number;
  searches?: number;
  leads?: boolean;
  describes?: boolean;
}

/** What one replicate's search asks next. With a `basis`, it asks for the information at its first probe too. */
export interface Question {
  entry: "integrate" | "pool";
  probes: Probe[];
  basis?: number[];
}

export interface Answer {
  sums: Float64Array[];
  information?: Float64Array;
}

/** One replicate's work, which waits for the kernels wherever it yields. */
export type Search<Result> = Generator<Question, Result, Answer>;

/** Is told what share of the searches has ended. Searches that have a bookmark can go on in another process. */
type Watcher = ((share: number) => void) & { bookmark?: Bookmark };
/** Gives one dispatch's answers, by `compute` or otherwise. */
type Answering = (compute: () => Promise<Float64Array>) => Promise<Float64Array>;

type Entry = Question["entry"] | "inform";
type Placed = [place: number, probe: Probe];

export const triangle = (i: number, j = 0): number => (i * (i + 1)) / 2 + j;

/** A mode's search costs about so many draws. */
const SEARCH_DRAWS = 8;
/** A pooled fit costs at most so many. */
const POOLED_DRAWS = 40;
/** The lattice has been chosen for twice this many, and larger sets gain too little to be worth their rounding. */
const MOST_DRAWS_AT_ONCE = 8192;
const [MOST_PROBES, MOST_WORDS] = [65_535, 2 ** 24];

function layoutsOf({ effects: P, parameters: { length: Q }, responses: { length: R }, sdTerms, size, pairs }: Model) {
  return {
    probe: new WordLayout("PROBE", {
      ...{ PLACE: 1, DRAWS: 1, ROUND: 1, PILOT: 1, SEARCHES: 1, LEADS: 1, DESCRIBES: 1 },
      ...{ TERMS: size, FACTOR: pairs.length > 0 ? triangle(P) : 0 },
    }),
    integrate: new WordLayout("MARGINAL", {
      // Laplace's log-likelihood, what importance sampling adds to it, and the variance of that.
      ...{ LAPLACE: 1, CORRECTION: 1, NOISE: 1 },
      ...{ MEAN_SCORE: sdTerms, FACTOR_SCORE: triangle(P), ERROR_SCORE: 2 * R },
      // For each effect and each part of an error, how much of the data it bears on.
      EXPOSURES: P + 2 * R,
      SQUARED_MODES: P,
    }),
    inform: new WordLayout("INFORMATION", {
      ...{ MEAN_BLOCK: triangle(sdTerms), SPREAD_BLOCK: triangle(size - sdTerms) },
      // The sum over rows of the squared rounding error, in variances of the error.
      ROUNDING: 1,
    }),
    pool: new WordLayout("POOLED", {
      ...{ OBJECTIVE: 1, INTERCEPTS: Q, CURVATURES: Q },
      ...{ VARIANCES: R, KNEES: R, POOLED_ROWS: R },
    }),
  };
}

/** Runs the searches of a batch side by side, so that one dispatch answers them all. */
export class Prober {
  readonly units: Units;
  readonly layouts: ReturnType<typeof layoutsOf>;
  /** The most draws that a probe may have. */
  readonly drawsAtOnce: number;
  /** A pooled fit takes one tile in so many. */
  readonly poolingStride: number;
  /** The draws that one replicate may have in a dispatch. */
  private readonly share: number;

  /** `drawWork` is the operations of one draw for an average subject. */
  constructor(dataset: Dataset, model: Model, code: string, drawWork: number) {
    const { effects: P, parameters, written } = model;
    this.layouts = layoutsOf(model);
    const hasCorrelatedJump = written.smooth.some((smooth, p) => !smooth && model.isCorrelated(p));
    const own = constants({
      SMOOTH: written.smooth.map((smooth, p) => smooth && !(hasCorrelatedJump && model.isCorrelated(p))),
      FREE: parameters.map((_, q) => model.isFree(q)),
      TRANSFORMED: parameters.map(({ distribution }) => distribution !== "normal"),
      DIMENSION: dimensionsOf(model, dataset.origin.model),
    });
    this.units = new Units(dataset, model, {
      chains: 1,
      files: ["nlme/marginal.wgsl", "nlme/information.wgsl", "nlme/pooled.wgsl", "nlme/predictions.wgsl"],
      code: code + own + Object.values(this.layouts).join(""),
      // The last mode, the one just found, and the subject's score in each mean.
      state: { MODE: P, FOUND: P, PULL: P },
      stepWork: SEARCH_DRAWS * drawWork,
    });
    const { tiles, segmentTiles } = this.units;
    const affordable = this.units.affordable(Math.min(segmentTiles, tiles) * drawWork);
    this.drawsAtOnce = Math.min(2 ** Math.floor(Math.log2(Math.max(affordable, 64))), MOST_DRAWS_AT_ONCE);
    this.share = this.units.affordable(tiles * drawWork);
    this.poolingStride = Math.max(Math.floor(dataset.subjects / 128), Math.ceil(POOLED_DRAWS / this.share), 1);
  }

  /** `searches` are by place in the batch. */
  async run<Result>(searches: Map<number, Search<Result>>, onStep: Watcher): Promise<Result[]> {
    const { bookmark } = onStep;
    // A search depends on nothing but its answers, so it resumes by hearing them again.
    const heard = bookmark?.resume<Float64Array[]>("search", this.units.workspace, ["records"], []);
    let dispatches = 0;
    const results: Result[] = [];
    let questions: [place: number, question: Question][] = [];
    const resume = (place: number, answer: Answer): void => {
      const next = (searches.get(place) as Search<Result>).next(answer);
      if (next.done) results[place] = next.value;
      else questions.push([place, next.value]);
    };
    for (const place of searches.keys()) resume(place, { sums: [] });
    while (questions.length > 0) {
      const asked = questions;
      questions = [];
      const answering: Answering = async (compute) => {
        const known = heard?.[dispatches++];
        if (known) return known;
        const sums = await compute();
        heard?.push(sums);
        await bookmark?.mark();
        onStep(1 - asked.length / searches.size);
        return sums;
      };
      const ask = (entry: Entry, probes: Placed[], bases?: number[][]): Promise<Float64Array[]> =>
        this.dispatch(entry, probes, this.share * searches.size, answering, bases);
      const answers = new Map<number, Answer>();
      for (const entry of ["pool", "integrate"] as const) {
        const own = asked.filter(([, question]) => question.entry === entry);
        const sums = await ask(
          entry,
          own.flatMap(([place, { probes }]) => probes.map((probe): Placed => [place, probe])),
        );
        let next = 0;
        for (const [place, { probes }] of own) answers.set(place, { sums: probes.map(() => sums[next++]) });
      }
      const informed = asked.filter(([, { basis }]) => basis);
      const informations = await ask(
        "inform",
        informed.map(([place, { probes }]) => [place, probes[0]]),
        informed.map(([, { basis }]) => basis as number[]),
      );
      for (const [i, [place]] of informed.entries()) (answers.get(place) as Answer).information = informations[i];
      for (const [place] of asked) resume(place, answers.get(place) as Answer);
    }
    return results;
  }

  send(probes: Placed[]): void {
    const { at, words } = this.layouts.probe;
    const packed = new Float32Array(probes.length * words);
    for (const [i, [place, probe]] of probes.entries()) {
      const { theta, draws, round = 0, pilot = 0, searches = 0, leads = false, describes = false } = probe;
      packed.set([place, draws, round, pilot, searches, Number(leads), Number(describes)], i * words);
      packed.set(theta.terms, i * words + at.TERMS);
      if (words > at.FACTOR)
        for (const [p, row] of theta.factor.entries())
          packed.set(row.slice(0, p + 1), i * words + at.FACTOR + triangle(p));
    }
    this.units.workspace.set("probes", packed);
  }

  /** Each probe's sums over its segments, in as many dispatches as keep each within `budget` draws. */
  private async dispatch(
    entry: Entry,
    probes: Placed[],
    budget: number,
    answering: Answering,
    bases?: number[][],
  ): Promise<Float64Array[]> {
    const { words } = this.layouts[entry];
    const segments = entry === "pool" ? 1 : this.units.segments;
    const most = Math.min(MOST_PROBES, Math.ceil(MOST_WORDS / (segments * words)));
    const costOf = ([, { draws, pilot = 0 }]: Placed): number =>
      entry === "integrate" ? draws + 2 * pilot + SEARCH_DRAWS : entry === "pool" ? POOLED_DRAWS / draws : 2;
    const totals = new Float64Array(probes.length * words);
    for (let [from, to] = [0, 0]; from < probes.length; from = to) {
      for (let cost = 0; to < probes.length && to - from < most && cost < budget; to++) cost += costOf(probes[to]);
      const compute = () => this.sumsOf(entry, segments, probes.slice(from, to), bases?.slice(from, to));
      totals.set(await answering(compute), from * words);
    }
    return probes.map((_, i) => totals.subarray(i * words, (i + 1) * words));
  }

  private async sumsOf(entry: Entry, segments: number, probes: Placed[], bases?: number[][]): Promise<Float64Array> {
    const { workspace } = this.units;
    const { words } = this.layouts[entry];
    this.send(probes);
    if (bases) workspace.set("bases", new Float32Array(bases.flat()));
    const length = probes.length * segments * words;
    workspace.reserve("answers", length);
    await workspace.dispatch(entry, segments, probes.length);
    const sums = new Float32Array(await workspace.read("answers", length));
    const totals = new Float64Array(probes.length * words);
    for (let part = 0; part < probes.length * segments; part++) {
      const first = Math.floor(part / segments) * words;
      for (let k = 0; k < words; k++) totals[first + k] += sums[part * words + k];
    }
    return totals;
  }
}

/** Effects of the study's own model have their places there, and any others come after. */
function dimensionsOf({ parameters, effects }: Model, study: Model): number[] {
  const own = parameters.slice(0, effects).map(({ name }) => name);
  const all = [...new Set([...study.parameters.slice(0, study.effects).map(({ name }) => name), ...own])];
  return own.map((name) => all.indexOf(name));
}
