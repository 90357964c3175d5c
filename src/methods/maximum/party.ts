/** The searches of some slots, which go on side by side so that one dispatch answers them all. */

import { mapValues, remembered } from "../../collections.ts";
import { plus } from "../../maths/matrix.ts";
import { type ModelTerm, type PlainLayout, TermLayout } from "../../models/nlme/term-layout.ts";
import { covarianceColumn, errorColumn } from "../../models/term.ts";
import type { Fits } from "../fits.ts";
import { emptyFits, NOT_CONVERGED, NOT_FINITE } from "../fits.ts";
import type { Theta } from "./coordinates.ts";
import { estimatesOf } from "./estimates.ts";
import type { Ending, Goal } from "./goal.ts";
import {
  type Answer,
  type Answers,
  packProbe,
  type Question,
  type Questions,
  type Search,
  type Sizes,
} from "./probes.ts";
import { searchFrom } from "./search.ts";
import { Surface } from "./surface.ts";

/** Plain data, like all that a party takes and gives, so that it can work on another thread. */
export interface Assignment {
  sizes: Sizes;
  goal: Goal;
  /** The place in the batch of its first slot, and how many of the batch's are described. */
  first: number;
  described: number;
  /** For each of its slots: its model, unless it has failed already, and the terms to search from. */
  layouts: (PlainLayout | undefined)[];
  estimates: Float32Array;
}

export interface PartyFits extends Fits {
  /** Unlike the rest, this is by place in the whole batch. */
  described: Map<number, Theta>;
}

export const BEYOND_FLOAT32 = "beyond float32";

/** The fits come once no search is open. */
export interface Turn {
  questions: Questions;
  open: number;
  fits?: PartyFits;
}

/** Beyond this rounding of a residual, in sds of the error, float32 does not hold the problem. */
const MOST_ROUNDING = 0.01;

export class Party {
  private readonly fits: PartyFits;
  private shrinkages?: { name: string; effect: number }[];
  private open: { place: number; search: Search<void>; question?: Question }[] = [];

  constructor(private readonly assignment: Assignment) {
    const { layouts, sizes, first } = assignment;
    const surfaces = new Map<PlainLayout, Surface>();
    this.fits = { ...emptyFits(layouts.length), described: new Map() };
    for (const [i, layout] of layouts.entries()) {
      const surface = layout && remembered(surfaces, layout, () => new Surface(TermLayout.from(layout), sizes));
      if (surface) this.open.push({ place: first + i, search: this.fit(i, surface) });
    }
  }

  /** Takes the answers to its last questions, where it has asked any. */
  next(answers?: Answers): Turn {
    const { probe: layout, words } = this.assignment.sizes;
    const asked = { pool: [] as number[], integrate: [] as number[], inform: [] as number[], bases: [] as number[] };
    const heard = { pool: 0, integrate: 0, inform: 0 };
    const take = (entry: keyof Answers): Float64Array =>
      (answers as Answers)[entry].subarray(heard[entry] * words[entry], ++heard[entry] * words[entry]);
    this.open = this.open.filter((each) => {
      const { place, search, question } = each;
      const answer: Answer = {
        sums: question?.probes.map(() => take(question.entry)) ?? [],
        information: question?.basis && take("inform"),
      };
      const { done, value } = search.next(answer);
      if (done) return false;
      for (const probe of value.probes) packProbe(layout, asked[value.entry], place, probe);
      if (value.basis) packProbe(layout, asked.inform, place, value.probes[0]);
      for (const entry of value.basis ?? []) asked.bases.push(entry);
      each.question = value;
      return true;
    });
    const questions = mapValues(asked, (list) => new Float32Array(list)) as Questions;
    return { questions, open: this.open.length, fits: this.open.length === 0 ? this.fits : undefined };
  }

  private *fit(i: number, surface: Surface): Search<void> {
    const { fits } = this;
    const { estimates, goal, first, described, sizes } = this.assignment;
    const { size } = surface.coordinates.model;
    const ending = yield* searchFrom(
      surface,
      surface.coordinates.of(estimates.subarray(i * size, (i + 1) * size)),
      goal,
    );
    if (!ending || ending.point.rounding > MOST_ROUNDING) {
      fits.failures.set(i, ending ? BEYOND_FLOAT32 : NOT_FINITE);
      return;
    }
    this.record(i, surface, ending);
    if (first + i >= described) return;
    const { point, step, takesStep } = ending;
    const draws = Math.min(goal.draws.fine, sizes.drawsAtOnce);
    const last = yield* surface.at(plus(point.z, Number(takesStep), step.change), draws, {
      near: point,
      describes: true,
    });
    if (last) fits.described.set(first + i, last.theta);
  }

  private record(i: number, surface: Surface, ending: Ending): void {
    const { size, terms, failures, notes } = this.fits;
    const { goal, sizes } = this.assignment;
    const { model, free } = surface.coordinates;
    const set = (name: string, value: number): void => {
      terms[name] ??= new Float64Array(size).fill(Number.NaN);
      terms[name][i] = value;
    };
    const { values, errors, note, covarianceOf } = estimatesOf(surface, ending, goal.inference);
    if (!ending.isConverged) failures.set(i, NOT_CONVERGED);
    if (note) notes.set(i, note);
    for (const { name, index } of model.terms) set(name, values[index]);
    if (!goal.inference) return;

    const { point, step, takesStep } = ending;
    for (const term of free) set(errorColumn(term), errors[term.index]);
    const nameOf = (index: number): string => (model.termAt(index) as ModelTerm).name;
    for (const [k, a] of goal.joint.entries())
      for (const b of goal.joint.slice(k + 1))
        set(covarianceColumn(nameOf(a), nameOf(b)), covarianceOf?.(a, b) ?? Number.NaN);
    const gain = takesStep ? step.gain : 0;
    const loglik = point.loglik + gain;
    set("loglik", loglik);
    set("loglik_mcse", point.mcse);
    set("loglik_laplace", point.laplace + gain);
    set("aic", 2 * free.length - 2 * loglik);
    set("bic", Math.log(sizes.subjects) * free.length - 2 * loglik);
    const sds = surface.scales.reported(point.theta.terms).slice(model.sdTerms);
    this.shrinkages ??= model.termsOfEffects(["shrinkage"]);
    for (const { name, effect } of this.shrinkages)
      set(name, 1 - point.squaredModes[effect] / sizes.subjects / sds[effect] ** 2);
  }
}
