/** A term has a truth only where it means the same in the model that is fitted and in the one that simulates. */

import type { Coefficient } from "../../models/nlme/covariates.ts";
import type { Model } from "../../models/nlme/model.ts";
import type { Term } from "../../models/term.ts";
import { namesOf } from "../../models/term.ts";

export function truthOf({ kind, name, parameters }: Term, fitted: Model, truth: Model): number | undefined {
  const { index } = fitted.terms.find((term) => term.name === name) ?? {};
  if (index === undefined) return undefined;
  if (kind === "error") {
    const r = (index - fitted.errorTerms) >> 1;
    const [own, simulated] = [fitted, truth].map(({ responses }) => responses[r].error);
    const isNested = Object.entries(simulated).every(([part, value]) => !value || own[part as "additive"]);
    return truth.terms.find((term) => term.name === name)?.value ?? (isNested ? 0 : undefined);
  }

  const [owners, places] = [fitted, truth].map((model) =>
    parameters.map((each) => namesOf(model.parameters).indexOf(each)),
  );
  if (places.includes(-1)) return undefined;
  const [q, other] = places;
  const valueAt = (place: number | undefined): number => (place !== undefined && truth.termAt(place)?.value) || 0;
  // An sd or a coefficient is on its parameter's transformed scale, so across distributions only 0 stays the same.
  const onSameScale = (value: number): number | undefined =>
    value === 0 ||
    owners.every((own, i) => fitted.parameters[own].distribution === truth.parameters[places[i]].distribution)
      ? value
      : undefined;

  if (kind === "sd") return onSameScale(truth.parameters[q].sd);
  if (kind === "correlation")
    return places.every((p) => truth.parameters[p].sd > 0) ? onSameScale(valueAt(truth.pairTerm(q, other))) : undefined;
  const slopesOf = ({ coefficients }: Model, owner: number): Coefficient[] =>
    coefficients.filter((each) => each.owner === owner && each.column);
  const [ours, theirs] = [slopesOf(fitted, owners[0]), slopesOf(truth, q)];
  if (kind === "mean") return ours.every((each) => hasSameReference(each, ours, theirs)) ? valueAt(q) : undefined;

  const coefficient = fitted.coefficients[index];
  const { column, level } = coefficient;
  const same = theirs.find((each) => each.column === column && each.level === level);
  // A formula that uses the column may give it the very effect that this coefficient would take up.
  const isInFormula = column !== undefined && truth.structure.uses(column) && !fitted.structure.uses(column);
  return hasSameReference(coefficient, ours, theirs) && !isInFormula ? onSameScale(same?.value ?? 0) : undefined;
}

/** Whether both models take the column as a number, or both as levels with a reference level in common. */
function hasSameReference({ column, level }: Coefficient, ours: Coefficient[], theirs: Coefficient[]): boolean {
  const [own, other] = [ours, theirs].map((slopes) => slopes.filter((each) => each.column === column));
  if (other.every(({ value }) => value === 0)) return true;
  if (level === undefined || other[0].level === undefined) return level === other[0].level;
  const listed = new Set<unknown>([...own, ...other.filter(({ value }) => value !== 0)].map((each) => each.level));
  return column?.values.some((value) => !listed.has(value)) ?? true;
}
