import { mapValues } from "../../collections.ts";
import { type Engine, largestBatch } from "../../engine/engine.ts";
import type { Fields } from "../../engine/records.ts";
import { Workspace } from "../../engine/workspace.ts";
import { setCells } from "../../models/laws/cells.ts";
import type { SdeData } from "../../sources/sde/data-sets.ts";
import type { Drawn, Sampler } from "../../sources/sde/sampler.ts";
import { samplerWords } from "../../sources/sde/sampler.ts";
import type { DensityGrid } from "../density/grid.ts";
import { setGrid } from "../density/grid.ts";
import type { Problem } from "./problem.ts";
import { type Capacity, deconvolutionShader, QUADRATURE } from "./resolution.ts";
import { squaredBiases, truthTable } from "./truth.ts";

/** An estimated σ stretches the true law's transform, by much less than this. */
const LARGEST_SCALE = 4;

const STAGES = ["characteristic", "panels", "transforms", "norms", "rivals", "criterion", "choose"];

/** How a method chooses its pair, and whether it makes the estimate a density. */
export interface Rule {
  select: "adaptive" | "oracle";
  kappa: number;
  nonnegative: boolean;
}

/** Drives the kernels of shaders/methods/deconvolution/ for one problem. Each step works on the batch that `transform` was given. */
export class DeconvolutionKernels {
  /** ‖f − f_m‖² by k − 1, where the true law is known. */
  readonly squaredBiases: number[] = [];
  private readonly engine: Engine;
  private readonly workspace: Workspace;
  private readonly sampler: Sampler;
  private readonly truthTable: Float32Array = new Float32Array();
  private readonly settings: Fields;
  private batch = 0;
  private criterionKappa?: number;

  constructor(
    data: SdeData,
    readonly problem: Problem,
  ) {
    const { sample, truth, nearTruth, pairs, stops, rows, largestCutoff, capacity } = problem;
    this.engine = data.engine;
    this.sampler = data.sampler(
      sample,
      stops.map(({ time }) => time),
      true,
    );
    const workspace = new Workspace(data.engine, deconvolutionShader(), this.sampler.workspace);
    this.workspace = workspace;
    const unset = mapValues(workspace.layout("settings").at, () => 0);
    this.settings = { ...unset, rows, pairs: pairs.length, largest_cutoff: largestCutoff };
    if (nearTruth) {
      const { table, settings } = truthTable(
        nearTruth,
        sample.origin,
        largestCutoff * (sample.isStepped ? LARGEST_SCALE : 1),
      );
      this.truthTable = table;
      this.squaredBiases = squaredBiases(
        nearTruth,
        pairs.filter(({ l }) => l === 0).map(({ m }) => m),
      );
      Object.assign(this.settings, settings);
    }
    if (capacity.finePoints > 0) setCells(workspace, truth, sample.origin);
    const records = problem.records(this.squaredBiases);
    workspace.set("stops", records.stops);
    workspace.set("pairs", records.pairs);
    workspace.set(
      "gauss_legendre",
      QUADRATURE.map((point) => ({ ...point })),
    );
  }

  async prepare(): Promise<void> {
    await Promise.all([this.sampler.prepare(), this.workspace.prepare(STAGES)]);
  }

  /** `densities` is the number of density values that each slot will be asked for at once. */
  words(capacity: Capacity, densities = 0): Record<string, number> {
    const own = this.problem.words(capacity, this.engine.lanes);
    return {
      ...own,
      ...samplerWords(this.problem.sample, this.sampler.rows),
      densities: Math.max(densities, capacity.finePoints),
    };
  }

  largestBatch(capacity: Capacity, densities: number): number {
    return largestBatch(this.engine, Object.values(this.words(capacity, densities)), this.truthTable.length);
  }

  /** Draws Z, and finds each estimator's transform, norm and error. */
  async transform(replicates: Uint32Array, resampled: boolean, capacity: Capacity): Promise<Drawn> {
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
    const drawn = await this.sampler.draw(replicates, resampled);
    await workspace.dispatch("characteristic", problem.rows, batch);
    await this.integrate();
    // A law given with real data must not move their estimate, even by rounding. A simulation's law is where its Z are.
    if (problem.truth && problem.sample.isReal) {
      workspace.set("settings", { ...this.settings, ...room, ignores_truth: 1 });
      await this.integrate();
    }
    return drawn;
  }

  /** The `pair` that a method chooses in each replicate, and its `ise`. */
  async choose({ kappa, select }: Rule): Promise<Record<string, Float64Array>> {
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
    setGrid(this.workspace, grid, this.problem.sample.origin, replicates * curves, whole);
    await this.workspace.dispatch("density", curves, replicates);
    return this.workspace.readFloats("densities", replicates * curves * grid.points);
  }

  /** The `shift` and `factor` that make a density of the estimator last chosen, and that density's ends and `ise`. */
  async project({ finePoints }: Capacity): Promise<Record<string, Float64Array>> {
    // Each replicate places its own grid, so this one only gives the room.
    setGrid(this.workspace, { from: 0, to: 1, points: finePoints }, 0, this.batch);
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
    await workspace.dispatchOver("norms", problem.pairs.length, batch);
  }

  private async findCriterion(kappa: number): Promise<void> {
    if (this.criterionKappa === kappa) return;
    this.criterionKappa = kappa;
    this.workspace.set("rule", { kappa, oracle: 0 });
    await this.workspace.dispatch("rivals", this.problem.pairs.length, this.batch);
    await this.workspace.dispatchOver("criterion", this.problem.pairs.length, this.batch);
  }
}
