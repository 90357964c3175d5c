/** The estimators on Z at the horizon: `kernel`, `gaussian` and `auto`. */

import { type Engine, largestBatch } from "../../engine/engine.ts";
import type { Fields } from "../../engine/records.ts";
import { Workspace } from "../../engine/workspace.ts";
import { countKept, type Outcome, type Status, statusCode } from "../family.ts";
import { type Fitter, failedOutcome, type Group, type Request, type Setting, setGrid } from "./fitter.ts";
import { densityShader, kernelNodes, MARGIN, MOST_NORMALS, NO_SETTINGS, NORMALS_ROOM } from "./resolution.ts";
import { Sampler, samplerWords, samplerWork, zStrideOf } from "./sampler.ts";
import type { HorizonMethod } from "./schema.ts";
import type { Source } from "./source.ts";
import { curveRows } from "./tables.ts";
import { setTrueCells } from "./truth.ts";

const TUNING = { kernel: ["h"], gaussian: ["mean", "sd"], auto: ["mean", "sd"] };
/** Nodes of the kernel's table for a usual sample. */
const USUAL_NODES = 1000;

/** The entry points that all methods of a type share, and then those that each runs. */
const ENTRIES = {
  kernel: { shared: ["find_bulk", "kernel_transform"], own: ["choose_bandwidth"] },
  gaussian: { shared: [], own: ["fit_gaussian", "score_normals"] },
  auto: { shared: ["find_bulk"], own: ["part_subjects", "fit_mixture", "average_fits", "score_normals"] },
};

export function horizonGroup(source: Source, methods: HorizonMethod[], setting: Setting): Group {
  const terms = methods.map(({ type }) => [
    ...(setting.truth ? ["ise"] : []),
    ...TUNING[type],
    ...source.terms.map(({ name }) => name),
  ]);
  const workOf = (method: HorizonMethod): number => {
    const { most_components, iterations } = optionsOf(method, source);
    if (method.type === "kernel") return USUAL_NODES * (4 * source.subjects + 1500);
    if (method.type === "gaussian") return source.subjects * ("at" in source ? 6000 : 200);
    return source.subjects * most_components ** 2 * (50 * iterations + 200);
  };
  return {
    terms,
    pairs: 0,
    work: methods.reduce((sum, method) => sum + workOf(method), samplerWork(source, 1)),
    start: (engine) => new HorizonFitter(engine, source, methods, terms, setting).prepare(),
  };
}

const PLAIN_OPTIONS = { kappa1: 0, kappa2: 0, most_components: 0, iterations: 0, noise_share: 1 };

function optionsOf(method: HorizonMethod, source: Source): Fields {
  if (method.type === "kernel") return { ...PLAIN_OPTIONS, kappa1: method.kappa1, kappa2: method.kappa2 };
  if (method.type === "gaussian") return PLAIN_OPTIONS;
  return {
    ...PLAIN_OPTIONS,
    most_components: Math.min(Math.max(2, Math.round(3.3 * Math.log10(source.subjects))), MOST_NORMALS),
    // Stopping EM early is part of how `auto` smooths, and more subjects need less of that.
    iterations: Math.min(Math.max(10, Math.round(0.8 * Math.sqrt(source.subjects))), 200),
    // Z averages over a whole path, so its noise is that of long lags. Too much would be deconvolved into false modes.
    noise_share: "at" in source ? source.longRunShare : 1,
  };
}

class HorizonFitter implements Fitter {
  readonly largestBatch: number;
  private readonly workspace: Workspace;
  private readonly sampler: Sampler;
  private readonly words: Record<string, number>;
  private readonly sharedEntries: string[];
  /** Of real data themselves, once a resample has needed them. */
  private wholeSample?: Outcome[];

  constructor(
    engine: Engine,
    private readonly source: Source,
    private readonly methods: HorizonMethod[],
    private readonly terms: string[][],
    private readonly setting: Setting,
  ) {
    const { truth, grid } = setting;
    const files = ["ou/kernel.wgsl", "ou/gaussian.wgsl", "ou/mixture.wgsl"];
    const workspace = new Workspace(engine, densityShader(source, files));
    this.workspace = workspace;
    this.sampler = new Sampler(workspace, source, [source.roundUp(source.horizon)], false);
    this.sharedEntries = [...new Set(methods.flatMap(({ type }) => ENTRIES[type].shared))];
    const has = (wanted: HorizonMethod["type"]): number => Number(methods.some(({ type }) => type === wanted));
    const table_capacity = kernelNodes(source.subjects) + MARGIN;
    this.words = {
      bulks: 6,
      tables: has("kernel") * 2 * table_capacity,
      smoothed: has("kernel") * 2 * table_capacity,
      parts: 10,
      points: has("auto") * 3 * zStrideOf(source),
      normals: 3 * NORMALS_ROOM,
      normal_counts: 1,
      log_likelihoods: 2 * MOST_NORMALS,
      estimates: 3,
    };
    this.largestBatch = largestBatch(engine, [
      ...Object.values({ ...this.words, ...samplerWords(source, this.sampler.rows) }),
      grid.points,
    ]);
    const sizes = { subjects: source.subjects, z_stride: zStrideOf(source), stops: this.sampler.rows, table_capacity };
    workspace.set("settings", { ...NO_SETTINGS, ...sizes, ...setTrueCells(workspace, truth, source.origin) });
  }

  async prepare(): Promise<this> {
    const own = this.methods.flatMap((method) => this.entriesOf(method));
    await this.workspace.prepare([...this.sampler.entries, ...this.sharedEntries, ...own]);
    return this;
  }

  async run({ replicates, resampled, keep }: Request): Promise<Outcome[]> {
    const { workspace, source, setting } = this;
    if (resampled) this.wholeSample ??= await this.run({ replicates: Uint32Array.of(1), resampled: false, keep });
    const batch = replicates.length;
    for (const [binding, words] of Object.entries(this.words)) workspace.reserve(binding, batch * words);
    const sample = await this.sampler.draw(replicates, resampled);
    workspace.set("options", PLAIN_OPTIONS);
    for (const entry of this.sharedEntries) await workspace.dispatch(entry, 1, batch);

    const outcomes: Outcome[] = [];
    for (const [index, method] of this.methods.entries()) {
      await this.estimate(method, batch, resampled ? this.wholeSample?.[index].terms.h?.[0] : undefined);
      const { ise, tuning, more_tuning: sd } = await workspace.readRecords("estimates", batch);
      const values: Record<string, Float64Array> = {
        ...sample.terms,
        ise,
        h: tuning,
        mean: tuning.map((mean) => mean + source.origin),
        sd,
      };

      const outcome = failedOutcome(batch, "estimate not finite", this.terms[index]);
      for (let i = 0; i < batch; i++) {
        if (sample.faults.has(i)) outcome.status[i] = statusCode(sample.faults.get(i) as Status);
        else if (sd[i] === 0) outcome.status[i] = statusCode("no spread beyond the noise");
        else if (Number.isFinite(ise[i] + tuning[i] + sd[i])) outcome.status[i] = 0;
        if (outcome.status[i] === 0) for (const name of this.terms[index]) outcome.terms[name][i] = values[name][i];
      }
      const curves = countKept(replicates, keep.curves);
      if (curves > 0) {
        const { points } = setting.grid;
        setGrid(workspace, setting.grid, source.origin, curves);
        await workspace.dispatch(
          method.type === "kernel" ? "kernel_density" : "normals_density",
          Math.ceil(points / workspace.engine.lanes),
          curves,
        );
        const rowsOf = curveRows(setting, new Float32Array(await workspace.read("densities", curves * points)));
        for (let i = 0; i < curves; i++) {
          if (outcome.status[i] === 0)
            outcome.kept.push({ table: "curves", replicate: replicates[i], columns: rowsOf(i) });
        }
      }
      outcomes.push({ ...outcome, notes: sample.notes });
    }
    return outcomes;
  }

  release(): void {
    this.workspace.release();
  }

  /** A resample is given the whole sample's bandwidth. The few that chose a tiny one would make the bands all spikes. */
  private async estimate(method: HorizonMethod, batch: number, bandwidth?: number): Promise<void> {
    const { workspace } = this;
    if (bandwidth !== undefined)
      return workspace.set("estimates", Array(batch).fill({ ise: 0, tuning: bandwidth, more_tuning: 1 }));
    const options = optionsOf(method, this.source);
    workspace.set("options", options);
    for (const entry of this.entriesOf(method))
      await workspace.dispatch(entry, entry === "fit_mixture" ? options.most_components : 1, batch);
  }

  private entriesOf({ type }: HorizonMethod): string[] {
    return [...ENTRIES[type].own, ...(type === "kernel" && this.setting.truth ? ["score_kernel"] : [])];
  }
}
