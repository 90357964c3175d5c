import { type Columns, type ColumnType, countKept, type Outcome } from "../family.ts";
import type { Model } from "./model.ts";
import { predictionRows } from "./predictions.ts";
import { informationWords, standardErrors } from "./standard-errors.ts";
import type { Units } from "./units.ts";

/** For how many replicates each table about single subjects and rows is kept. */
export type Described = Record<"subjects" | "fits" | "predictive", number>;

/** The two halves of a round must be long enough to be independent. */
const FEWEST_DRAWS = 32;

const SUBJECT_COLUMNS = ["mode", "mean", "shrinkage"];

/** The names of the random effects with their indices, in the order written. */
export function effectsOf({ terms, effects }: Model): { name: string; index: number }[] {
  return terms.filter(({ index }) => index < effects);
}

/** A column of numbers named PREFIX_EFFECT for each prefix and random effect. */
export function effectColumns(model: Model, prefixes: string[]): Record<string, ColumnType> {
  return Object.fromEntries(
    prefixes.flatMap((prefix) => effectsOf(model).map(({ name }) => [`${prefix}_${name}`, "number"])),
  );
}

export const inferenceTerms = (model: Model): string[] => [
  "loglik",
  "loglik_laplace",
  "aic",
  "bic",
  ...Object.keys(effectColumns(model, ["shrinkage"])),
];

export const subjectColumns = (model: Model): Record<string, ColumnType> => ({
  subject: "text",
  ...effectColumns(model, SUBJECT_COLUMNS),
});

/** Drives shaders/nlme/inference.wgsl and individuals.wgsl, and does their last sums in float64. */
export class Inference {
  static readonly ENTRIES = ["integrate", "find_modes", "merge_chains"];
  readonly words: Record<string, number>;
  /** Draws are made in so many dispatches, of so many each. */
  private readonly rounds: number;
  private readonly draws: number;
  private readonly mostDescribed: number;

  constructor(
    private readonly units: Units,
    draws: number,
    drawWork: number,
    private readonly keep: Described,
  ) {
    const { model, segments, dataset } = units;
    const atOnce = Math.max(units.affordable(units.segmentTiles * drawWork), FEWEST_DRAWS);
    this.rounds = Math.ceil(draws / atOnce);
    this.draws = 2 * Math.ceil(draws / this.rounds / 2);
    this.mostDescribed = Math.max(keep.subjects, keep.fits, keep.predictive);
    this.words = {
      curvature_sums: segments * model.effects,
      information_sums: segments * informationWords(model),
      likelihood_sums: segments * (model.effects + 2),
      individuals: this.mostDescribed > 0 ? dataset.subjects * SUBJECT_COLUMNS.length * model.effects : 0,
    };
  }

  /** Adds standard errors, likelihoods and kept subjects to a batch of fits. */
  async add(
    outcome: Required<Outcome>,
    replicates: Uint32Array,
    estimates: Float32Array,
    onProgress: (fraction: number) => void,
  ): Promise<void> {
    const { workspace, model, scales, segments, chains, dataset } = this.units;
    const batch = replicates.length;
    const described = countKept(replicates, this.mostDescribed);
    for (const [binding, words] of Object.entries(this.words))
      workspace.reserve(binding, (binding === "individuals" ? described : batch) * words);
    await workspace.dispatch("find_modes", segments, batch);
    for (let round = 0; round < this.rounds; round++) {
      workspace.set("effort", { draws: this.draws, round, rounds: this.rounds, described });
      await workspace.dispatch("integrate", segments, batch);
      onProgress((round + 1) / this.rounds);
    }
    await workspace.dispatch("merge_chains", segments, batch);
    const informationOf = await this.totals("information_sums", batch);
    const likelihoodOf = await this.totals("likelihood_sums", batch);

    const { terms } = outcome;
    const free = model.terms.filter(({ fixed }) => !fixed);
    for (const name of [...inferenceTerms(model), ...free.map(({ name }) => `se_${name}`)])
      terms[name] = new Float64Array(batch).fill(Number.NaN);
    const shrinkages = effectsOf(model).map(({ name, index }) => ({ index, column: terms[`shrinkage_${name}`] }));
    const errorColumns = new Map(free.map(({ name }) => [name, terms[`se_${name}`]]));
    const draws = dataset.subjects * chains * this.draws * this.rounds;
    const hasReplication = dataset.origin.frame.groups.some(({ rows }) => rows > model.effects);
    for (let i = 0; i < batch; i++) {
      if (outcome.status[i] !== 0) continue;
      const [loglik, laplace, ...squaredModes] = likelihoodOf(i);
      terms.loglik[i] = loglik;
      terms.loglik_laplace[i] = laplace;
      terms.aic[i] = 2 * free.length - 2 * loglik;
      terms.bic[i] = Math.log(dataset.subjects) * free.length - 2 * loglik;
      const shrinkage = squaredModes.map((sum) => 1 - sum / dataset.subjects);
      for (const { index, column } of shrinkages) column[i] = shrinkage[index];

      const own = estimates.subarray(i * model.size, (i + 1) * model.size);
      const fit = {
        sums: informationOf(i),
        terms: own,
        shrinkage,
        valueFor: ({ name }: { name: string }) => terms[name][i],
        draws,
        hasReplication,
      };
      const { errors, note } = standardErrors(model, scales, fit);
      for (const [name, error] of errors) (errorColumns.get(name) as Float64Array)[i] = error;
      if (note) outcome.notes.set(i, note);
    }
    if (described > 0)
      await this.keepSubjects(outcome, replicates.subarray(0, countKept(replicates, this.keep.subjects)));
    for (const [i, replicate] of replicates
      .subarray(0, countKept(replicates, Math.max(this.keep.fits, this.keep.predictive)))
      .entries())
      if (outcome.status[i] === 0) outcome.kept.push(...(await predictionRows(this.units, i, replicate, this.keep)));
  }

  /** Sums a binding over each replicate's segments. */
  private async totals(binding: string, batch: number): Promise<(replicate: number) => number[]> {
    const { segments, workspace } = this.units;
    const values = new Float32Array(await workspace.read(binding, batch * this.words[binding]));
    const length = this.words[binding] / segments;
    return (replicate) => {
      const sums = Array<number>(length).fill(0);
      for (let i = 0; i < segments * length; i++) sums[i % length] += values[replicate * segments * length + i];
      return sums;
    };
  }

  private async keepSubjects(outcome: Outcome, replicates: Uint32Array): Promise<void> {
    if (replicates.length === 0) return;
    const { workspace, model } = this.units;
    const values = new Float32Array(await workspace.read("individuals", replicates.length * this.words.individuals));
    const namesOf = await this.units.subjectNames();
    const stride = SUBJECT_COLUMNS.length * model.effects;
    for (const [i, replicate] of replicates.entries()) {
      if (outcome.status[i] !== 0) continue;
      const subject = namesOf(i);
      const columns: Columns = { subject };
      for (const [kind, prefix] of SUBJECT_COLUMNS.entries()) {
        for (const { name, index } of effectsOf(model)) {
          const first = i * this.words.individuals + kind * model.effects + index;
          columns[`${prefix}_${name}`] = Float64Array.from(subject, (_, j) => values[first + j * stride]);
        }
      }
      outcome.kept.push({ table: "subjects", replicate, columns });
    }
  }
}
