/** Checks that `until` and `tests` name things that the methods report. */

import { SettingError, type SettingPath, suggestion } from "../errors.ts";
import { LINKS } from "../maths/links.ts";
import { errorColumn, type Term, termOf } from "../models/term.ts";
import type { Reported } from "./plan.ts";
import type { Test, Until } from "./schema.ts";

type Method = Pick<Reported, "name" | "terms" | "treatment" | "approximation" | "isOpen">;

export const termNamed = ({ terms }: Method, name: string): Term | undefined =>
  terms.find((term) => term.name === name);

/** The methods that a stopping rule or a Wald test applies to. */
export function methodsFor<T extends Method>(target: { term: string; method?: string }, methods: T[]): T[] {
  return methods.filter(
    (each) => (each.isOpen || termNamed(each, target.term)) && each.name === (target.method ?? each.name),
  );
}

/** The terms that the full model estimates and the reduced one does not. */
export const testedTerms = (full: Method, reduced: Method): Term[] =>
  full.terms.filter(({ name, kind, scale }) => kind !== "derived" && scale && !termNamed(reduced, name)?.scale);

function methodNamed(name: string, methods: Method[], path: SettingPath): Method {
  const names = methods.map((each) => each.name);
  if (!names.includes(name)) throw new SettingError(path, `There is no method "${name}".${suggestion(name, names)}`);
  return methods[names.indexOf(name)];
}

function termsFor(target: { term: string; method?: string }, methods: Method[], path: SettingPath): Term[] {
  const named = target.method === undefined ? methods : [methodNamed(target.method, methods, [...path, "method"])];
  const unseen: Term = { ...termOf("derived", target.term), scale: "identity" };
  const declared = named.flatMap((method) => termNamed(method, target.term) ?? []);
  const terms = declared.length === 0 && named.some(({ isOpen }) => isOpen) ? [unseen] : declared;
  if (terms.length > 0) return terms;
  const known = named.flatMap((method) => method.terms.map(({ name }) => name));
  throw new SettingError([...path, "term"], `There is no term "${target.term}".${suggestion(target.term, known)}`);
}

export function checkUntil(until: Until, methods: Method[], tests: Record<string, Test>): void {
  const { measure } = until;
  if (Object.hasOwn(tests, until.term)) return;
  if (/power|type_1_error|rejection|selection/.test(measure))
    throw new SettingError(
      ["until", "term"],
      `${measure} is a measure of a test.${suggestion(until.term, Object.keys(tests))}`,
    );
  for (const { name, truth, scale } of termsFor(until, methods, ["until"])) {
    const lacks =
      (/relative/.test(measure) && truth === 0 && "true value other than 0") ||
      (/bias|rmse|coverage/.test(measure) && truth === undefined && "true value") ||
      (/model_se|coverage|width/.test(measure) && !scale && "standard error");
    if (lacks) throw new SettingError(["until", "measure"], `${name} has no ${lacks}, which ${measure} needs.`);
  }
}

export function checkTests(tests: Record<string, Test>, methods: Method[]): void {
  for (const [name, test] of Object.entries(tests)) {
    const path = ["tests", name];
    if (methods.some((method) => termNamed(method, name)))
      throw new SettingError(path, `${name} is the name of a term. Give the test another.`, "key");
    if (test.type === "lrt") checkRatio(test, methods, path);
    else if (test.type === "selection") checkSelection(test, methods, path);
    else checkOfTerm(test, methods, path);
  }
}

type TestOf<Type> = Extract<Test, { type: Type }>;

function checkOfTerm(test: TestOf<"wald" | "equivalence">, methods: Method[], path: SettingPath): void {
  const { scale } = termsFor(test, methods, path).find((term) => term.scale) ?? {};
  if (!scale) throw new SettingError([...path, "term"], `${test.term} has no standard error.`);
  const values = test.type === "wald" ? { value: test.value } : { lower: test.lower, upper: test.upper };
  for (const [key, value] of Object.entries(values)) {
    if (Number.isFinite(LINKS[scale].apply(value))) continue;
    const problem = `A Wald test of ${test.term} needs a value that is ${LINKS[scale].range}, not ${value}.`;
    throw new SettingError([...path, key], `${problem} For the edge of its range, use type: lrt.`);
  }
  if (test.type === "equivalence" && test.lower >= test.upper)
    throw new SettingError([...path, "upper"], "The upper limit must be above the lower.");
}

/** Likelihoods compare only where they are of the same data, and are found alike. */
function comparable(named: [name: string, path: SettingPath][], methods: Method[]): Method[] {
  const all = named.map(([name, path]) => {
    const method = methodNamed(name, methods, path);
    if (termNamed(method, "loglik")) return method;
    throw new SettingError(path, `${name} has no likelihood. It needs a method that maximises one, with inference.`);
  });
  const faults = { treatment: "are of different data", approximation: "would differ by their approximations too" };
  for (const key of ["treatment", "approximation"] as const) {
    const [first, ...rest] = all.filter((method) => method[key]);
    const other = rest.find((method) => method[key] !== first[key]);
    if (other)
      throw new SettingError(
        named[all.indexOf(other)][1],
        `Their likelihoods ${faults[key]}: ${first.name} has ${first[key]}, and ${other.name} has ${other[key]}.`,
      );
  }
  return all;
}

function checkSelection({ among, expect }: TestOf<"selection">, methods: Method[], path: SettingPath): void {
  comparable(
    among.map((name, i) => [name, [...path, "among", i]]),
    methods,
  );
  if (new Set(among).size < among.length) throw new SettingError([...path, "among"], "A method is listed twice.");
  if (expect !== undefined && !among.includes(expect))
    throw new SettingError([...path, "expect"], `${expect} is not among the methods.${suggestion(expect, among)}`);
}

function checkRatio(test: TestOf<"lrt">, methods: Method[], path: SettingPath): void {
  const [full, reduced] = comparable(
    (["full", "reduced"] as const).map((key) => [test[key], [...path, key]]),
    methods,
  );
  const [extra] = testedTerms(reduced, full);
  if (extra || testedTerms(full, reduced).length === 0) {
    const reason = extra ? `only ${reduced.name} estimates ${extra.name}` : "they estimate the same terms";
    const hint = full.isOpen || reduced.isOpen ? " Say what a script fits in its own model." : "";
    throw new SettingError(
      [...path, "reduced"],
      `${reduced.name} is not a special case of ${full.name}: ${reason}.${hint}`,
    );
  }
}

/** The columns that a test takes from a method. */
export function columnsFor(test: Test, method: Method): string[] {
  if (test.type === "lrt") return [test.full, test.reduced].includes(method.name) ? ["loglik"] : [];
  if (test.type === "selection") return test.among.includes(method.name) ? [test.by] : [];
  return methodsFor(test, [method]).length > 0 ? [test.term, errorColumn({ name: test.term })] : [];
}
