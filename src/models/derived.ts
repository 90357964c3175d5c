/** Terms that are formulas of other terms, with standard errors by the delta method. */

import * as z from "zod";
import { SettingError, suggestion } from "../errors.ts";
import { build } from "../formula/build.ts";
import { evaluate } from "../formula/evaluate.ts";
import { Graph, type Node, reachable } from "../formula/graph.ts";
import { fail, type Place, parseFormula } from "../formula/parse.ts";
import { covarianceColumn, errorColumn, type Term, termOf } from "./term.ts";

const MOST_DERIVED = 100;
/** Differences go this share of a term's standard error either way. */
const STEP = 1e-4;

const formula = z.string().min(1);

export const derivedSchema = z
  .record(
    z.string(),
    z.union([formula, z.strictObject({ formula, scale: z.enum(["identity", "log"]).default("identity") })]),
  )
  .refine((all) => Object.keys(all).length <= MOST_DERIVED, `A study may have ${MOST_DERIVED} derived terms.`)
  .describe("More terms, as formulas of the model's terms");

export interface Derived {
  term: Term;
  formula: string;
  /** The terms that it is a formula of, and where each is first named. */
  inputs: Map<string, Place>;
  at(values: (name: string) => number): number;
}

/** A formula may use the terms that are derived before it. */
export function parseDerived(settings: z.infer<typeof derivedSchema> = {}): Derived[] {
  const graph = new Graph();
  const [earlier, places] = [new Map<string, Node>(), new Map<string, Place>()];
  const valueFor = (name: string, at: Place): Node => {
    if (!places.has(name)) places.set(name, at);
    return earlier.get(name) ?? (name === "pi" ? graph.number(Math.PI) : graph.input(name));
  };
  return Object.entries(settings).map(([name, setting]) => {
    const isPlain = typeof setting === "string";
    const formula = isPlain ? setting : setting.formula;
    const parsed = parseFormula(formula, ["derived", name, ...(isPlain ? [] : ["formula"])]);
    const root = build(graph, parsed, { valueFor, hasLevel: (_name, _level, at) => fail(at, "A term has no levels.") });
    const nodes = reachable([root]);
    const names = nodes.flatMap((node) => (node.operation === "input" ? node.code : []));
    if (names.length === 0) throw new SettingError(["derived", name], "This formula uses no term.");
    earlier.set(name, root);
    const values = new Float64Array(root.id + 1);
    return {
      term: { ...termOf("derived", name), scale: isPlain ? "identity" : setting.scale },
      formula,
      inputs: new Map(names.map((input) => [input, places.get(input) as Place])),
      at: (inputs) => evaluate(nodes, inputs, values)[root.id],
    };
  });
}

/** As a method with some terms has it. Undefined where that method lacks one of its inputs. */
export function derivedTerm({ term, inputs, at }: Derived, terms: Term[]): Term | undefined {
  const own = new Map(terms.filter(({ name }) => inputs.has(name)).map((each) => [each.name, each]));
  if (own.size < inputs.size) return undefined;
  const free = [...own.values()].filter(({ fixed }) => fixed === undefined);
  const truth = [...own.values()].some((each) => each.truth === undefined)
    ? Number.NaN
    : at((name) => own.get(name)?.truth as number);
  if (term.scale === "log" && truth <= 0)
    throw new SettingError(
      ["derived", term.name, "scale"],
      `Its true value is ${Number(truth.toPrecision(6))}, which has no logarithm.`,
    );
  return {
    ...term,
    scale: free.length > 0 && free.every(({ scale }) => scale) ? term.scale : undefined,
    truth: Number.isFinite(truth) ? truth : undefined,
  };
}

/** `known` has the terms of each method. */
export function checkDerived({ term, inputs }: Derived, known: Term[][], isReserved: (name: string) => boolean): void {
  const names = known.flat().map(({ name }) => name);
  if (names.includes(term.name) || isReserved(term.name) || !/^\p{L}[\p{L}\p{N}_]*$/u.test(term.name))
    throw new SettingError(
      ["derived", term.name],
      `${term.name} is taken by another column, or is no plain name.`,
      "key",
    );
  for (const [name, place] of inputs)
    if (!names.includes(name)) fail(place, `No method has a term "${name}".${suggestion(name, names)}`);
  if (!known.some((terms) => [...inputs.keys()].every((name) => terms.some((each) => each.name === name))))
    throw new SettingError(["derived", term.name], "No one method has all the terms of this formula.");
}

/**
 * Adds its columns to those of a batch, unless they are there or an input is not. With `holdsEdges`, an input that has
 * a value and no error is taken as known, as a fixed one is.
 */
export function addDerived(
  { term, inputs, at }: Derived,
  columns: Record<string, Float64Array>,
  fixedIn: (place: number, name: string) => number | undefined,
  holdsEdges: boolean,
): void {
  const names = [...inputs.keys()];
  const size = Object.values(columns)[0]?.length;
  if (!size || columns[term.name] || names.some((name) => !columns[name] && fixedIn(0, name) === undefined)) return;
  const [values, errors] = [new Float64Array(size), new Float64Array(size)];
  for (let place = 0; place < size; place++) {
    const point = new Map(names.map((name) => [name, fixedIn(place, name) ?? columns[name][place]]));
    const moved = (moving?: string, by = 0): number =>
      at((name) => (point.get(name) as number) + (name === moving ? by : 0));
    const errorOf = (name: string): number => columns[errorColumn({ name })]?.[place] ?? Number.NaN;
    const free = names.filter(
      (name) => fixedIn(place, name) === undefined && !(holdsEdges && Number.isNaN(errorOf(name))),
    );
    const slopes = free.map(
      (name) => (moved(name, STEP * errorOf(name)) - moved(name, -STEP * errorOf(name))) / (2 * STEP * errorOf(name)),
    );
    let variance = 0;
    for (const [i, a] of free.entries())
      for (const [j, b] of free.entries()) {
        const between = columns[covarianceColumn(a, b)] ?? columns[covarianceColumn(b, a)];
        variance += slopes[i] * slopes[j] * (i === j ? errorOf(a) ** 2 : (between?.[place] ?? Number.NaN));
      }
    const value = [...point.values()].some(Number.isNaN) ? Number.NaN : moved();
    values[place] = Number.isFinite(value) ? value : Number.NaN;
    errors[place] = Number.isFinite(value + variance) && variance > 0 ? Math.sqrt(variance) : Number.NaN;
  }
  columns[term.name] = values;
  if (holdsEdges || errors.some(Number.isFinite)) columns[errorColumn(term)] = errors;
}
