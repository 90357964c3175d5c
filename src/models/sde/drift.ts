import { build } from "../../formula/build.ts";
import { domain } from "../../formula/calculus.ts";
import { asCondition, asNumber, emitNodes } from "../../formula/emit.ts";
import { evaluator } from "../../formula/evaluate.ts";
import { Graph } from "../../formula/graph.ts";
import { canonical, fail, type Place, parseFormula } from "../../formula/parse.ts";

/** b(x), in place of −x/α. */
export interface Drift {
  /** The body of `drift` in shaders/sources/sde/paths.wgsl. */
  code: string;
  evaluate(x: number): number;
  canonical: string;
}

export function parseDrift(text: string): Drift {
  const formula = parseFormula(text, ["model", "drift"]);
  const graph = new Graph();
  const unknown = (name: string, at: Place): never =>
    fail(at, `A drift is a formula in x alone, so it cannot use "${name}".`);
  const valueFor = (name: string, at: Place) =>
    name === "x" ? graph.input("x") : name === "pi" ? graph.number(Math.PI) : unknown(name, at);
  const value = build(graph, formula, { valueFor, hasLevel: (name, _, at) => unknown(name, at) });
  const defined = domain(graph, value);
  // Outside the formula's domain the path overflows, which fails its replicate.
  const code = `${emitNodes([value, defined])}  return select(3.0e38, ${asNumber(value)}, ${asCondition(defined)});`;
  return { code, evaluate: evaluator(value), canonical: canonical(formula) };
}
