import type { Engine } from "../../engine/engine.ts";
import { Shader } from "../../engine/shader.ts";
import { Workspace } from "../../engine/workspace.ts";
import { bridgeTo } from "../../models/sde/bridge.ts";
import { type Constants, precisionOf, spanOf } from "../../models/sde/constants.ts";
import type { AnySample, RealSample, Sample, SimulatedSample } from "./sample.ts";
import { zStrideOf } from "./sample.ts";
import { readPaths } from "./simulated-paths.ts";
import { type Ties, tiesIn } from "./ties.ts";

const shaderFor = (simulated?: SimulatedSample): Shader =>
  Shader.of(["sources/sde/paths.wgsl"], {
    drift: simulated?.drift?.code ?? "return 0.0;",
    HAS_RARE_FAMILIES: Boolean(simulated?.start.hasRareFamily),
  });

/** The words that one slot takes in each of the sampler's bindings. */
export function samplerWords(sample: Sample, rows: number): Record<string, number> {
  const [z, wordsOf] = [rows * zStrideOf(sample), (binding: string): number => shaderFor().layoutOf(binding).words];
  return {
    z,
    constants: wordsOf("constants"),
    ...(sample.isStepped && { levels: z, moments: wordsOf("moments") * zStrideOf(sample) }),
  };
}

export interface Drawn {
  /** The model's σ over each replicate's, by which its Z were multiplied. Unset where that is 1. */
  scales?: Float64Array;
  /** Each replicate's, with real data. */
  ties?: Ties[];
  /** Each replicate's values of the sample's terms. */
  terms: Record<string, Float64Array>;
  /** By place in the batch. */
  faults: Map<number, string>;
  notes: Map<number, string>;
}

/** Its workspace lends what shaders/models/sde/reduced.wgsl declares, with a row of `z` for each of some times. */
export class Sampler {
  readonly workspace: Workspace;
  readonly rows: number;
  private readonly entries: string[];
  private last?: { replicates: Uint32Array; drawn: Promise<Drawn> };

  /** Deconvolution has `rescales`. The other estimators take a row of noise sds, or one in `constants`. */
  constructor(
    engine: Engine,
    private readonly sample: AnySample,
    times: number[],
    private readonly rescales: boolean,
  ) {
    const workspace = new Workspace(engine, shaderFor(sample.isReal ? undefined : sample));
    this.workspace = workspace;
    this.entries = sample.isReal ? ["resample"] : sample.isStepped ? ["step_paths", "form_z"] : ["simulate"];
    this.rows = times.length + Number(sample.isReal && !rescales);
    workspace.set("key", sample.key);
    workspace.set("sample", {
      subjects: sample.subjects,
      z_stride: zStrideOf(sample),
      stops: this.rows,
      ragged: Number(sample.ragged),
    });
    workspace.reserve("noise_variances", 0);
    if (sample.isReal) this.upload(sample, times);
    else this.plan(sample, times);
  }

  prepare(): Promise<void> {
    return this.workspace.prepare(this.entries);
  }

  /**
   * With real data, replicates are bootstrap samples where `resampled`, and otherwise the data themselves. Methods that
   * ask for the same list in turn share one draw.
   */
  draw(replicates: Uint32Array, resampled: boolean): Promise<Drawn> {
    if (this.last?.replicates !== replicates) this.last = { replicates, drawn: this.drawAnew(replicates, resampled) };
    return this.last.drawn;
  }

  private async drawAnew(replicates: Uint32Array, resampled: boolean): Promise<Drawn> {
    const { workspace, sample } = this;
    const batch = replicates.length;
    workspace.reserveFor(batch, samplerWords(sample, this.rows));
    workspace.set("replicates", sample.isReal && !resampled ? new Uint32Array(batch) : replicates);
    await workspace.dispatchOver(this.entries[0], sample.isReal ? sample.subjects : zStrideOf(sample) / 4, batch);

    const moments = sample.isStepped && (await workspace.readRecords("moments", batch * zStrideOf(sample)));
    const paths =
      moments && !sample.isReal
        ? Array.from(replicates, (_, i) => readPaths(sample, moments, i * zStrideOf(sample)))
        : [];
    const ties = sample.isReal ? await this.tiesOf(sample, batch, resampled) : undefined;
    const shared = this.constantsOf(sample);
    const constants = Array.from(replicates, (_, i) =>
      ties ? { ...shared, ...ties[i] } : paths[i] && !paths[i].fault ? this.constantsOf(paths[i]) : shared,
    );
    workspace.set("constants", constants);
    if (sample.isStepped) await workspace.dispatchOver("form_z", sample.subjects, batch);

    const column = ({ name, value }: Sample["terms"][number]): Float64Array =>
      value === undefined ? Float64Array.from(paths, ({ terms }) => terms[name]) : new Float64Array(batch).fill(value);
    return {
      scales:
        paths.length > 0 && this.rescales ? Float64Array.from(constants, ({ scale }) => Math.fround(scale)) : undefined,
      ties,
      terms: Object.fromEntries(sample.terms.map((term) => [term.name, column(term)])),
      faults: new Map(paths.flatMap(({ fault }, i) => (fault ? [[i, fault]] : []))),
      notes: new Map(paths.flatMap(({ note }, i) => (note ? [[i, note]] : []))),
    };
  }

  /** Among the Z at the last time. */
  private async tiesOf(sample: RealSample, batch: number, resampled: boolean): Promise<Ties[]> {
    const [stride, last] = [zStrideOf(sample), this.rescales ? this.rows - 1 : 0];
    const distinct = resampled ? batch : 1;
    const z = await this.workspace.readFloats("z", distinct * this.rows * stride);
    const found = Array.from({ length: distinct }, (_, i): Ties => {
      const first = (i * this.rows + last) * stride;
      const { multiplicity, rounding } = tiesIn(new Float64Array(z.subarray(first, first + sample.subjects)));
      return { multiplicity, rounding: Math.max(rounding, sample.rounding) };
    });
    return resampled ? found : Array(batch).fill(found[0]);
  }

  /** One `Constants` of shaders/models/sde/reduced.wgsl. */
  private constantsOf({ sigma, theta }: Constants): Record<string, number> {
    const { sample } = this;
    const plain = { rate_factor: 1, level_factor: 0, scale: 1, noise_sd: 0, multiplicity: 1, rounding: 0 };
    if (sample.isReal) return plain;
    const step = sample.horizon / sample.steps;
    const variance = (sigma * sigma) / (sample.steps * precisionOf(theta, step));
    return {
      ...plain,
      rate_factor: step / spanOf(theta, step),
      level_factor: theta - sample.theta * (spanOf(sample.theta, step) / spanOf(theta, step)),
      scale:
        this.rescales && sample.unknown.length > 0 ? Math.sqrt(sample.noiseVariance(sample.horizon, 0) / variance) : 1,
      noise_sd: Math.sqrt(variance),
    };
  }

  private upload(sample: RealSample, times: number[]): void {
    const stride = zStrideOf(sample);
    const observed = new Float32Array(this.rows * stride);
    const noise = new Float32Array(sample.ragged ? times.length * stride : 0);
    for (const [row, time] of times.entries()) {
      const { z, noiseVariances } = sample.at(time);
      observed.set(
        z.map((value) => value - sample.origin),
        row * stride,
      );
      if (sample.ragged) noise.set(noiseVariances, row * stride);
      if (!this.rescales) observed.set(noiseVariances.map(Math.sqrt), stride);
    }
    this.workspace.set("observed", observed);
    this.workspace.set("noise_variances", noise);
  }

  private plan(sample: SimulatedSample, times: number[]): void {
    const { workspace } = this;
    const { effect, start, steps, substeps, horizon, sigma, theta, origin } = sample;
    const step = horizon / steps;
    const stops = times.map((time) => Math.round(time / step) * substeps);
    const { points, visits } = bridgeTo(
      steps * substeps,
      stops,
      Math.sqrt(sample.noiseVariance(step, 0)),
      sample.isStepped,
    );
    workspace.set("bridge", points);
    workspace.set("bridge_points", Uint32Array.of(points.length));
    workspace.set("components", [...effect.records(origin), ...start.records()]);
    if (!sample.isStepped) return;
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
      thinning: sample.thinning ?? 0,
    });
  }
}
