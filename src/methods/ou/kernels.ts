import { type Engine, largestBatch } from "../../engine/engine.ts";
import type { Fields } from "../../engine/records.ts";
import { Workspace } from "../../engine/workspace.ts";
import { bridgeTo } from "./bridge.ts";
import type { Problem } from "./problem.ts";
import { type Capacity, deconvolutionShader, QUADRATURE } from "./resolution.ts";
import type { Deconvolution } from "./schema.ts";
import { squaredBiases, truthTable } from "./truth.ts";

export interface DensityGrid {
  from: number;
  to: number;
  points: number;
}

const STAGES = ["characteristic", "panels", "transforms", "norms", "rivals", "criterion", "choose"];

/** Drives the kernels of shaders/ou/ for one problem. Each step works on the batch that `transform` was given. */
export class DeconvolutionKernels {
  /** ‖f − f_m‖² by k − 1, where the true law is known. */
  readonly squaredBiases: number[] = [];
  private readonly workspace: Workspace;
  private readonly truthTable: Float32Array = new Float32Array();
  private readonly settings: Fields;
  private batch = 0;
  private criterionKappa?: number;

  constructor(
    private readonly engine: Engine,
    readonly problem: Problem,
  ) {
    const { source, truth, pairs, stops, rows, largestCutoff, zStride } = problem;
    const workspace = new Workspace(engine, deconvolutionShader());
    this.workspace = workspace;
    this.settings = {
      ...{ subjects: source.sampling.subjects, z_stride: zStride, stops: stops.length, rows, pairs: pairs.length },
      ...{ largest_cutoff: largestCutoff, simulated: 0, bridge_points: 0 },
      ...{ truth_centre: 0, truth_spacing: 0, truth_low: 0, truth_high: 0 },
    };
    if (truth) {
      const { table, settings } = truthTable(truth, source.origin, largestCutoff);
      this.truthTable = table;
      this.squaredBiases = squaredBiases(
        truth,
        pairs.filter(({ l }) => l === 0).map(({ m }) => m),
      );
      Object.assign(this.settings, settings);
    }
    if ("key" in source) {
      const bridge = bridgeTo(
        source.sampling,
        stops.map(({ step }) => step),
      );
      workspace.set("key", source.key);
      workspace.set("bridge", bridge);
      workspace.set("components", source.law.records(source.origin));
      Object.assign(this.settings, { simulated: 1, bridge_points: bridge.length });
    } else {
      const z = new Float32Array(stops.length * zStride);
      for (const [stop, { step }] of stops.entries())
        z.set(
          source.zAfter(step).map((value) => value - source.origin),
          stop * zStride,
        );
      workspace.set("z", z);
    }
    const records = problem.records(this.squaredBiases);
    workspace.set("stops", records.stops);
    workspace.set("pairs", records.pairs);
    workspace.set(
      "gauss_legendre",
      QUADRATURE.map((point) => ({ ...point })),
    );
  }

  prepare(): Promise<void> {
    return this.workspace.prepare(this.settings.simulated ? ["simulate", ...STAGES] : STAGES);
  }

  /** `densities` is the number of density values that each replicate will be asked for at once. */
  largestBatch(capacity: Capacity, densities = 0): number {
    const words = [...Object.values(this.problem.words(capacity, this.engine.lanes)), densities];
    return largestBatch(this.engine, words, this.truthTable.length);
  }

  /** Draws Z where it is simulated, and finds each estimator's transform, norm and error. */
  async transform(replicates: Uint32Array, capacity: Capacity): Promise<void> {
    const { workspace, problem, truthTable } = this;
    const batch = replicates.length;
    this.batch = batch;
    this.criterionKappa = undefined;
    for (const [binding, words] of Object.entries(problem.words(capacity, this.engine.lanes))) {
      if (binding === "z" && !this.settings.simulated) continue;
      workspace.reserve(binding, batch * words + (binding === "tables" ? truthTable.length : 0));
    }
    workspace.set("tables", truthTable);
    const room = {
      tables_start: truthTable.length / 2,
      table_capacity: capacity.entries,
      panel_capacity: capacity.panels,
    };
    workspace.set("settings", { ...this.settings, ...room });
    if (this.settings.simulated) {
      workspace.set("replicates", replicates);
      await workspace.dispatch("simulate", this.workgroupsFor(problem.zStride / 4), batch);
    }
    await workspace.dispatch("characteristic", problem.rows, batch);
    await workspace.dispatch("panels", 1, batch);
    await workspace.dispatch("transforms", problem.rows, batch);
    await workspace.dispatch("norms", this.workgroupsFor(problem.pairs.length), batch);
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
  async densities({ from, to, points }: DensityGrid, whole: boolean, replicates: number): Promise<Float32Array> {
    const { workspace, problem } = this;
    const curves = whole ? problem.pairs.length : 1;
    const step = (to - from) / (points - 1);
    workspace.set("grid", { start: from - problem.source.origin, step, points, whole_surface: Number(whole) });
    workspace.reserve("densities", replicates * curves * points);
    await workspace.dispatch("density", curves, replicates);
    return new Float32Array(await workspace.read("densities", replicates * curves * points));
  }

  release(): void {
    this.workspace.release();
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
