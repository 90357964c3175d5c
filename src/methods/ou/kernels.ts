import { type Engine, largestBatch } from "../../engine/engine.ts";
import type { Fields } from "../../engine/records.ts";
import { Workspace } from "../../engine/workspace.ts";
import { type DensityGrid, setGrid } from "./fitter.ts";
import type { Problem } from "./problem.ts";
import { type Capacity, densityShader, NO_SETTINGS, QUADRATURE } from "./resolution.ts";
import { type Sample, Sampler, zStrideOf } from "./sampler.ts";
import type { Deconvolution } from "./schema.ts";
import { needsPaths } from "./source.ts";
import { setTrueCells, squaredBiases, truthTable } from "./truth.ts";

/** An estimated σ stretches the true law's transform, by much less than this. */
const LARGEST_SCALE = 4;

const STAGES = ["characteristic", "panels", "transforms", "norms", "rivals", "criterion", "choose"];

/** Drives the kernels of shaders/ou/ for one problem. Each step works on the batch that `transform` was given. */
export class DeconvolutionKernels {
  /** ‖f − f_m‖² by k − 1, where the true law is known. */
  readonly squaredBiases: number[] = [];
  private readonly workspace: Workspace;
  private readonly sampler: Sampler;
  private readonly truthTable: Float32Array = new Float32Array();
  private readonly settings: Fields;
  private batch = 0;
  private criterionKappa?: number;

  constructor(
    private readonly engine: Engine,
    readonly problem: Problem,
  ) {
    const { source, truth, nearTruth, pairs, stops, rows, largestCutoff, capacity } = problem;
    const workspace = new Workspace(
      engine,
      densityShader(source, ["ou/selection.wgsl", "ou/density.wgsl", "ou/nonnegative.wgsl"]),
    );
    this.workspace = workspace;
    this.sampler = new Sampler(
      workspace,
      source,
      stops.map(({ time }) => time),
      true,
    );
    this.settings = {
      ...NO_SETTINGS,
      ...{ subjects: source.subjects, z_stride: zStrideOf(source), stops: stops.length, rows, pairs: pairs.length },
      ...{ largest_cutoff: largestCutoff, ragged: Number("at" in source && source.ragged) },
    };
    if (nearTruth) {
      const { table, settings } = truthTable(
        nearTruth,
        source.origin,
        largestCutoff * (needsPaths(source) ? LARGEST_SCALE : 1),
      );
      this.truthTable = table;
      this.squaredBiases = squaredBiases(
        nearTruth,
        pairs.filter(({ l }) => l === 0).map(({ m }) => m),
      );
      Object.assign(this.settings, settings);
    }
    if (capacity.finePoints > 0) Object.assign(this.settings, setTrueCells(workspace, truth, source.origin));
    const records = problem.records(this.squaredBiases);
    workspace.set("stops", records.stops);
    workspace.set("pairs", records.pairs);
    workspace.set(
      "gauss_legendre",
      QUADRATURE.map((point) => ({ ...point })),
    );
  }

  prepare(): Promise<void> {
    return this.workspace.prepare([...this.sampler.entries, ...STAGES]);
  }

  /** `densities` is the number of density values that each replicate will be asked for at once. */
  largestBatch(capacity: Capacity, densities = 0): number {
    const words = [
      ...Object.values(this.problem.words(capacity, this.engine.lanes)),
      Math.max(densities, capacity.finePoints),
    ];
    return largestBatch(this.engine, words, this.truthTable.length);
  }

  /** Draws Z, and finds each estimator's transform, norm and error. */
  async transform(replicates: Uint32Array, resampled: boolean, capacity: Capacity): Promise<Sample> {
    const { workspace, problem, truthTable } = this;
    const batch = replicates.length;
    this.batch = batch;
    this.criterionKappa = undefined;
    for (const [binding, words] of Object.entries(problem.words(capacity, this.engine.lanes))) {
      workspace.reserve(binding, batch * words + (binding === "tables" ? truthTable.length : 0));
    }
    workspace.set("tables", truthTable);
    const room = {
      tables_start: truthTable.length / 2,
      table_capacity: capacity.entries,
      panel_capacity: capacity.panels,
    };
    workspace.set("settings", { ...this.settings, ...room });
    const sample = await this.sampler.draw(replicates, resampled);
    await workspace.dispatch("characteristic", problem.rows, batch);
    await this.integrate();
    // A law given with real data must not move their estimate, even by rounding. A simulation's law is where its Z are.
    if (problem.truth && "at" in problem.source) {
      workspace.set("settings", { ...this.settings, ...room, ignores_truth: 1 });
      await this.integrate();
    }
    return sample;
  }

  /** The `pair` that a method chooses in each replicate, and its `ise`. */
  async choose({ kappa, select }: Deconvolution): Promise<Record<string, Float64Array>> {
    if (select === "adaptive") await this.findCriterion(kappa);
    this.workspace.set("rule", { kappa, oracle: Number(select === "oracle") });
    await this.workspace.dispatch("choose", 1, this.batch);
    return this.workspace.readRecords("choices", this.batch);
  }

  /** Every pair's `squared_norm`, `ise` and `gamma`, for the first replicates of the batch. */
  async scores(kappa: number, replicates: number): Promise<Record<string, Float64Array>> {
    await this.findCriterion(kappa);
    return this.workspace.readRecords("scores", replicates * this.problem.pairs.length);
  }

  /** The estimator last chosen, or every estimator, on a grid, for the first replicates of the batch. */
  async densities(grid: DensityGrid, whole: boolean, replicates: number): Promise<Float32Array> {
    const curves = whole ? this.problem.pairs.length : 1;
    setGrid(this.workspace, grid, this.problem.source.origin, replicates * curves, whole);
    await this.workspace.dispatch("density", curves, replicates);
    return new Float32Array(await this.workspace.read("densities", replicates * curves * grid.points));
  }

  /** The `shift` and `factor` that make a density of the estimator last chosen, and that density's ends and `ise`. */
  async project({ finePoints }: Capacity): Promise<Record<string, Float64Array>> {
    // Each replicate places its own grid, so this one only gives the room.
    setGrid(this.workspace, { from: 0, to: 1, points: finePoints }, 0, this.batch);
    this.workspace.reserve("projections", 5 * this.batch);
    await this.workspace.dispatch("fine_density", 1, this.batch);
    await this.workspace.dispatch("project", 1, this.batch);
    return this.workspace.readRecords("projections", this.batch);
  }

  release(): void {
    this.workspace.release();
  }

  private async integrate(): Promise<void> {
    const { workspace, problem, batch } = this;
    await workspace.dispatch("panels", 1, batch);
    await workspace.dispatch("transforms", problem.rows, batch);
    await workspace.dispatch("norms", this.workgroupsFor(problem.pairs.length), batch);
  }

  private async findCriterion(kappa: number): Promise<void> {
    if (this.criterionKappa === kappa) return;
    this.criterionKappa = kappa;
    this.workspace.set("rule", { kappa, oracle: 0 });
    await this.workspace.dispatch("rivals", this.problem.pairs.length, this.batch);
    await this.workspace.dispatch("criterion", this.workgroupsFor(this.problem.pairs.length), this.batch);
  }

  private workgroupsFor(items: number): number {
    return Math.ceil(items / this.engine.lanes);
  }
}
