/** Takes a batch of SAEM's estimates through the search of maximum/, and makes its columns and tables. */

import { plus } from "../../maths/matrix.ts";
import { type Columns, type ColumnType, countKept, type Outcome, statusCode } from "../family.ts";
import { locate, responseLocations } from "./centres.ts";
import type { Dataset } from "./dataset.ts";
import { rowsOf } from "./frame.ts";
import { estimatesOf } from "./maximum/estimates.ts";
import { Prober, type Search } from "./maximum/probes.ts";
import { type Ending, type Goal, searchFrom } from "./maximum/search.ts";
import { type Point, Surface } from "./maximum/surface.ts";
import type { Model } from "./model.ts";
import { predictionRows } from "./predictions.ts";

/** For how many replicates each table about single subjects and rows is kept. */
export type Described = Record<"subjects" | "fits" | "predictive", number>;

export interface InferencePlan extends Pick<Goal, "refine" | "inference"> {
  model: Model;
  draws: number;
  keep: Described;
  /** Operations for one draw of an average subject. */
  drawWork: number;
}

const SUBJECT_COLUMNS = ["mode", "mean", "shrinkage"];
/** The log-likelihood's Monte Carlo error for up to a thousand subjects. It is itself an estimate, hence the margin. */
const MCSE = 0.04;
/** Beyond this rounding of a residual, in sds of the error, float32 does not hold the problem. */
const MOST_ROUNDING = 0.01;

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
  ...["loglik", "loglik_mcse", "loglik_laplace", "aic", "bic"],
  ...Object.keys(effectColumns(model, ["shrinkage"])),
];

export const subjectColumns = (model: Model): Record<string, ColumnType> => ({
  subject: "text",
  ...effectColumns(model, SUBJECT_COLUMNS),
});

const powerOfTwo = (least: number): number => 2 ** Math.ceil(Math.log2(least));

/** Few subjects get more draws each, since those cost little. */
export function drawsFor(
  { model, draws, inference }: Pick<InferencePlan, "model" | "draws" | "inference">,
  subjects: number,
): Goal["draws"] {
  const coarse = powerOfTwo(Math.max(16, 5 * model.effects, Math.min(512 / subjects, 64)));
  const fine = powerOfTwo(Math.max(inference ? draws : 0, 4 * coarse));
  return { coarse, fine, most: Math.max(fine, Math.min(2 ** 15, powerOfTwo(2 ** 25 / subjects))) };
}

export class Inference {
  readonly words: Record<string, number>;
  private readonly prober: Prober;
  private readonly surface: Surface;
  private readonly goal: Goal;
  private readonly mostDescribed: number;

  constructor(
    private readonly dataset: Dataset,
    code: string,
    private readonly plan: InferencePlan,
  ) {
    const { model, refine, inference, keep } = plan;
    const { subjects } = dataset;
    this.prober = new Prober(dataset, model, code, plan.drawWork);
    this.surface = new Surface(this.prober, rowsOf(dataset.origin.frame));
    this.goal = {
      refine,
      inference,
      draws: drawsFor(plan, subjects),
      mcse: MCSE * Math.sqrt(Math.max(subjects / 1000, 1)),
    };
    this.mostDescribed = Math.max(keep.subjects, keep.fits, keep.predictive);
    const { cells, records } = this.prober.units.words;
    const individuals = this.mostDescribed > 0 ? subjects * SUBJECT_COLUMNS.length * model.effects : 0;
    this.words = { subject_cells: cells, subject_records: records, individuals };
  }

  prepare(): Promise<void> {
    return this.prober.units.workspace.prepare([
      "integrate",
      "inform",
      "arrange",
      ...(this.goal.refine === "always" ? ["pool"] : []),
    ]);
  }

  release(): void {
    this.prober.units.workspace.release();
  }

  /**
   * Fills in the terms of the replicates that have not failed, from the kernels' `estimates`. Returns the places of
   * those that have no likelihood anywhere that was tried.
   */
  async add(
    outcome: Required<Outcome>,
    replicates: Uint32Array,
    estimates: Float32Array,
    onProgress: (fraction: number) => void,
  ): Promise<number[]> {
    const { prober, surface, goal } = this;
    const { model } = this.plan;
    const batch = replicates.length;
    const described = countKept(replicates, this.mostDescribed);
    await prober.units.arrange(batch);
    prober.units.workspace.reserve("individuals", described * this.words.individuals);
    const free = surface.coordinates.free;
    const names = goal.inference ? [...inferenceTerms(model), ...free.map(({ name }) => `se_${name}`)] : [];
    for (const name of [...model.terms.map(({ name }) => name), ...names])
      outcome.terms[name] = new Float64Array(batch).fill(Number.NaN);

    const searches = new Map<number, Search<Ending | undefined>>();
    for (let i = 0; i < batch; i++) {
      const z = surface.coordinates.of(estimates.subarray(i * model.size, (i + 1) * model.size));
      if (outcome.status[i] === 0) searches.set(i, searchFrom(surface, z, goal));
    }
    const endings = await prober.run(searches, onProgress);
    for (const [i, ending] of endings.entries()) if (ending) this.record(outcome, i, ending);
    await this.describe(outcome, replicates, endings.slice(0, described));
    return [...searches.keys()].filter((i) => !endings[i]);
  }

  private record({ terms, status, notes }: Required<Outcome>, i: number, ending: Ending): void {
    const { model, inference } = this.plan;
    const { point, step, takesStep, isConverged } = ending;
    if (point.rounding > MOST_ROUNDING) {
      status[i] = statusCode("beyond float32");
      notes.set(i, this.whatToSubtract(point.rounding));
      return;
    }
    const { values, errors, note } = estimatesOf(this.surface, ending, inference);
    if (!isConverged) status[i] = statusCode("not converged");
    if (note) notes.set(i, note);
    for (const { name, index } of model.terms) terms[name][i] = values[index];
    if (!inference) return;

    const { subjects } = this.dataset;
    const { free } = this.surface.coordinates;
    for (const { name, index } of free) terms[`se_${name}`][i] = errors[index];
    const loglik = point.loglik + (takesStep ? step.gain : 0);
    terms.loglik[i] = loglik;
    terms.loglik_mcse[i] = point.mcse;
    terms.loglik_laplace[i] = point.laplace;
    terms.aic[i] = 2 * free.length - 2 * loglik;
    terms.bic[i] = Math.log(subjects) * free.length - 2 * loglik;
    const sds = this.sdsAt(point);
    for (const { name, index } of effectsOf(model))
      terms[`shrinkage_${name}`][i] = 1 - point.squaredModes[index] / subjects / sds[index] ** 2;
  }

  private sdsAt({ theta }: Point): number[] {
    return this.surface.scales.reported(theta.terms).slice(this.plan.model.sdTerms);
  }

  private whatToSubtract(rounding: number): string {
    const { frame } = this.dataset.origin;
    const { recentring, written } = this.plan.model;
    const candidates = [
      ...responseLocations(frame).map((location, r) => ["the response", location, recentring.responses[r]] as const),
      ...[...frame.columns]
        .filter(([, column]) => written.uses(column))
        .map(([name, column]) => [name, locate(column), recentring.columns.get(column)] as const),
    ];
    const far = candidates
      .filter(([, { centre, spread }, taken]) => !taken && Math.abs(centre) > 10 * spread)
      .map(([name, { rounded }]) => `${rounded} from ${name}`);
    const remedy =
      far.length > 0
        ? `Subtract ${far.join(" and ")}`
        : "Subtract the large constant part of the response or of a column";
    return `the residuals are so small beside the terms of the prediction that float32 rounds them by ${rounding.toPrecision(1)} sds of the error. ${remedy}, in the data and the model`;
  }

  /** Adds the kept rows of the first replicates, at their final estimates. */
  private async describe(
    outcome: Required<Outcome>,
    replicates: Uint32Array,
    endings: (Ending | undefined)[],
  ): Promise<void> {
    const { prober, surface } = this;
    const { keep } = this.plan;
    const searches = new Map(
      endings.flatMap((ending, i) => {
        if (!ending || outcome.status[i] === statusCode("beyond float32")) return [];
        const { point, step, takesStep } = ending;
        const draws = Math.min(this.goal.draws.fine, prober.drawsAtOnce);
        return [
          [
            i,
            surface.at(plus(point.z, Number(takesStep), step.change), draws, { near: point, describes: true }),
          ] as const,
        ];
      }),
    );
    if (searches.size === 0) return;
    const points = await prober.run(searches, () => {});
    const { workspace } = prober.units;
    const individuals = new Float32Array(await workspace.read("individuals", endings.length * this.words.individuals));
    const namesOf = await prober.units.subjectNames();
    for (const [i, point] of points.entries()) {
      if (!point) continue;
      const replicate = replicates[i];
      if (replicate <= keep.subjects) {
        const columns = this.subjectRows(namesOf(i), individuals.subarray(i * this.words.individuals), point);
        outcome.kept.push({ table: "subjects", replicate, columns });
      }
      if (replicate > Math.max(keep.fits, keep.predictive)) continue;
      prober.send([[i, { theta: point.theta, draws: 0 }]]);
      outcome.kept.push(...(await predictionRows(prober.units, i, replicate, keep)));
    }
  }

  private subjectRows(subject: string[], values: Float32Array, point: Point): Columns {
    const { model } = this.plan;
    const { effects: P, parameters, recentring } = model;
    const sds = this.sdsAt(point);
    const columns = SUBJECT_COLUMNS.flatMap((prefix, kind) =>
      effectsOf(model).map(({ name, index }) => {
        // The kernels leave a normal parameter about its new origin, where float32 holds it.
        const origin = parameters[index].distribution === "normal" ? (recentring.outward?.[index].at(-1) ?? 0) : 0;
        const column = Float64Array.from(subject, (_, j) => values[(j * SUBJECT_COLUMNS.length + kind) * P + index]);
        return [
          `${prefix}_${name}`,
          column.map((value) => (prefix === "shrinkage" ? value / sds[index] ** 2 : value + origin)),
        ];
      }),
    );
    return { subject, ...Object.fromEntries(columns) };
  }
}
