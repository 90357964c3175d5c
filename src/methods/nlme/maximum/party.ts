/** The searches of some replicates, which go on side by side so that one dispatch answers them all. */

import { plus } from "../../../maths/matrix.ts";
import { statusCode } from "../../family.ts";
import { type PlainLayout, TermLayout } from "../term-layout.ts";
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
  layout: PlainLayout;
  sizes: Sizes;
  goal: Goal;
  /** The place in the batch of its first replicate, and how many of the batch's are described. */
  first: number;
  described: number;
  /** For each of its replicates: SAEM's terms, and a status that is 0 unless it has failed already. */
  estimates: Float32Array;
  status: Uint8Array;
}

export interface Fits {
  status: Uint8Array;
  terms: Record<string, Float64Array>;
  /** These are by place in the batch. */
  notes: Map<number, string>;
  described: Map<number, Theta>;
}

/** The fits come once no search is open. */
export interface Turn {
  questions: Questions;
  open: number;
  fits?: Fits;
}

/** Beyond this rounding of a residual, in sds of the error, float32 does not hold the problem. */
const MOST_ROUNDING = 0.01;

export class Party {
  private readonly surface: Surface;
  private readonly fits: Fits;
  private open: { place: number; search: Search<void>; question?: Question }[] = [];

  constructor(private readonly assignment: Assignment) {
    const { layout, sizes, first, status } = assignment;
    this.surface = new Surface(TermLayout.from(layout), sizes);
    this.fits = { status, terms: {}, notes: new Map(), described: new Map() };
    for (const [i, code] of status.entries()) if (code === 0) this.open.push({ place: first + i, search: this.fit(i) });
  }

  /** Takes the answers to its last questions, where it has asked any. */
  next(answers?: Answers): Turn {
    const { layouts } = this.surface;
    const asked = { pool: [] as number[], integrate: [] as number[], inform: [] as number[], bases: [] as number[] };
    const heard = { pool: 0, integrate: 0, inform: 0 };
    const take = (entry: keyof Answers): Float64Array =>
      (answers as Answers)[entry].subarray(heard[entry] * layouts[entry].words, ++heard[entry] * layouts[entry].words);
    this.open = this.open.filter((each) => {
      const { place, search, question } = each;
      const answer: Answer = {
        sums: question?.probes.map(() => take(question.entry)) ?? [],
        information: question?.basis && take("inform"),
      };
      const { done, value } = search.next(answer);
      if (done) return false;
      for (const probe of value.probes) packProbe(layouts, asked[value.entry], place, probe);
      if (value.basis) packProbe(layouts, asked.inform, place, value.probes[0]);
      for (const entry of value.basis ?? []) asked.bases.push(entry);
      each.question = value;
      return true;
    });
    const questions = Object.fromEntries(
      Object.entries(asked).map(([name, words]) => [name, new Float32Array(words)]),
    ) as Questions;
    return { questions, open: this.open.length, fits: this.open.length === 0 ? this.fits : undefined };
  }

  private *fit(i: number): Search<void> {
    const { surface, fits } = this;
    const { estimates, goal, first, described, sizes } = this.assignment;
    const { size } = surface.coordinates.model;
    const ending = yield* searchFrom(
      surface,
      surface.coordinates.of(estimates.subarray(i * size, (i + 1) * size)),
      goal,
    );
    if (!ending || ending.point.rounding > MOST_ROUNDING) {
      fits.status[i] = statusCode(ending ? "beyond float32" : "estimate not finite");
      return;
    }
    this.record(i, ending);
    if (first + i >= described) return;
    const { point, step, takesStep } = ending;
    const draws = Math.min(goal.draws.fine, sizes.drawsAtOnce);
    const last = yield* surface.at(plus(point.z, Number(takesStep), step.change), draws, {
      near: point,
      describes: true,
    });
    if (last) fits.described.set(first + i, last.theta);
  }

  private record(i: number, ending: Ending): void {
    const { terms, status, notes } = this.fits;
    const { goal, first, sizes } = this.assignment;
    const { model, free } = this.surface.coordinates;
    const set = (name: string, value: number): void => {
      terms[name] ??= new Float64Array(status.length).fill(Number.NaN);
      terms[name][i] = value;
    };
    const { values, errors, note } = estimatesOf(this.surface, ending, goal.inference);
    if (!ending.isConverged) status[i] = statusCode("not converged");
    if (note) notes.set(first + i, note);
    for (const { name, index } of model.terms) set(name, values[index]);
    if (!goal.inference) return;

    const { point, step, takesStep } = ending;
    for (const { name, index } of free) set(`se_${name}`, errors[index]);
    const gain = takesStep ? step.gain : 0;
    const loglik = point.loglik + gain;
    set("loglik", loglik);
    set("loglik_mcse", point.mcse);
    set("loglik_laplace", point.laplace + gain);
    set("aic", 2 * free.length - 2 * loglik);
    set("bic", Math.log(sizes.subjects) * free.length - 2 * loglik);
    const sds = this.surface.scales.reported(point.theta.terms).slice(model.sdTerms);
    for (const { name, index } of model.terms)
      if (index < model.effects)
        set(`shrinkage_${name}`, 1 - point.squaredModes[index] / sizes.subjects / sds[index] ** 2);
  }
}
