/** Drives the kernels that answer probes, in shaders/nlme/: marginal.wgsl, information.wgsl and pooled.wgsl. */

import { constants } from "../../../engine/shader.ts";
import type { Dataset } from "../dataset.ts";
import { rowsOf } from "../frame.ts";
import type { Model } from "../model.ts";
import { Units } from "../units.ts";
import { type Entry, type Layouts, layoutsOf, type Questions, type Sizes, triangle } from "./probes.ts";

/** Gives one dispatch's answers, by `compute` or otherwise. */
export type Answering = (compute: () => Promise<Float64Array>) => Promise<Float64Array>;

/** A mode's search costs about so many draws. */
const SEARCH_DRAWS = 8;
/** A pooled fit costs at most so many. */
const POOLED_DRAWS = 40;
/** The lattice has been chosen for twice this many, and larger sets gain too little to be worth their rounding. */
const MOST_DRAWS_AT_ONCE = 8192;
const [MOST_PROBES, MOST_WORDS] = [65_535, 2 ** 24];

export class Prober {
  readonly units: Units;
  readonly layouts: Layouts;
  readonly sizes: Sizes;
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
    this.share = this.units.affordable(tiles * drawWork);
    this.sizes = {
      subjects: dataset.subjects,
      rows: rowsOf(dataset.origin.frame),
      drawsAtOnce: Math.min(2 ** Math.floor(Math.log2(Math.max(affordable, 64))), MOST_DRAWS_AT_ONCE),
      poolingStride: Math.max(Math.floor(dataset.subjects / 128), Math.ceil(POOLED_DRAWS / this.share), 1),
    };
  }

  /** Each probe's sums, in as many dispatches as keep each within the draws that a batch of this size may have. */
  async answer(entry: Entry, questions: Questions, batch: number, answering: Answering): Promise<Float64Array> {
    const { at, words: stride } = this.layouts.probe;
    const { words } = this.layouts[entry];
    const [probes, basisWords] = [questions[entry], triangle(this.units.model.size)];
    const count = probes.length / stride;
    const segments = entry === "pool" ? 1 : this.units.segments;
    const most = Math.min(MOST_PROBES, Math.ceil(MOST_WORDS / (segments * words)));
    const costOf = (probe: number): number => {
      const draws = probes[probe * stride + at.DRAWS];
      if (entry === "integrate") return draws + 2 * probes[probe * stride + at.PILOT] + SEARCH_DRAWS;
      return entry === "pool" ? POOLED_DRAWS / draws : 2;
    };
    const totals = new Float64Array(count * words);
    for (let [from, to] = [0, 0]; from < count; from = to) {
      for (let cost = 0; to < count && to - from < most && cost < this.share * batch; to++) cost += costOf(to);
      const compute = (): Promise<Float64Array> => {
        this.units.workspace.set("probes", probes.subarray(from * stride, to * stride));
        if (entry === "inform")
          this.units.workspace.set("bases", questions.bases.subarray(from * basisWords, to * basisWords));
        return this.sumsOf(entry, segments, to - from);
      };
      totals.set(await answering(compute), from * words);
    }
    return totals;
  }

  private async sumsOf(entry: Entry, segments: number, probes: number): Promise<Float64Array> {
    const { workspace } = this.units;
    const { words } = this.layouts[entry];
    workspace.reserve("answers", probes * segments * words);
    await workspace.dispatch(entry, segments, probes);
    const sums = new Float32Array(await workspace.read("answers", probes * segments * words));
    const totals = new Float64Array(probes * words);
    for (let part = 0; part < probes * segments; part++) {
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
