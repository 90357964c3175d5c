/** A law's density as a cubic on each of some cells, which is how shaders/models/laws/cells.wgsl integrates against it. */

import { remembered } from "../../collections.ts";
import type { Workspace } from "../../engine/workspace.ts";
import { gaussLegendre, legendre } from "../../maths/quadrature.ts";
import { type Interval, Law } from "./law.ts";

/** Cells start out ending at each component's quantiles, so many sds out. */
const QUANTILES = [-6, -4.5, -3, -1.5, 0, 1.5, 3, 4.5, 6];
/** The mass that a cell's cubic may misplace, and that of a cell which is left out. */
const [MISPLACED_MASS, NEGLIGIBLE_MASS] = [3e-6, 1e-9];
const MOST_HALVINGS = 50;

const RULE = gaussLegendre(8).map(({ node, weight }) => ({
  node,
  weights: legendre(5, 2 * node - 1).map((value, n) => (2 * n + 1) * weight * value),
}));

function cellsOver(law: Law, [low, high]: Interval, halvings = 0): Record<string, number>[] {
  const width = high - low;
  const heights = RULE.map(({ node }) => width * law.density(low + node * width));
  const [mass, c1, c2, c3, c4, c5] = RULE[0].weights.map((_, n) =>
    RULE.reduce((sum, { weights }, q) => sum + weights[n] * heights[q], 0),
  );
  if (Math.abs(c4) + Math.abs(c5) > MISPLACED_MASS && halvings < MOST_HALVINGS) {
    const middle = low + width / 2;
    return [...cellsOver(law, [low, middle], halvings + 1), ...cellsOver(law, [middle, high], halvings + 1)];
  }
  return mass > NEGLIGIBLE_MASS ? [{ low, width, mass, c1, c2, c3 }] : [];
}

const known = new WeakMap<Law, { cells: Record<string, number>[]; norm: number }>();

/** With the integral of its squared density. */
export const cellsOfLaw = (law: Law) =>
  remembered(known, law, () => ({ cells: cellsOf(law), norm: law.squaredNorm() }));

/** Gives a workspace a law's cells, measured from `origin`. */
export function setCells(workspace: Workspace, law: Law | undefined, origin: number): void {
  const { cells, norm } = law ? cellsOfLaw(law) : { cells: [], norm: 0 };
  workspace.set("law", { cells: cells.length, squared_norm: norm });
  workspace.set(
    "cells",
    cells.map((cell) => ({ ...cell, low: cell.low - origin })),
  );
}

/** In increasing order. */
function cellsOf(law: Law): Record<string, number>[] {
  const parts = law.components.map((component) => {
    const alone = new Law([component]);
    const ends = component.family === "uniform" ? alone.range(1) : QUANTILES.map((z) => alone.range(z)[Number(z > 0)]);
    return { component, ends };
  });
  const edges = [...new Set(parts.flatMap(({ ends }) => ends))].sort((a, b) => a - b);
  return edges.slice(1).flatMap((high, i) => {
    const present = parts.filter(({ ends }) => ends[0] < high && ends[ends.length - 1] > edges[i]);
    return cellsOver(new Law(present.map(({ component }) => component)), [edges[i], high]);
  });
}
