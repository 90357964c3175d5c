import { scalesOf } from "../../models/nlme/scales.ts";
import { termOf } from "../../models/term.ts";
import type { NlmeData } from "../../sources/nlme/data-sets.ts";
import { countKept } from "../../sources/source.ts";
import type { Fitted } from "../conditional/fitted-model.ts";
import { Units, WORKGROUP_SECONDS } from "../conditional/units.ts";
import type { Fits } from "../fits.ts";
import { emptyFits, NOT_CONVERGED } from "../fits.ts";
import { Inference } from "../maximum/inference.ts";
import type { SearchSettings } from "../maximum/plan.ts";
import type { Batch, Bookmark, Runner } from "../method.ts";
import { samplerCode } from "../samplers/choice.ts";
import { mStepCode } from "./m-step.ts";

const BURN_IN = 5;
/** A fit with more units than this is spread over many workgroups, at the price of two dispatches an iteration. */
const MOST_UNITS_IN_ONE_WORKGROUP = 4096;
/** So is one with more operations than this in an iteration, as subjects with many rows have. */
const MOST_WORK_IN_ONE_WORKGROUP = 5e7;

/** Where more of a fit's proposals than this cannot be solved, the fit may be kept from where it should go. */
const NOTABLE_UNSOLVED = 0.02;

/** The share of proposals whose ODEs could not be solved. */
export const FAILED_SOLVES = termOf("derived", "failed_solves");

interface SaemSettings {
  sampler: "laplace" | "mala" | "rwm";
  iterations: [exploring: number, averaging: number];
  chains: number;
  batch: number;
  annealing: number;
  accelerate: boolean;
  /** The replicates whose traces are kept. */
  traces: number;
  /** Operations for one unit in one iteration. */
  unitWork: number;
  search: SearchSettings;
}

/** Drives shaders/methods/saem/saem.wgsl. */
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
    data: NlmeData,
    fitted: Fitted,
    private readonly plan: SaemSettings,
  ) {
    const { chains, sampler, batch } = plan;
    const { model, censored } = fitted;
    const { frame, subjects } = data.design;
    const mStep = mStepCode(model, plan.accelerate, frame.isCensored && censored === "likelihood");
    const supplied = { ...mStep, ...samplerCode(sampler), MINI_BATCH: batch < 1 };
    const units = new Units(data, fitted, {
      chains,
      files: ["methods/saem/saem.wgsl"],
      supplied,
      stepWork: plan.unitWork,
    });
    this.units = units;
    this.inference = new Inference(data, fitted, plan.search);
    this.iterations = plan.iterations[0] + plan.iterations[1];
    const count = subjects * chains;
    const affordable = (WORKGROUP_SECONDS * units.workspace.engine.laneSpeed) / (units.tiles * plan.unitWork);
    this.isSplit = count > MOST_UNITS_IN_ONE_WORKGROUP || count * plan.unitWork > MOST_WORK_IN_ONE_WORKGROUP;
    this.iterationsPerDispatch = this.isSplit ? 1 : Math.max(1, Math.floor(affordable));
    this.dispatches = Math.max(1, Math.ceil(this.iterations / this.iterationsPerDispatch));
    const segment_sums = this.isSplit ? units.segments * units.workspace.shader.constants.STATISTICS : 0;
    this.stateWords = units.workspace.wordsOf({
      populations: 1,
      estimates: model.size,
      unsolved_sums: 1,
      segment_sums,
    });
    const traces = plan.traces > 0 ? (this.iterations + 1) * model.size : 0;
    this.words = { ...units.words, ...this.stateWords, ...this.inference.words, traces };
  }

  async prepare(): Promise<void> {
    const steps = this.isSplit ? ["sweep_segment", "update"] : ["iterate"];
    await Promise.all([
      this.units.workspace.prepare([...steps, "arrange", "start_units", "start_population"]),
      this.inference.prepare(),
    ]);
  }

  async run({ slots, onProgress, bookmark }: Batch): Promise<Fits> {
    const { units } = this;
    const { workspace, model } = units;
    const traced = countKept(slots, this.plan.traces);
    const fits = emptyFits(slots.length);
    const faults = await units.start(slots);
    workspace.reserveFor(slots.length, this.stateWords);
    workspace.reserve("traces", traced * this.words.traces);
    const share = this.plan.search.goal.refine === "always" || this.plan.search.goal.inference ? 0.6 : 0.95;
    await this.iterate(slots.length, traced, (fraction) => onProgress(share * fraction), bookmark);

    const estimates = await workspace.readFloats("estimates", slots.length * model.size);
    const rest = { slots, bookmark, onProgress: (fraction: number) => onProgress(share + (1 - share) * fraction) };
    await this.inference.add(fits, rest, estimates, faults);
    if (model.structure.dynamics) await this.countUnsolved(fits);
    if (traced > 0) await this.keepTraces(fits, traced);
    return fits;
  }

  release(): void {
    this.units.workspace.release();
    this.inference.release();
  }

  private async countUnsolved({ size, terms, failures, notes }: Fits): Promise<void> {
    const sums = await this.units.workspace.readFloats("unsolved_sums", size);
    const hasValues = (place: number): boolean => (failures.get(place) ?? NOT_CONVERGED) === NOT_CONVERGED;
    const shares = Float64Array.from(sums, (sum, place) =>
      hasValues(place) ? sum / Math.max(this.iterations, 1) : Number.NaN,
    );
    terms[FAILED_SOLVES.name] = shares;
    const remedy = this.units.model.structure.dynamics?.isExact ? "" : "raise model.steps or ";
    const note = `the ODEs could not be solved for over ${100 * NOTABLE_UNSOLVED}% of the proposals, which were rejected, so ${remedy}keep the parameters in range`;
    for (const [place, share] of shares.entries())
      if (share > NOTABLE_UNSOLVED && !failures.has(place))
        notes.set(place, [note, notes.get(place) ?? []].flat().join("; "));
  }

  private async iterate(
    batch: number,
    traced: number,
    onProgress: (fraction: number) => void,
    bookmark?: Bookmark,
  ): Promise<void> {
    const { workspace, segments, data } = this.units;
    const { iterations, plan } = this;
    const [exploration] = plan.iterations;
    const schedule = {
      ...{ exploration, iterations, traced, burn_in: Math.min(BURN_IN, exploration >> 1) },
      annealing: Math.floor(plan.annealing * exploration),
      batch: Math.ceil(plan.batch * data.design.subjects),
    };
    const between = (resume_at: number, pause_at: number): void =>
      workspace.set("schedule", { ...schedule, resume_at, pause_at });
    between(0, 0);
    await workspace.dispatch("start_population", 1, batch);
    const carried = ["records", "traces", ...Object.keys(this.stateWords)];
    const start = { iterations: 0 };
    const done = bookmark?.resume("iterations", workspace, carried, start) ?? start;
    while (done.iterations < iterations) {
      const before = done.iterations;
      done.iterations = Math.min(before + this.iterationsPerDispatch, iterations);
      if (this.isSplit) await workspace.dispatch("sweep_segment", segments, batch);
      else between(before, done.iterations);
      await workspace.dispatch(this.isSplit ? "update" : "iterate", 1, batch);
      await bookmark?.mark();
      onProgress(done.iterations / iterations);
    }
  }

  private async keepTraces({ kept }: Fits, traced: number): Promise<void> {
    const { traces: words } = this.words;
    const traces = await this.units.workspace.readFloats("traces", traced * words);
    const iteration = new Int32Array(this.iterations + 1).map((_, k) => k);
    for (let place = 0; place < traced; place++) {
      const terms = scalesOf(this.units.models[place]).columns(traces.subarray(place * words, (place + 1) * words));
      kept.push({ table: "traces", place, columns: { iteration, ...terms } });
    }
  }
}
