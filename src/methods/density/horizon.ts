/** Runs an estimator on Z at the horizon, whose shader is as shaders/methods/density/horizon.wgsl describes. */

import { mapValues } from "../../collections.ts";
import type { Fields } from "../../engine/records.ts";
import { Shader } from "../../engine/shader.ts";
import { Workspace } from "../../engine/workspace.ts";
import type { Unknown } from "../../models/sde/schema.ts";
import type { Term } from "../../models/term.ts";
import { termOf } from "../../models/term.ts";
import type { SdeData, SdeDesign } from "../../sources/sde/data-sets.ts";
import type { Sample } from "../../sources/sde/sample.ts";
import type { Sampler } from "../../sources/sde/sampler.ts";
import { samplerWords } from "../../sources/sde/sampler.ts";
import type { Fits } from "../fits.ts";
import { emptyFits, fail, NOT_FINITE } from "../fits.ts";
import type { MethodPlan, Setting } from "../method.ts";
import type { Fitter, Request } from "./fitter.ts";
import { keptOf } from "./fitter.ts";
import { curveRows, setGrid } from "./grid.ts";
import type { Estimating } from "./plan.ts";
import { densityPlan, estimating } from "./plan.ts";

export interface HorizonEstimator {
  file: string;
  /** Each is a field of the shader's `estimates`. */
  terms: Term[];
  work: number;
  /** Its entry points in order, each with its workgroups for one slot. */
  steps: Record<string, number>;
  /** The records that one slot takes in each binding, and the shader's `options`. */
  sizes(constants: Record<string, number>): { records: Record<string, number>; options?: Fields };
  noiseShare?: number;
  /** Whether a resample is given the whole sample's `estimates`, and is only evaluated. */
  keepsTuning?: boolean;
}

export function horizonPlan(
  options: { estimate: Unknown[] },
  setting: Setting<SdeDesign>,
  estimatorFor: (sample: Sample) => HorizonEstimator,
): MethodPlan {
  const given = estimating(options, setting);
  const estimator = estimatorFor(given.sample);
  return densityPlan(given, setting.design, {
    terms: [...estimator.terms, ...given.sample.terms],
    work: estimator.work + given.sample.work(1),
    start: (data) => new HorizonFitter(data, estimator, given),
  });
}

class HorizonFitter implements Fitter {
  readonly words: Record<string, number>;
  private readonly ownWords: Record<string, number>;
  private readonly workspace: Workspace;
  private readonly sampler: Sampler;
  /** The `estimates` of real data themselves, once a resample has needed them. */
  private wholeSample?: Fields;

  constructor(
    data: SdeData,
    private readonly estimator: HorizonEstimator,
    private readonly given: Estimating,
  ) {
    const { sample, grid } = given;
    this.sampler = data.sampler(sample, [sample.roundUp(sample.horizon)], false);
    const workspace = new Workspace(data.engine, Shader.of([estimator.file]), this.sampler.workspace);
    const { records, options } = estimator.sizes(workspace.shader.constants);
    this.workspace = workspace;
    this.ownWords = workspace.wordsOf({ ...records, estimates: 1 });
    this.words = { ...this.ownWords, ...samplerWords(sample, this.sampler.rows), densities: grid.points };
    workspace.set("noise_share", Float32Array.of(estimator.noiseShare ?? 1));
    if (options) workspace.set("options", options);
  }

  async prepare(): Promise<void> {
    await Promise.all([this.sampler.prepare(), this.workspace.prepare(Object.keys(this.estimator.steps))]);
  }

  async fit(request: Request): Promise<Fits> {
    const { workspace, estimator } = this;
    const { sample, grid } = this.given;
    const { replicates, resampled } = request;
    if (resampled && estimator.keepsTuning && !this.wholeSample) {
      await this.fit({ replicates: Uint32Array.of(1), resampled: false, keep: {} });
      this.wholeSample = mapValues(await workspace.readRecords("estimates", 1), ([value]) => value);
    }
    const size = replicates.length;
    workspace.reserveFor(size, this.ownWords);
    const drawn = await this.sampler.draw(replicates, resampled);
    if (resampled && this.wholeSample) workspace.set("estimates", Array(size).fill(this.wholeSample));
    else for (const [entry, groups] of Object.entries(estimator.steps)) await workspace.dispatch(entry, groups, size);

    const estimates = await workspace.readRecords("estimates", size);
    const fits = {
      ...emptyFits(size),
      terms: mapValues(drawn.terms, (column) => column.slice()),
      notes: new Map(drawn.notes),
    };
    for (const { name, kind } of estimator.terms)
      fits.terms[name] =
        kind === "mean" ? estimates[name].map((mean) => mean + sample.origin) : estimates[name].slice();
    const columns = Object.values(estimates);
    for (let place = 0; place < size; place++) {
      const hasValues = columns.every((column) => Number.isFinite(column[place]));
      const status =
        drawn.faults.get(place) ??
        (estimates.sd?.[place] === 0 ? "no spread beyond the noise" : !hasValues && NOT_FINITE);
      if (status) fail(fits, place, status);
    }
    const curves = keptOf(request, "curves");
    if (curves > 0) {
      setGrid(workspace, grid, sample.origin, curves);
      await workspace.dispatchOver("evaluate", grid.points, curves);
      const rowsOf = curveRows(grid, await workspace.readFloats("densities", curves * grid.points));
      for (let place = 0; place < curves; place++)
        if (!fits.failures.has(place)) fits.kept.push({ table: "curves", place, columns: rowsOf(place) });
    }
    return { ...fits, density: { workspace, file: estimator.file, origin: sample.origin } };
  }

  release(): void {
    this.workspace.release();
  }
}

/** The terms of shaders/methods/density/normals.wgsl. */
export const MOMENTS = [termOf("mean", "mean"), termOf("sd", "sd")];
