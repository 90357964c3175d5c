import type { Columns, KeptTable } from "../../kept.ts";
import { LINKS } from "../../maths/links.ts";
import { quantile } from "../../maths/quantile.ts";
import type { Model } from "../../models/nlme/model.ts";
import { scalesOf } from "../../models/nlme/scales.ts";
import { namesOf } from "../../models/term.ts";
import type { NlmeData } from "../../sources/nlme/data-sets.ts";
import { countKept } from "../../sources/source.ts";
import type { Fitted } from "../conditional/fitted-model.ts";
import { Units } from "../conditional/units.ts";
import type { Fits } from "../fits.ts";
import { emptyFits } from "../fits.ts";
import type { Batch, Runner } from "../method.ts";
import { samplerCode } from "../samplers/choice.ts";

const LONGEST_LAG = 2000;
export const MIXING = ["mjsd", "var_mean", "ess", "acf1"];

interface McmcSettings extends Record<"draws" | "burn_in" | "lags", number> {
  sampler: Parameters<typeof samplerCode>[0];
  /** Operations for one step of one subject. */
  stepWork: number;
  keep: Record<"subjects" | "chains" | "autocorrelations", number>;
}

const median = (values: Float64Array): number => quantile(values.toSorted(), 0.5);

/** One slot's model, and a reader of one word of one effect's diagnostics for all its subjects. */
interface Diagnosed {
  model: Model;
  diagnostic(effect: number, word: number): Float64Array;
}

/** As the kernels have it. */
const sdOf = (model: Model, effect: number): number => Math.fround(scalesOf(model).start[model.sdTerms + effect]);

/** Drives shaders/methods/mcmc/mcmc.wgsl. A slot's terms are medians over its subjects. */
export class McmcRunner implements Runner {
  readonly dispatches: number;
  readonly words: Record<string, number>;
  private readonly units: Units;
  private readonly subjectWords: number;
  /** Where each diagnostic stands among an effect's. */
  private readonly at: Record<string, number>;

  constructor(
    data: NlmeData,
    fitted: Fitted,
    private readonly plan: McmcSettings,
  ) {
    const { sampler, draws, burn_in, lags, stepWork } = plan;
    const units = new Units(data, fitted, {
      chains: 1,
      files: ["methods/mcmc/mcmc.wgsl"],
      supplied: samplerCode(sampler),
      stepWork,
    });
    const { model } = units;
    const { PRIOR_MEAN, VARIANCE, SQUARED_JUMP, EFFECTIVE_SIZE, DIAGNOSTICS } = units.workspace.shader.constants;
    this.units = units;
    this.at = { PRIOR_MEAN, VARIANCE, SQUARED_JUMP, EFFECTIVE_SIZE, DIAGNOSTICS };
    this.subjectWords = 1 + model.effects * (DIAGNOSTICS + lags);
    const drawn = units.tiles * units.workspace.engine.lanes * model.effects * draws;
    this.words = { ...units.words, draws: drawn, mixing: data.design.subjects * this.subjectWords };
    this.dispatches = Math.ceil((burn_in + draws) / units.affordable(plan.stepWork));
  }

  prepare(): Promise<void> {
    return this.units.workspace.prepare(["run_chains", "diagnose", "arrange", "start_units"]);
  }

  async run({ slots, onProgress, bookmark }: Batch): Promise<Fits> {
    const { workspace, tiles, data } = this.units;
    const { keep, lags, burn_in } = this.plan;
    const batch = slots.length;
    const fits = emptyFits(batch, namesOf(slots[0].scenario.terms));
    for (const [place, fault] of await this.units.start(slots)) this.units.fail(fits, place, fault);
    workspace.reserveFor(batch, this.words);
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
    const mixing = await workspace.readFloats("mixing", batch * this.words.mixing);
    const chained = countKept(slots, keep.chains);
    const draws = chained > 0 ? await workspace.readFloats("draws", chained * this.words.draws) : undefined;
    const subjectsAt = await data.subjectNames();

    for (const [place, { replicate }] of slots.entries()) {
      if (fits.failures.has(place)) continue;
      const word = (offset: number) =>
        new Float64Array(data.design.subjects).map(
          (_, j) => mixing[place * this.words.mixing + j * this.subjectWords + offset],
        );
      const own: Diagnosed = {
        model: this.units.models[place],
        diagnostic: (effect, offset) => word(1 + effect * (this.at.DIAGNOSTICS + lags) + offset),
      };
      const add = (table: KeptTable, columns: Columns): number => fits.kept.push({ table, place, columns });
      const bySubject = { acceptance: word(0), ...this.measures(own) };
      for (const [name, values] of Object.entries(bySubject)) fits.terms[name][place] = median(values);
      if (replicate <= keep.subjects) add("subjects", { subject: subjectsAt(place), ...bySubject });
      if (replicate <= keep.autocorrelations) add("autocorrelations", this.autocorrelations(own));
      if (draws && place < chained)
        add("chains", this.chains(own, draws.subarray(place * this.words.draws), subjectsAt(place)));
    }
    return fits;
  }

  release(): void {
    this.units.workspace.release();
  }

  /** On each parameter's transformed scale. */
  private measures({ model, diagnostic }: Diagnosed): Record<string, Float64Array> {
    const { at } = this;
    const columns = model.termsOfEffects(MIXING).map(({ name, label, effect }) => {
      const [variance, size] = [sdOf(model, effect) ** 2, diagnostic(effect, at.EFFECTIVE_SIZE)];
      if (label === "mjsd") return [name, diagnostic(effect, at.SQUARED_JUMP).map((jump) => jump * variance)];
      if (label === "var_mean")
        return [name, diagnostic(effect, at.VARIANCE).map((own, j) => (own * variance) / size[j])];
      return [name, label === "ess" ? size : diagnostic(effect, at.DIAGNOSTICS)];
    });
    return Object.fromEntries(columns);
  }

  private autocorrelations({ model, diagnostic }: Diagnosed): Columns {
    const lag = new Int32Array(this.plan.lags + 1).map((_, i) => i);
    const of = (effect: number) =>
      Float64Array.from(lag, (each) => (each === 0 ? 1 : median(diagnostic(effect, this.at.DIAGNOSTICS + each - 1))));
    return { lag, ...Object.fromEntries(model.effectTerms.map(({ name, index }) => [name, of(index)])) };
  }

  /** On each parameter's natural scale. */
  private chains({ model, diagnostic }: Diagnosed, values: Float32Array, names: string[]): Columns {
    const { draws } = this.plan;
    const { lanes } = this.units.workspace.engine;
    const draw = new Int32Array(names.length * draws).map((_, row) => (row % draws) + 1);
    const columns = model.effectTerms.map(({ name, index }) => {
      const [means, sd] = [diagnostic(index, this.at.PRIOR_MEAN), sdOf(model, index)];
      const column = Float64Array.from(draw, (number, row) => {
        const subject = Math.floor(row / draws);
        const u =
          values[
            ((Math.floor(subject / lanes) * model.effects + index) * draws + number - 1) * lanes + (subject % lanes)
          ];
        return LINKS[model.parameters[index].transform.scale].inverse(means[subject] + sd * u);
      });
      return [name, column];
    });
    return { subject: names.flatMap((name) => Array(draws).fill(name)), draw, ...Object.fromEntries(columns) };
  }
}
