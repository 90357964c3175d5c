/** How often a study's `tests` reject, which is their power or, where the null hypothesis holds, their type I error. */

import gammainc from "@stdlib/math-base-special-gammainc";
import { moments } from "../../maths/moments.ts";
import { normalQuantile } from "../../maths/normal.ts";
import type { Term } from "../../models/term.ts";
import { errorColumn } from "../../models/term.ts";
import type { Test } from "../../study/schema.ts";
import { methodsFor, termNamed, testedTerms } from "../../study/targets.ts";
import type { Rows } from "../store/rows.ts";
import { type Measure, proportion, waldDistances, within } from "./measures.ts";

export const REJECTIONS = ["type_1_error", "power", "rejection"];

/** P(χ² > x). With no degrees of freedom, χ² is 0. */
export const chiSquareTail = (x: number, freedom: number): number =>
  x <= 0 ? 1 : freedom === 0 ? 0 : gammainc(x / 2, freedom / 2, true, true);

/** `nulls` pairs each tested term with its value under the null hypothesis. */
function share(rejections: Float64Array, nulls: [Term, number][]): Measure {
  const { mean, n } = moments(rejections);
  if (nulls.some(([{ truth }]) => truth === undefined)) return proportion("rejection", mean, n);
  return proportion(nulls.every(([{ truth }, value]) => truth === value) ? "type_1_error" : "power", mean, n);
}

/** Undefined where the test is not about this method. `all` has the rows of every method of the scenario. */
export function rejectionRate(test: Test, rows: Rows, all: Rows[]): Measure | undefined {
  const { method } = rows;
  if (test.type === "wald") {
    const term = termNamed(method, test.term);
    if (!term?.scale || methodsFor(test, [method]).length === 0) return undefined;
    const [estimates, errors] = rows.columns([term.name, errorColumn(term)]);
    const accepted = within(waldDistances(term, { estimates, errors }, test.value), -normalQuantile(test.level / 2));
    return share(
      accepted.map((each) => 1 - each),
      [[term, test.value]],
    );
  }
  const reduced = all.find((each) => each.method.name === test.reduced);
  if (method.name !== test.full || !reduced) return undefined;
  const nulls = testedTerms(rows.declared, reduced.declared).map((term): [Term, number] => [
    term,
    termNamed(reduced.declared, term.name)?.fixed ?? 0,
  ]);
  // An sd of 0 is the edge of its range, where the statistic is a mixture (Stram and Lee 1994).
  const isAtEdge = nulls.some(([{ kind }, value]) => (kind === "sd" || kind === "error") && value === 0);
  const [larger, smaller] = [rows, reduced].flatMap((each) => each.columns(["loglik"]));
  const rejects = (loglik: number, i: number): number => {
    const deviance = 2 * (loglik - smaller[i]);
    const p = (chiSquareTail(deviance, nulls.length) + chiSquareTail(deviance, nulls.length - Number(isAtEdge))) / 2;
    return Number.isFinite(deviance) ? Number(p < test.level) : Number.NaN;
  };
  return share(larger.map(rejects), nulls);
}
