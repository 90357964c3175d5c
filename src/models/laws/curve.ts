/** A density that is given at some points. It is linear between them, and 0 beyond them. */

import { bisectRight } from "d3-array";
import { gaussLegendre } from "../../maths/quadrature.ts";
import { cellsOfLaw } from "./cells.ts";
import type { Law } from "./law.ts";

export interface Curve {
  /** In increasing order. Two equal points make a jump. */
  x: number[];
  density: number[];
}

/** Exact for a line times a cubic. */
const RULE = gaussLegendre(3);

/** On the segment that ends at point i. */
const along = ({ x, density }: Curve, i: number, point: number): number =>
  density[i - 1] + ((density[i] - density[i - 1]) * (point - x[i - 1])) / (x[i] - x[i - 1]);

export function heightOf(curve: Curve, point: number): number {
  const i = bisectRight(curve.x, point);
  if (i === curve.x.length && point === curve.x[i - 1]) return curve.density[i - 1];
  return i === 0 || i === curve.x.length ? 0 : along(curve, i, point);
}

/** The integral of its squared distance from a law's density. */
export function squaredDistance(curve: Curve, law: Law): number {
  const { x, density } = curve;
  const { cells, norm } = cellsOfLaw(law);
  let sum = norm;
  for (let i = 1; i < x.length; i++)
    sum += ((x[i] - x[i - 1]) * (density[i - 1] ** 2 + density[i - 1] * density[i] + density[i] ** 2)) / 3;
  for (const { low, width, mass, c1, c2, c3 } of cells) {
    for (let i = Math.max(bisectRight(x, low), 1); i < x.length && x[i - 1] < low + width; i++) {
      const [from, to] = [Math.max(x[i - 1], low), Math.min(x[i], low + width)];
      for (const { node, weight } of to > from ? RULE : []) {
        const point = from + node * (to - from);
        const u = (2 * (point - low)) / width - 1;
        const truth = (mass + c1 * u + c2 * (1.5 * u * u - 0.5) + c3 * u * (2.5 * u * u - 1.5)) / width;
        sum -= 2 * weight * (to - from) * truth * along(curve, i, point);
      }
    }
  }
  return Math.max(sum, 0);
}
