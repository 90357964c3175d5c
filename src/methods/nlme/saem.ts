import { constants } from "../../engine/shader.ts";
import { type Bookmark, countKept, type Outcome, statusCode } from "../family.ts";
import type { Dataset } from "./dataset.ts";
import { MStep } from "./directions.ts";
import { censoringCode, chainState, samplerCode } from "./generate.ts";
import { Inference, type InferencePlan } from "./inference.ts";
import type { Saem } from "./schema.ts";
import { type Runner, Units, WORKGROUP_SECONDS } from "./units.ts";

const BURN_IN = 5;
/** A fit with more units than this is spread over many workgroups, at the price of two dispatches an iteration. */
const MOST_UNITS_IN_ONE_WORKGROUP = 4096;
/** So is one with more operations than this in an iteration, as subjects with many rows have. */
const MOST_WORK_IN_ONE_WORKGROUP = 5e7;

/** An additive error that ends below this share of its start is heading for a pole of the likelihood. */
const COLLAPSED = 1e-9;
/** Where more of a fit's proposals than this cannot be solved, the fit may be kept from where it should go. */
const NOTABLE_UNSOLVED = 0.02;

export interface SaemPlan extends Required<Omit<Saem, "model">>, InferencePlan {
  keep: { traces: number } & InferencePlan["keep"];
  /** Operations for one unit in one iteration. */
  unitWork: number;
}

/** Drives shaders/nlme/saem.wgsl. */
export class SaemRunner implements Runner {
  readonly words: Record<string, number>;
  readonly dispatches: number;
  private readonly units: Units;
  private readonly inference: Inference;
  private readonly iterations: number;
  private readonly isSplit: boolean;
  private readonly iterationsPerDispatch: number;
  private readonly stateWords: Record<string, number>;

  constructor(
    dataset: Dataset,
    private readonly plan: SaemPlan,
  ) {
    const { model, chains, sampler, batch } = plan;
    const { frame } = dataset.origin;
    const mStep = new MStep(model, plan.accelerate, frame.isCensored && plan.censored === "likelihood");
    const censoring = censoringCode(plan.censored, frame);
    const units = new Units(dataset, model, {
      chains,
      files: ["nlme/saem.wgsl"],
      code: mStep.code + samplerCode(sampler) + censoring + constants({ MINI_BATCH: batch < 1 }),
      state: chainState(model),
      stepWork: plan.unitWork,
    });
    this.units = units;
    this.inference = new Inference(dataset, censoring, plan);
    this.iterations = plan.iterations[0] + plan.iterations[1];
    const count = dataset.subjects * chains;
    const affordable = (WORKGROUP_SECONDS * units.workspace.engine.laneSpeed) / (units.tiles * plan.unitWork);
    this.isSplit = count > MOST_UNITS_IN_ONE_WORKGROUP || count * plan.unitWork > MOST_WORK_IN_ONE_WORKGROUP;
    this.iterationsPerDispatch = this.isSplit ? 1 : Math.max(1, Math.floor(affordable));
    this.dispatches = Math.max(1, Math.ceil(this.iterations / this.iterationsPerDispatch));
    this.stateWords = {
      // A bound on the size of a Population, whose layout only the kernels need.
      populations: model.size + model.parameters.length + mStep.directions.length + 2 * model.effects + 16,
      estimates: model.size,
      unsolved_sums: 1,
      segment_sums: this.isSplit ? units.segments * mStep.statistics : 0,
    };
    const traces = plan.keep.traces > 0 ? (this.iterations + 1) * model.size : 0;
    this.words = { ...units.words, ...this.stateWords, ...this.inference.words, traces };
  }

  async prepare(): Promise<void> {
    const steps = this.isSplit ? ["sweep_segment", "update"] : ["iterate"];
    await Promise.all([
      this.units.workspace.prepare([...steps, "arrange", "start_chains", "start_population"]),
      this.inference.prepare(),
    ]);
  }

  async run(replicates: Uint32Array, onProgress: (fraction: number) => void, bookmark?: Bookmark): Promise<Outcome> {
    const { units } = this;
    const { workspace, model } = units;
    const batch = replicates.length;
    const traced = countKept(replicates, this.plan.keep.traces);
    const outcome = units.outcomeFor(batch);
    const faults = await units.start(batch);
    for (const [place, fault] of faults) if (!fault.mayPass) units.fail(outcome, place, fault);
    for (const [binding, words] of Object.entries(this.stateWords)) workspace.reserve(binding, batch * words);
    workspace.reserve("traces", traced * this.words.traces);
    const share = this.plan.refine === "always" || this.plan.inference ? 0.6 : 0.95;
    await this.iterate(batch, traced, (fraction) => onProgress(share * fraction), bookmark);

    const estimates = new Float32Array(await workspace.read("estimates", batch * model.size));
    const onStep = (fraction: number): void => onProgress(share + (1 - share) * fraction);
    await this.inference.add(outcome, replicates, estimates, onStep, bookmark);
    for (const [place, fault] of faults)
      if (outcome.status[place] === statusCode("estimate not finite")) units.fail(outcome, place, fault);
    this.failWhereUnbounded(outcome, estimates);
    if (model.structure.dynamics) await this.countUnsolved(outcome);
    const keepsValues = [0, statusCode("not converged")];
    for (let i = 0; i < batch; i++)
      if (!keepsValues.includes(outcome.status[i]))
        for (const column of Object.values(outcome.terms)) column[i] = Number.NaN;
    if (traced > 0) await this.keepTraces(outcome, replicates.subarray(0, traced));
    return outcome;
  }

  release(): void {
    this.units.workspace.release();
    this.inference.release();
  }

  /** Explains a failure whose additive error has collapsed, in SAEM or after it. */
  private failWhereUnbounded({ terms, status, notes }: Required<Outcome>, estimates: Float32Array): void {
    const { model } = this.units;
    const unexplained = (["not converged", "estimate not finite"] as const).map(statusCode);
    for (const error of model.responses.flatMap((_, r) => model.termAt(model.errorTerms + 2 * r) ?? [])) {
      for (let i = 0; i < status.length; i++) {
        if (!unexplained.includes(status[i])) continue;
        if (![terms[error.name][i], estimates[i * model.size + error.index]].some((sd) => sd < COLLAPSED * error.value))
          continue;
        status[i] = statusCode("likelihood unbounded");
        notes.set(
          i,
          `${error.name} fell to 0. Leave out rows whose response and prediction are both exactly 0, such as those before a dose`,
        );
      }
    }
  }

  private async countUnsolved({ terms, status, notes }: Required<Outcome>): Promise<void> {
    const sums = new Float32Array(await this.units.workspace.read("unsolved_sums", status.length));
    terms.failed_solves = Float64Array.from(sums, (sum) => sum / Math.max(this.iterations, 1));
    const note = `the ODEs could not be solved for over ${100 * NOTABLE_UNSOLVED}% of the proposals, which were rejected, so raise model.steps or keep the parameters in range`;
    for (const [i, share] of terms.failed_solves.entries())
      if (share > NOTABLE_UNSOLVED && status[i] === 0)
        notes.set(i, [note, ...(notes.has(i) ? [notes.get(i)] : [])].join("; "));
  }

  private async iterate(
    batch: number,
    traced: number,
    onProgress: (fraction: number) => void,
    bookmark?: Bookmark,
  ): Promise<void> {
    const { workspace, segments, dataset } = this.units;
    const { iterations, plan } = this;
    const [exploration] = plan.iterations;
    const pauseAt = (pause_at: number): void => {
      const phases = {
        exploration,
        burn_in: Math.min(BURN_IN, exploration >> 1),
        annealing: Math.floor(plan.annealing * exploration),
      };
      workspace.set("schedule", {
        ...phases,
        iterations,
        pause_at,
        batch: Math.ceil(plan.batch * dataset.subjects),
        traced,
      });
    };
    pauseAt(0);
    await workspace.dispatch("start_population", 1, batch);
    const carried = ["records", "traces", ...Object.keys(this.stateWords)];
    const start = { iterations: 0 };
    const done = bookmark?.resume("iterations", workspace, carried, start) ?? start;
    while (done.iterations < iterations) {
      done.iterations = Math.min(done.iterations + this.iterationsPerDispatch, iterations);
      if (this.isSplit) await workspace.dispatch("sweep_segment", segments, batch);
      else pauseAt(done.iterations);
      await workspace.dispatch(this.isSplit ? "update" : "iterate", 1, batch);
      await bookmark?.mark();
      onProgress(done.iterations / iterations);
    }
  }

  private async keepTraces(outcome: Outcome, replicates: Uint32Array): Promise<void> {
    const { traces: words } = this.words;
    const traces = new Float32Array(await this.units.workspace.read("traces", replicates.length * words));
    const iteration = new Int32Array(this.iterations + 1).map((_, k) => k);
    for (const [i, replicate] of replicates.entries()) {
      const columns = { iteration, ...this.units.scales.columns(traces.subarray(i * words, (i + 1) * words)) };
      outcome.kept.push({ table: "traces", replicate, columns });
    }
  }
}
