/** How often a study's `tests` reject, which is their power or, where the null hypothesis holds, their type I error. */

import gammainc from "@stdlib/math-base-special-gammainc";
import { moments } from "../../maths/moments.ts";
import { normalQuantile } from "../../maths/normal.ts";
import type { Term } from "../../models/term.ts";
import { errorColumn } from "../../models/term.ts";
import type { Test } from "../../study/schema.ts";
import { methodsFor, termNamed, testedTerms } from "../../study/targets.ts";
import type { Rows } from "../store/rows.ts";
import { type Measure, proportion, waldDistances } from "./measures.ts";

export const REJECTIONS = ["type_1_error", "power", "rejection", "selection"];

/** P(χ² > x). With no degrees of freedom, χ² is 0. */
export const chiSquareTail = (x: number, freedom: number): number =>
  x <= 0 ? 1 : freedom === 0 ? 0 : gammainc(x / 2, freedom / 2, true, true);

/** `isNull` says whether the null hypothesis holds, where that is known. */
function share(rejections: Float64Array, isNull: boolean | undefined): Measure {
  const { mean, n } = moments(rejections);
  return proportion(isNull === undefined ? "rejection" : isNull ? "type_1_error" : "power", mean, n);
}

/** Equivalence is two one-sided tests, which must both reject (Schuirmann 1987). */
function ofTerm(test: Extract<Test, { term: string }>, rows: Rows): Measure | undefined {
  const term = termNamed(rows.method, test.term);
  if (!term?.scale || methodsFor(test, [rows.method]).length === 0) return undefined;
  const [estimates, errors] = rows.columns([term.name, errorColumn(term)]);
  // Each null value, with the side of it on which the test rejects, or 0 for both.
  const sides =
    test.type === "wald"
      ? [[test.value, { two_sided: 0, less: -1, greater: 1 }[test.alternative ?? "two_sided"]]]
      : [
          [test.lower, 1],
          [test.upper, -1],
        ];
  const isBeyond = (gap: number, side: number, least: number): boolean =>
    (side === 0 ? Math.abs(gap) : side * gap) > least;
  const rejections = new Float64Array(estimates.length).fill(1);
  for (const [value, side] of sides) {
    const critical = -normalQuantile(side === 0 ? test.level / 2 : test.level);
    for (const [i, distance] of waldDistances(term, { estimates, errors }, value).entries())
      rejections[i] *= Number.isNaN(distance)
        ? distance
        : Number(isBeyond(Math.sign(estimates[i] - value) * distance, side, critical));
  }
  const { truth } = term;
  return share(
    rejections,
    truth === undefined ? truth : !sides.every(([value, side]) => isBeyond(truth - value, side, 0)),
  );
}

/** A tie goes to the method that is listed first. */
function selection(
  { by, among, expect }: Extract<Test, { type: "selection" }>,
  { method }: Rows,
  all: Rows[],
): Measure | undefined {
  const own = among.indexOf(method.name);
  if (own < 0 || method.name !== (expect ?? method.name)) return undefined;
  const criteria = among.map((name) => (all.find((each) => each.method.name === name) as Rows).columns([by])[0]);
  const picked = criteria[own].map((_, i) => {
    const values = criteria.map((column) => column[i]);
    return values.every(Number.isFinite) ? Number(values.indexOf(Math.min(...values)) === own) : Number.NaN;
  });
  return { ...share(picked, undefined), measure: "selection" };
}

/** Undefined where the test is not about this method. `all` has the rows of every method of the scenario. */
export function rejectionRate(test: Test, rows: Rows, all: Rows[]): Measure | undefined {
  const { method } = rows;
  if (test.type !== "lrt") return test.type === "selection" ? selection(test, rows, all) : ofTerm(test, rows);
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
  const isKnown = nulls.every(([{ truth }]) => truth !== undefined);
  return share(larger.map(rejects), isKnown ? nulls.every(([{ truth }, value]) => truth === value) : undefined);
}
