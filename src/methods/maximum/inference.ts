/** Takes a batch of rough estimates through the search for the maximum, and makes its columns and tables. */

import { remembered } from "../../collections.ts";
import type { Columns } from "../../kept.ts";
import { locate, responseLocations } from "../../models/nlme/centres.ts";
import type { Model } from "../../models/nlme/model.ts";
import { scalesOf } from "../../models/nlme/scales.ts";
import type { PlainLayout } from "../../models/nlme/term-layout.ts";
import type { NlmeData } from "../../sources/nlme/data-sets.ts";
import { countKept } from "../../sources/source.ts";
import type { Fault } from "../conditional/faults.ts";
import type { Fitted } from "../conditional/fitted-model.ts";
import type { Fits } from "../fits.ts";
import { emptyFits, fail, NOT_CONVERGED, NOT_FINITE } from "../fits.ts";
import type { Batch } from "../method.ts";
import type { Theta } from "./coordinates.ts";
import { BEYOND_FLOAT32 } from "./party.ts";
import type { SearchSettings } from "./plan.ts";
import { predictionRows } from "./predictions.ts";
import { Prober } from "./prober.ts";
import { packProbe } from "./probes.ts";
import { runSearches } from "./searches.ts";
import { OF_SUBJECTS } from "./terms.ts";

/** An additive error that ends below this share of its start is heading for a pole of the likelihood. */
const COLLAPSED = 1e-9;

export class Inference {
  readonly words: Record<string, number>;
  private readonly prober: Prober;
  private readonly mostDescribed: number;

  constructor(
    data: NlmeData,
    fitted: Fitted,
    private readonly settings: SearchSettings,
    /** Whether it searches from the starting values, and not from an earlier stage's estimates. */
    private readonly startsAlone = false,
  ) {
    this.prober = new Prober(data, fitted, settings);
    this.mostDescribed = Math.max(...Object.values(settings.keep));
    const { words, workspace } = this.prober.units;
    const individuals = this.mostDescribed > 0 ? data.design.subjects : 0;
    this.words = { subject_cells: words.cells, subject_records: words.records, ...workspace.wordsOf({ individuals }) };
  }

  prepare(): Promise<void> {
    const pooling = this.settings.goal.refine === "always" && !this.settings.goal.isLinear ? ["pool"] : [];
    return this.prober.units.workspace.prepare([
      "integrate",
      "inform",
      "arrange",
      ...pooling,
      ...(this.startsAlone ? ["start_units"] : []),
    ]);
  }

  release(): void {
    this.prober.units.workspace.release();
  }

  async fromStart(batch: Batch): Promise<Fits> {
    const { units } = this.prober;
    const fits = emptyFits(batch.slots.length);
    const faults = await units.start(batch.slots);
    await this.add(fits, batch, Float32Array.from(units.models.flatMap((model) => scalesOf(model).start)), faults);
    return fits;
  }

  /** Fills in each slot's terms and status, from the kernels' `estimates` and the faults that they found at the start. */
  async add(fits: Fits, batch: Batch, estimates: Float32Array, faults: Map<number, Fault>): Promise<void> {
    const { prober } = this;
    const { units } = prober;
    const { terms, failures, notes } = fits;
    for (const [place, fault] of faults) if (!fault.mayPass) units.fail(fits, place, fault);
    const described = countKept(batch.slots, this.mostDescribed);
    if (!this.startsAlone) await units.arrange(batch.slots);
    units.workspace.reserve("individuals", described * this.words.individuals);
    const plain = new Map<Model, PlainLayout>();
    const layouts = units.models.map((model, place) =>
      failures.has(place) ? undefined : remembered(plain, model, () => model.plain),
    );

    const assignment = { layouts, sizes: prober.sizes, goal: this.settings.goal, described, estimates };
    for (const [first, own] of await runSearches(prober, assignment, batch)) {
      for (const [name, values] of Object.entries(own.terms)) {
        terms[name] ??= new Float64Array(fits.size).fill(Number.NaN);
        terms[name].set(values, first);
      }
      for (const [i, status] of own.failures) failures.set(first + i, status);
      for (const [i, note] of own.notes) notes.set(first + i, note);
      await this.describe(fits, batch.slots, own.described);
    }
    for (const [place, status] of failures) {
      const [model, fault] = [units.models[place], faults.get(place)];
      if (status === BEYOND_FLOAT32) notes.set(place, this.whatToSubtract(model));
      else if (status === NOT_FINITE && fault) units.fail(fits, place, fault);
      else if (status === NOT_FINITE || status === NOT_CONVERGED) failIfUnbounded(fits, place, model, estimates);
    }
  }

  private whatToSubtract({ recentring, written }: Model): string {
    const { frame } = this.prober.units.data.design;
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

  /** Adds the kept rows of some slots, given their final estimates by place. */
  private async describe({ kept }: Fits, slots: Batch["slots"], thetas: Map<number, Theta>): Promise<void> {
    if (thetas.size === 0) return;
    const { units, sizes } = this.prober;
    const { keep } = this.settings;
    const individuals = await units.workspace.readFloats(
      "individuals",
      countKept(slots, this.mostDescribed) * this.words.individuals,
    );
    const subjectsAt = await units.data.subjectNames();
    for (const [place, theta] of thetas) {
      const { replicate } = slots[place];
      if (replicate <= keep.subjects) {
        const own = individuals.subarray(place * this.words.individuals);
        kept.push({
          table: "subjects",
          place,
          columns: this.subjectRows(units.models[place], subjectsAt(place), own, theta),
        });
      }
      if (replicate > Math.max(keep.fits, keep.predictive)) continue;
      const probe: number[] = [];
      packProbe(sizes.probe, probe, place, { theta, draws: 0 });
      units.workspace.set("probes", new Float32Array(probe));
      kept.push(...(await predictionRows(units, place, replicate <= keep.fits, replicate <= keep.predictive)));
    }
  }

  private subjectRows(model: Model, subject: string[], values: Float32Array, { terms }: Theta): Columns {
    const { at, words } = this.prober.units.workspace.layout("individuals");
    const sds = scalesOf(model).reported(terms).slice(model.sdTerms);
    const columns = model.termsOfEffects(OF_SUBJECTS).map(({ name, label, effect }) => {
      // The kernels leave a normal parameter about its new origin, where float32 holds it.
      const origin =
        model.parameters[effect].distribution === "normal" ? (model.recentring.outward?.[effect].at(-1) ?? 0) : 0;
      const column = Float64Array.from(subject, (_, j) => values[j * words + at[label] + effect]);
      return [name, column.map((value) => (label === "shrinkage" ? value / sds[effect] ** 2 : value + origin))];
    });
    return { subject, ...Object.fromEntries(columns) };
  }
}

/** Explains a failure whose additive error has collapsed, before the search or in it. */
function failIfUnbounded(fits: Fits, place: number, model: Model, estimates: Float32Array): void {
  const error = model.responses
    .flatMap((_, r) => model.termAt(model.errorTerms + 2 * r) ?? [])
    .find(({ name, index, value }) =>
      [fits.terms[name]?.[place], estimates[place * model.size + index]].some((sd) => sd < COLLAPSED * value),
    );
  const remedy = "Leave out rows whose response and prediction are both exactly 0, such as those before a dose";
  if (error) fail(fits, place, "likelihood unbounded", `${error.name} fell to 0. ${remedy}`);
}
