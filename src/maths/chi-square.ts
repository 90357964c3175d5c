import { normalDensity, normalProbability } from "./normal.ts";

/** P(χ² > x) for whole degrees of freedom, by the recurrence that adds two at a time. With none, χ² is 0. */
export function chiSquareTail(x: number, freedom: number): number {
  if (x <= 0) return 1;
  const root = Math.sqrt(x);
  const isOdd = freedom % 2 === 1;
  let tail = isOdd ? 2 * normalProbability(-root) : 0;
  let term = isOdd ? 2 * root * normalDensity(root) : Math.exp(-x / 2);
  for (let k = freedom % 2; k < freedom; k += 2) {
    tail += term;
    term *= x / (k + 2);
  }
  return tail;
}
