/** Turns what a script returns into a batch's fits. */

import { type Curve, heightOf } from "../../models/laws/curve.ts";
import { boundColumns, errorColumn } from "../../models/term.ts";
import { type Fits, fail, NOT_FINITE } from "../fits.ts";
import type { Reply } from "./protocol.ts";
import type { Outcome } from "./worker.ts";

const FAILED = "script failed";
const [MOST_TERMS, LONGEST_NAME, LONGEST_NOTE] = [1000, 100, 500];
/** The columns that say which row it is. */
const RESERVED = /^(scenario|method|replicates?|status|note|seed|(model|design|methods|data|grid)\..*)$/;

const briefly = (text: string): string => text.replace(/\s+/g, " ").trim().slice(0, LONGEST_NOTE).toWellFormed();

/** Returns its density, if `takesDensity` and it has one. */
export function record(fits: Fits, place: number, outcome: Outcome, takesDensity: boolean): Curve | undefined {
  if ("status" in outcome) return void fail(fits, place, outcome.status, briefly(outcome.note));
  if (outcome.error !== undefined) return void fail(fits, place, FAILED, briefly(outcome.error));
  const isOfCurve = ([name]: Reply["values"][number]): boolean => takesDensity && (name === "x" || name === "density");
  const hasCurve = takesDensity && outcome.values.some(([name]) => name === "density");
  const terms = outcome.values.filter((each) => !(hasCurve && isOfCurve(each)));
  const curve = hasCurve ? (Object.fromEntries(outcome.values.filter(isOfCurve)) as Partial<Curve>) : undefined;
  const problem =
    (outcome.values.length === 0 && "The function returned nothing") ||
    faultOfTerms(terms, fits, hasCurve) ||
    (curve && faultOfCurve(curve));
  if (problem) return void fail(fits, place, FAILED, briefly(problem));

  const bounds = terms.flatMap(([name]) => [errorColumn({ name }), ...boundColumns({ name })]);
  const infinite = terms.find(([name, [value]]) => Math.abs(value) === Infinity && !bounds.includes(name));
  if (infinite) return void fail(fits, place, NOT_FINITE, `${infinite[0]} is infinite`);
  for (const [name, [value]] of terms) {
    fits.terms[name] ??= new Float64Array(fits.size).fill(Number.NaN);
    fits.terms[name][place] = value;
  }
  if (outcome.warnings.length > 0) fits.notes.set(place, briefly([...new Set(outcome.warnings)].join("; ")));
  return curve as Curve | undefined;
}

function faultOfTerms(terms: Reply["values"], fits: Fits, hasCurve: boolean): string | undefined {
  const names = new Set<string>();
  for (const [name, numbers] of terms) {
    if (name === "" || name.length > LONGEST_NAME) return `Each value needs a name of up to ${LONGEST_NAME} characters`;
    if (RESERVED.test(name) || name in Object.prototype || (hasCurve && name === "ise"))
      return `The name ${name} is taken by another column of the results`;
    if (names.has(name)) return `The name ${name} is returned twice`;
    if (numbers.length !== 1) return `${name} must be one number, not ${numbers.length}`;
    names.add(name);
  }
  const values = new Map(terms.map(([name, [value]]) => [name, value]));
  for (const name of names) {
    const [error, lower, upper] = [errorColumn({ name }), ...boundColumns({ name })].map(
      (each) => values.get(each) ?? Number.NaN,
    );
    if (error < 0) return `The standard error of ${name} is negative`;
    if (lower > upper) return `The lower end of the interval of ${name} is above its upper end`;
  }
  return new Set([...names, ...Object.keys(fits.terms)]).size > MOST_TERMS
    ? `A script may return ${MOST_TERMS} names in all`
    : undefined;
}

function faultOfCurve({ x = [], density = [] }: Partial<Curve>): string | undefined {
  if (x.length < 2 || x.length !== density.length)
    return `x and density must have one length, of at least 2, not ${x.length} and ${density.length}`;
  if (![...x, ...density].every(Number.isFinite)) return "x and density must be finite";
  return x.every((value, i) => i === 0 || value >= x[i - 1]) ? undefined : "x must be in increasing order";
}

export const curveOn = (x: Float64Array, curve: Curve) => ({ x, density: x.map((point) => heightOf(curve, point)) });
