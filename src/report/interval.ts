import { LINKS, type Scale } from "../maths/links.ts";
import { normalQuantile } from "../maths/normal.ts";

export const Z_95 = normalQuantile(0.975);

/** The 95% Wald interval that coverage is measured by: symmetric on the term's scale, and mapped back. */
export function waldInterval(estimate: number, error: number, scale: Scale): number[] {
  const { apply, inverse, slope } = LINKS[scale];
  return [-Z_95, Z_95].map((z) => inverse(apply(estimate) + z * error * slope(estimate)));
}
