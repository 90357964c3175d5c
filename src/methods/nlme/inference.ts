/** Takes a batch of SAEM's estimates through the search of maximum/, and makes its columns and tables. */

import { type Bookmark, type Columns, type ColumnType, countKept, type Outcome, statusCode } from "../family.ts";
import { locate, responseLocations } from "./centres.ts";
import type { Dataset } from "./dataset.ts";
import type { Theta } from "./maximum/coordinates.ts";
import type { Goal } from "./maximum/goal.ts";
import { Prober } from "./maximum/prober.ts";
import { packProbe } from "./maximum/probes.ts";
import { runSearches } from "./maximum/searches.ts";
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
/** Few subjects give only a rough estimate of it, so they share at least so many draws. */
const LEAST_DRAWS = 4096;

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
  const fine = powerOfTwo(Math.max(inference ? Math.max(draws, LEAST_DRAWS / subjects) : 0, 4 * coarse));
  return { coarse, fine, most: Math.max(fine, Math.min(2 ** 15, powerOfTwo(2 ** 25 / subjects))) };
}

export class Inference {
  readonly words: Record<string, number>;
  private readonly prober: Prober;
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

  /** Fills in the terms of the replicates that have not failed, from the kernels' `estimates`. */
  async add(
    outcome: Required<Outcome>,
    replicates: Uint32Array,
    estimates: Float32Array,
    onStep: (share: number) => void,
    bookmark?: Bookmark,
  ): Promise<void> {
    const { prober, goal } = this;
    const { model } = this.plan;
    const { status, terms, notes } = outcome;
    const described = countKept(replicates, this.mostDescribed);
    await prober.units.arrange(status.length);
    prober.units.workspace.reserve("individuals", described * this.words.individuals);
    const errors = model.terms.filter(({ fixed }) => !fixed).map(({ name }) => `se_${name}`);
    for (const name of [
      ...model.terms.map(({ name }) => name),
      ...(goal.inference ? [...inferenceTerms(model), ...errors] : []),
    ])
      terms[name] = new Float64Array(status.length).fill(Number.NaN);

    const assignment = { layout: model.plain, sizes: prober.sizes, goal, described, estimates, status };
    for (const [first, fits] of await runSearches(prober, assignment, onStep, bookmark)) {
      status.set(fits.status, first);
      for (const [name, values] of Object.entries(fits.terms)) terms[name].set(values, first);
      for (const [place, note] of fits.notes) notes.set(place, note);
      await this.describe(outcome, replicates, fits.described);
    }
    const unheld = statusCode("beyond float32");
    for (let i = status.indexOf(unheld); i >= 0; i = status.indexOf(unheld, i + 1)) notes.set(i, this.whatToSubtract());
  }

  private whatToSubtract(): string {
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
    return `the residuals are so small beside the terms of the prediction that float32 rounds them by over a hundredth of the error's sd. ${remedy}, in the data and the model`;
  }

  /** Adds the kept rows of some replicates, given their final estimates by place. */
  private async describe(
    outcome: Required<Outcome>,
    replicates: Uint32Array,
    thetas: Map<number, Theta>,
  ): Promise<void> {
    if (thetas.size === 0) return;
    const { units, layouts } = this.prober;
    const { keep } = this.plan;
    const described = countKept(replicates, this.mostDescribed);
    const individuals = new Float32Array(await units.workspace.read("individuals", described * this.words.individuals));
    const namesOf = await units.subjectNames();
    for (const [i, theta] of [...thetas].sort(([a], [b]) => a - b)) {
      const replicate = replicates[i];
      if (replicate <= keep.subjects) {
        const columns = this.subjectRows(namesOf(i), individuals.subarray(i * this.words.individuals), theta);
        outcome.kept.push({ table: "subjects", replicate, columns });
      }
      if (replicate > Math.max(keep.fits, keep.predictive)) continue;
      const probe: number[] = [];
      packProbe(layouts, probe, i, { theta, draws: 0 });
      units.workspace.set("probes", new Float32Array(probe));
      outcome.kept.push(...(await predictionRows(units, i, replicate, keep)));
    }
  }

  private subjectRows(subject: string[], values: Float32Array, { terms }: Theta): Columns {
    const { model } = this.plan;
    const { effects: P, parameters, recentring } = model;
    const sds = this.prober.units.scales.reported(terms).slice(model.sdTerms);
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
