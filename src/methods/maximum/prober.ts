/** Drives the kernels that answer probes, in shaders/methods/maximum/. */

import { rowsOf } from "../../models/nlme/frame.ts";
import { namesOf } from "../../models/term.ts";
import type { NlmeData } from "../../sources/nlme/data-sets.ts";
import type { Fitted } from "../conditional/fitted-model.ts";
import { Units } from "../conditional/units.ts";
import type { SearchSettings } from "./plan.ts";
import { type Entry, type Questions, type Sizes, triangle } from "./probes.ts";
import { evaluationsOf, hermiteRecords, quadratureCode } from "./quadrature.ts";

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
  readonly sizes: Sizes;
  /** The draws that one slot may have in a dispatch. */
  private readonly share: number;
  /** What a probe costs besides its draws. */
  private readonly overhead: number;

  constructor(data: NlmeData, fitted: Fitted, { drawWork, nodes }: Pick<SearchSettings, "drawWork" | "nodes">) {
    const { model } = fitted;
    const { smooth } = model.written;
    const { subjects, frame, effects } = data.design;
    const hasCorrelatedJump = smooth.some((isSmooth, p) => !isSmooth && model.isCorrelated(p));
    // Effects of the study's own model have their places there, and any others come after.
    const own = namesOf(model.parameters.slice(0, model.effects));
    const all = [...new Set([...effects, ...own])];
    this.units = new Units(data, fitted, {
      chains: 1,
      files: [
        nodes ? "methods/maximum/quadrature.wgsl" : "methods/maximum/sampled.wgsl",
        "methods/maximum/information.wgsl",
        "methods/maximum/pooled.wgsl",
        "methods/maximum/predictions.wgsl",
      ],
      supplied: {
        ...(nodes && quadratureCode(fitted, data.design, nodes)),
        WHITENED: true,
        SMOOTH: smooth.map((isSmooth, p) => isSmooth && !(hasCorrelatedJump && model.isCorrelated(p))),
        DIMENSION: own.map((name) => all.indexOf(name)),
      },
      stepWork: SEARCH_DRAWS * drawWork,
    });
    if (nodes) this.units.workspace.set("hermite", hermiteRecords(nodes));
    this.overhead = SEARCH_DRAWS + (nodes ? evaluationsOf(fitted, data.design) : 0);
    const { shader } = this.units.workspace;
    const { constants } = shader;
    const { at, words } = shader.layoutOf("probes");
    const places = [...shader.module.keys()].filter((name) => name.endsWith("_AT"));
    const { tiles, segmentTiles } = this.units;
    const affordable = this.units.affordable(Math.min(segmentTiles, tiles) * drawWork);
    this.share = this.units.affordable(tiles * drawWork);
    this.sizes = {
      subjects,
      rows: rowsOf(frame),
      isSampled: !nodes,
      drawsAtOnce: nodes
        ? Infinity
        : Math.min(2 ** Math.floor(Math.log2(Math.max(affordable, 64))), MOST_DRAWS_AT_ONCE),
      poolingStride: Math.max(Math.floor(subjects / 128), Math.ceil(POOLED_DRAWS / this.share), 1),
      probe: { at, words },
      words: { pool: constants.POOLED_WORDS, integrate: constants.MARGINAL_WORDS, inform: constants.INFORMATION_WORDS },
      at: Object.fromEntries(places.map((name) => [name, constants[name]])),
    };
  }

  /** Each probe's sums, in as many dispatches as keep each within the draws that a batch of this size may have. */
  async answer(entry: Entry, questions: Questions, batch: number, answering: Answering): Promise<Float64Array> {
    const { at, words: stride } = this.sizes.probe;
    const words = this.sizes.words[entry];
    const [probes, basisWords] = [questions[entry], triangle(this.units.model.size)];
    const count = probes.length / stride;
    const segments = entry === "pool" ? 1 : this.units.segments;
    const most = Math.min(MOST_PROBES, Math.ceil(MOST_WORDS / (segments * words)));
    const costOf = (probe: number): number => {
      const draws = probes[probe * stride + at.draws];
      if (entry === "integrate") return draws + 2 * probes[probe * stride + at.pilot] + this.overhead;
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
    const words = this.sizes.words[entry];
    workspace.reserve("answers", probes * segments * words);
    await workspace.dispatch(entry, segments, probes);
    const sums = await workspace.readFloats("answers", probes * segments * words);
    const totals = new Float64Array(probes * words);
    for (let part = 0; part < probes * segments; part++) {
      const first = Math.floor(part / segments) * words;
      for (let k = 0; k < words; k++) totals[first + k] += sums[part * words + k];
    }
    return totals;
  }
}
