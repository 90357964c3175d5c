import { LINKS } from "../../maths/links.ts";
import { quantile } from "../../maths/quantile.ts";
import { type Bookmark, type Columns, type ColumnType, countKept, type Outcome } from "../family.ts";
import type { Dataset } from "./dataset.ts";
import { censoringCode, chainState, samplerCode } from "./generate.ts";
import { effectColumns, effectsOf } from "./inference.ts";
import type { Model } from "./model.ts";
import type { Mcmc } from "./schema.ts";
import { type Runner, Units } from "./units.ts";

/** The words of one effect in the `mixing` of shaders/nlme/mcmc.wgsl, before its autocorrelations. */
const [PRIOR_MEAN, , VARIANCE, SQUARED_JUMP, EFFECTIVE_SIZE, DIAGNOSTICS] = [0, 1, 2, 3, 4, 5];
const LONGEST_LAG = 2000;
const MEASURES = ["mjsd", "var_mean", "ess", "acf1"];

export interface McmcPlan extends Omit<Mcmc, "model"> {
  model: Model;
  /** Operations for one step of one subject. */
  stepWork: number;
  keep: { subjects: number; chains: number; autocorrelations: number };
}

export const mixingColumns = (model: Model): Record<string, ColumnType> => ({
  acceptance: "number",
  ...effectColumns(model, MEASURES),
});

const median = (values: Float64Array): number => quantile(values.toSorted(), 0.5);

/** Reads one word of one effect's diagnostics, for every subject. */
type Diagnostic = (effect: number, word: number) => Float64Array;

/** Drives shaders/nlme/mcmc.wgsl. A replicate's terms are medians over its subjects. */
export class McmcRunner implements Runner {
  readonly dispatches: number;
  readonly words: Record<string, number>;
  private readonly units: Units;
  private readonly subjectWords: number;
  private readonly sds: number[];

  constructor(
    dataset: Dataset,
    private readonly plan: McmcPlan,
  ) {
    const { model, sampler, draws, burn_in, lags } = plan;
    const units = new Units(dataset, model, {
      chains: 1,
      files: ["nlme/mcmc.wgsl"],
      code: samplerCode(sampler) + censoringCode(plan.censored, dataset.origin.frame),
      state: chainState(model),
      stepWork: plan.stepWork,
    });
    this.units = units;
    this.subjectWords = 1 + model.effects * (DIAGNOSTICS + lags);
    this.sds = units.scales.start.slice(model.sdTerms, model.pairTerms).map(Math.fround);
    const drawn = units.tiles * units.workspace.engine.lanes * model.effects * draws;
    this.words = { ...units.words, draws: drawn, mixing: dataset.subjects * this.subjectWords };
    this.dispatches = Math.ceil((burn_in + draws) / units.affordable(plan.stepWork));
  }

  prepare(): Promise<void> {
    return this.units.workspace.prepare(["run_chains", "diagnose", "arrange", "start_chains"]);
  }

  async run(replicates: Uint32Array, onProgress: (fraction: number) => void, bookmark?: Bookmark): Promise<Outcome> {
    const { workspace, tiles, dataset, model } = this.units;
    const { keep, lags, burn_in } = this.plan;
    const batch = replicates.length;
    const outcome = this.units.outcomeFor(batch);
    for (const [place, fault] of await this.units.start(batch)) this.units.fail(outcome, place, fault);
    for (const binding of ["draws", "mixing"]) workspace.reserve(binding, batch * this.words[binding]);
    const run = { burn_in, draws: this.plan.draws, lags, longest_lag: Math.min(this.plan.draws >> 1, LONGEST_LAG) };
    const stepAt = (part: number): number => Math.floor((part * (burn_in + run.draws)) / this.dispatches);
    const start = { parts: 0 };
    const done = bookmark?.resume("chains", workspace, ["records", "draws", "mixing"], start) ?? start;
    workspace.set("run", { ...run, first_step: 0, end_step: 0 });
    while (done.parts < this.dispatches) {
      workspace.set("run", { ...run, first_step: stepAt(done.parts), end_step: stepAt(++done.parts) });
      await workspace.dispatch("run_chains", tiles, batch);
      await bookmark?.mark();
      onProgress(done.parts / this.dispatches);
    }
    await workspace.dispatch("diagnose", tiles, batch);
    const mixing = new Float32Array(await workspace.read("mixing", batch * this.words.mixing));
    const chained = countKept(replicates, keep.chains);
    const draws = chained > 0 ? new Float32Array(await workspace.read("draws", chained * this.words.draws)) : undefined;
    const namesOf = await this.units.subjectNames();

    for (const name of Object.keys(mixingColumns(model)))
      outcome.terms[name] = new Float64Array(batch).fill(Number.NaN);
    for (const [i, replicate] of replicates.entries()) {
      if (outcome.status[i] !== 0) continue;
      const word = (offset: number) =>
        new Float64Array(dataset.subjects).map(
          (_, j) => mixing[i * this.words.mixing + j * this.subjectWords + offset],
        );
      const diagnostic: Diagnostic = (effect, offset) => word(1 + effect * (DIAGNOSTICS + lags) + offset);
      const bySubject = { acceptance: word(0), ...this.measures(diagnostic) };
      for (const [name, values] of Object.entries(bySubject)) outcome.terms[name][i] = median(values);
      if (replicate <= keep.subjects)
        outcome.kept.push({ table: "subjects", replicate, columns: { subject: namesOf(i), ...bySubject } });
      if (replicate <= keep.autocorrelations)
        outcome.kept.push({ table: "autocorrelations", replicate, columns: this.autocorrelations(diagnostic) });
      if (draws && i < chained) {
        outcome.kept.push({
          table: "chains",
          replicate,
          columns: this.chains(draws.subarray(i * this.words.draws), diagnostic, namesOf(i)),
        });
      }
    }
    return outcome;
  }

  release(): void {
    this.units.workspace.release();
  }

  /** On each parameter's transformed scale. */
  private measures(diagnostic: Diagnostic): Record<string, Float64Array> {
    const columns = effectsOf(this.plan.model).flatMap(({ name, index }) => {
      const variance = this.sds[index] ** 2;
      const size = diagnostic(index, EFFECTIVE_SIZE);
      return [
        [`mjsd_${name}`, diagnostic(index, SQUARED_JUMP).map((jump) => jump * variance)],
        [`var_mean_${name}`, diagnostic(index, VARIANCE).map((own, subject) => (own * variance) / size[subject])],
        [`ess_${name}`, size],
        [`acf1_${name}`, diagnostic(index, DIAGNOSTICS)],
      ];
    });
    return Object.fromEntries(columns);
  }

  private autocorrelations(diagnostic: Diagnostic): Columns {
    const lag = new Int32Array(this.plan.lags + 1).map((_, i) => i);
    const of = (effect: number) =>
      Float64Array.from(lag, (each) => (each === 0 ? 1 : median(diagnostic(effect, DIAGNOSTICS + each - 1))));
    return { lag, ...Object.fromEntries(effectsOf(this.plan.model).map(({ name, index }) => [name, of(index)])) };
  }

  /** On each parameter's natural scale. */
  private chains(values: Float32Array, diagnostic: Diagnostic, names: string[]): Columns {
    const { model, draws } = this.plan;
    const { lanes } = this.units.workspace.engine;
    const draw = new Int32Array(names.length * draws).map((_, row) => (row % draws) + 1);
    const columns = effectsOf(model).map(({ name, index }) => {
      const means = diagnostic(index, PRIOR_MEAN);
      const column = Float64Array.from(draw, (number, row) => {
        const subject = Math.floor(row / draws);
        const u =
          values[
            ((Math.floor(subject / lanes) * model.effects + index) * draws + number - 1) * lanes + (subject % lanes)
          ];
        return LINKS[model.parameters[index].transform.scale].inverse(means[subject] + this.sds[index] * u);
      });
      return [name, column];
    });
    return { subject: names.flatMap((name) => Array(draws).fill(name)), draw, ...Object.fromEntries(columns) };
  }
}
