import { type Formula, fail } from "./parse.ts";

const ARITHMETIC = new Map<string, (a: number, b: number) => number>([
  ["+", (a, b) => a + b],
  ["-", (a, b) => a - b],
  ["*", (a, b) => a * b],
  ["/", (a, b) => a / b],
  ["^", (a, b) => a ** b],
  ["negate", (a) => -a],
  ["sqrt", Math.sqrt],
  ["exp", Math.exp],
  ["log", Math.log],
]);

/** The value of a formula of numbers alone, such as `1/3` or `log(70)`, or undefined for any other. */
export function constantValue(formula: Formula): number | undefined {
  if (formula.kind === "number") return formula.value;
  const apply = formula.kind === "call" && ARITHMETIC.get(formula.name);
  if (!apply || formula.args.length !== apply.length) return undefined;
  const [a, b = 0] = formula.args.map(({ value }) => constantValue(value) ?? null);
  return a === null || b === null ? undefined : apply(a, b);
}

export function requireConstant(formula: Formula): number {
  const value = constantValue(formula);
  return value !== undefined && Number.isFinite(value) ? value : fail(formula.at, "Expected a finite number here.");
}
