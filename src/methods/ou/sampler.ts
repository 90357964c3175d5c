import type { Workspace } from "../../engine/workspace.ts";
import type { Status } from "../family.ts";
import { bridgeTo } from "./bridge.ts";
import { type Constants, precisionOf, spanOf } from "./constants.ts";
import { readPaths } from "./simulated-paths.ts";
import { needsPaths, type RealSource, type SimulatedSource, type Source } from "./source.ts";
import { type Ties, tiesIn } from "./ties.ts";

/** Of one `Constants` of shaders/ou/layout.wgsl. */
const CONSTANT_WORDS = 6;

export const zStrideOf = ({ subjects }: Source): number => 4 * Math.ceil(subjects / 4);

/** The words that one replicate takes in each of the sampler's bindings. */
export function samplerWords(source: Source, rows: number): Record<string, number> {
  const z = rows * zStrideOf(source);
  return { z, constants: CONSTANT_WORDS, ...(needsPaths(source) && { levels: z, moments: 8 * zStrideOf(source) }) };
}

/** Operations for one replicate's Z. */
export const samplerWork = (source: Source, rows: number): number =>
  source.subjects * ("effect" in source && needsPaths(source) ? 150 * source.steps * source.substeps : 300 * rows);

export interface Sample {
  /** The model's σ over each replicate's, by which its Z were multiplied. Unset where that is 1. */
  scales?: Float64Array;
  /** Each replicate's, with real data. */
  ties?: Ties[];
  /** Each replicate's values of the source's terms. */
  terms: Record<string, Float64Array>;
  /** By place in the batch. */
  faults: Map<number, Status>;
  notes: Map<number, string>;
}

/** Fills a workspace's `z`, with a row for each of some times, and its `constants`. */
export class Sampler {
  readonly entries: string[];
  readonly rows: number;

  /** Deconvolution has `rescales`. The other estimators take a row of noise sds, or one in `constants`. */
  constructor(
    private readonly workspace: Workspace,
    private readonly source: Source,
    times: number[],
    private readonly rescales: boolean,
  ) {
    this.entries = "at" in source ? ["resample"] : needsPaths(source) ? ["step_paths", "form_z"] : ["simulate"];
    this.rows = times.length + Number("at" in source && !rescales);
    workspace.set("key", source.key);
    workspace.reserve("noise_variances", 0);
    if ("at" in source) this.upload(source, times);
    else this.plan(source, times);
  }

  /** With real data, replicates are bootstrap samples where `resampled`, and otherwise the data themselves. */
  async draw(replicates: Uint32Array, resampled: boolean): Promise<Sample> {
    const { workspace, source } = this;
    const batch = replicates.length;
    const groupsFor = (items: number): number => Math.ceil(items / workspace.engine.lanes);
    for (const [binding, words] of Object.entries(samplerWords(source, this.rows)))
      workspace.reserve(binding, batch * words);
    workspace.set("replicates", "at" in source && !resampled ? new Uint32Array(batch) : replicates);
    await workspace.dispatch(
      this.entries[0],
      groupsFor("at" in source ? source.subjects : zStrideOf(source) / 4),
      batch,
    );

    const moments = needsPaths(source) && (await workspace.readRecords("moments", batch * zStrideOf(source)));
    const paths =
      moments && "effect" in source
        ? Array.from(replicates, (_, i) => readPaths(source, moments, i * zStrideOf(source)))
        : [];
    const ties = "at" in source ? await this.tiesOf(source, batch, resampled) : undefined;
    const words = new Float32Array(CONSTANT_WORDS * batch);
    const shared = this.wordsOf(source);
    for (let i = 0; i < batch; i++) {
      words.set(paths[i] && !paths[i].fault ? this.wordsOf(paths[i]) : shared, CONSTANT_WORDS * i);
      if (ties) words.set([ties[i].multiplicity, ties[i].rounding], CONSTANT_WORDS * i + 4);
    }
    workspace.set("constants", words);
    if (needsPaths(source)) await workspace.dispatch("form_z", groupsFor(source.subjects), batch);

    const column = ({ name, value }: Source["terms"][number]): Float64Array =>
      value === undefined ? Float64Array.from(paths, ({ terms }) => terms[name]) : new Float64Array(batch).fill(value);
    return {
      scales:
        paths.length > 0 && this.rescales
          ? Float64Array.from(paths, (_, i) => words[CONSTANT_WORDS * i + 2])
          : undefined,
      ties,
      terms: Object.fromEntries(source.terms.map((term) => [term.name, column(term)])),
      faults: new Map(paths.flatMap(({ fault }, i) => (fault ? [[i, fault]] : []))),
      notes: new Map(paths.flatMap(({ note }, i) => (note ? [[i, note]] : []))),
    };
  }

  /** Among the Z at the last time. */
  private async tiesOf(source: RealSource, batch: number, resampled: boolean): Promise<Ties[]> {
    const [stride, last] = [zStrideOf(source), this.rescales ? this.rows - 1 : 0];
    const distinct = resampled ? batch : 1;
    const z = new Float32Array(await this.workspace.read("z", distinct * this.rows * stride));
    const found = Array.from({ length: distinct }, (_, i): Ties => {
      const first = (i * this.rows + last) * stride;
      const { multiplicity, rounding } = tiesIn(new Float64Array(z.subarray(first, first + source.subjects)));
      return { multiplicity, rounding: Math.max(rounding, source.rounding) };
    });
    return resampled ? found : Array(batch).fill(found[0]);
  }

  /** One `Constants` of shaders/ou/layout.wgsl. */
  private wordsOf({ sigma, theta }: Constants): number[] {
    const { source } = this;
    if ("at" in source) return [1, 0, 1, 0, 1, 0];
    const step = source.horizon / source.steps;
    const variance = (sigma * sigma) / (source.steps * precisionOf(theta, step));
    const scale = this.rescales ? Math.sqrt(source.noiseVariance(source.horizon, 0) / variance) : 1;
    const levelFactor = theta - source.theta * (spanOf(source.theta, step) / spanOf(theta, step));
    return [step / spanOf(theta, step), levelFactor, source.unknown.length > 0 ? scale : 1, Math.sqrt(variance), 1, 0];
  }

  private upload(source: RealSource, times: number[]): void {
    const stride = zStrideOf(source);
    const observed = new Float32Array(this.rows * stride);
    const noise = new Float32Array(source.ragged ? times.length * stride : 0);
    for (const [row, time] of times.entries()) {
      const { z, noiseVariances } = source.at(time);
      observed.set(
        z.map((value) => value - source.origin),
        row * stride,
      );
      if (source.ragged) noise.set(noiseVariances, row * stride);
      if (!this.rescales) observed.set(noiseVariances.map(Math.sqrt), stride);
    }
    this.workspace.set("observed", observed);
    this.workspace.set("noise_variances", noise);
  }

  private plan(source: SimulatedSource, times: number[]): void {
    const { workspace } = this;
    const { effect, start, steps, substeps, horizon, sigma, theta, origin } = source;
    const step = horizon / steps;
    const stops = times.map((time) => Math.round(time / step) * substeps);
    const { points, visits } = bridgeTo(
      steps * substeps,
      stops,
      Math.sqrt(source.noiseVariance(step, 0)),
      needsPaths(source),
    );
    workspace.set("bridge", points);
    workspace.set("bridge_points", Uint32Array.of(points.length));
    workspace.set("components", [...effect.records(origin), ...start.records()]);
    if (!needsPaths(source)) return;
    const span = spanOf(theta, step / substeps);
    const noise_sd = (sigma * span) / Math.sqrt(precisionOf(theta, step / substeps));
    const start_law = effect.components.length;
    workspace.set("visits", visits);
    workspace.reserve("paths", 0);
    workspace.set("stepping", {
      observations: steps,
      substeps,
      span,
      noise_sd,
      inverse_alpha: theta,
      observation_step: step,
      origin,
      start_law,
      thinning: source.thinning ?? 0,
    });
  }
}
