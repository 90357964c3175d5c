/**
 * Two correlated effects may change the prediction in nearly the same way although no origin can be moved, as in
 * a + b × log(year). The kernels then get a′ = a + m b, with m the usual ratio of the two derivatives.
 */

import { evaluate } from "../../../formula/evaluate.ts";
import { reachable } from "../../../formula/graph.ts";
import { identity, type Matrix } from "../../../maths/matrix.ts";
import { moments } from "../../../maths/moments.ts";
import type { Frame } from "../frame.ts";
import type { Structure } from "../structure.ts";
import { Specimens } from "./specimens.ts";

const SPECIMENS = 100;
/** A ratio that varies by less than this share of itself is constant, and the data identify only one of the two. */
const CONSTANT = 1e-9;

/** The map from the kernels' (x′, 1) to the formulas' (x, 1), where a ratio lies over `far` of its spreads from 0. */
export function shearOf(
  plain: Structure,
  frame: Frame,
  far: number,
  mayTake: (q: number, r: number) => boolean,
): Matrix | undefined {
  const { gradient, inputs, dynamics, smooth } = plain;
  const pairs = [...inputs.keys()].flatMap((q) => [...inputs.keys()].map((r) => [q, r]));
  const allowed = pairs.filter(([q, r]) => smooth[q] && smooth[r] && mayTake(q, r));
  if (dynamics || allowed.length === 0) return undefined;
  const [specimens, nodes] = [new Specimens(frame), reachable(gradient)];
  const slopes = Array.from({ length: SPECIMENS }, () =>
    evaluate(
      nodes,
      Specimens.of((code) => specimens.observed(code) ?? specimens.generic()),
    ),
  );
  const shear = identity(inputs.length + 1);
  const [takers, taken] = [new Set<number>(), new Set<number>()];
  for (const [q, r] of allowed) {
    if (taken.has(q) || taken.has(r) || takers.has(r)) continue;
    const { mean, sd } = moments(Float64Array.from(slopes, (at) => at[gradient[r].id] / at[gradient[q].id]));
    if (!(Math.abs(mean) > far * sd && sd > CONSTANT * Math.abs(mean))) continue;
    shear[q][r] = -Math.fround(mean);
    takers.add(q);
    taken.add(r);
  }
  return taken.size > 0 ? shear : undefined;
}
