/** How finely the kernels tabulate and integrate, and how much room that takes. */

import { Shader } from "../../engine/shader.ts";
import { transposed } from "../../maths/matrix.ts";
import { gaussLegendre, legendre } from "../../maths/quadrature.ts";
import type { Interval } from "../../models/laws/law.ts";

export const { MARGIN, PHASE_STEP, NODES, PANEL_PHASE, GROWTH, RIPPLE_PHASE, FINE_PHASE } = Shader.of([
  "methods/deconvolution/resolution.wgsl",
]).constants;

export const QUADRATURE = gaussLegendre(NODES);

const taps = Array.from({ length: 2 * MARGIN }, (_, j) => j);
let shader: Shader | undefined;

export function deconvolutionShader(): Shader {
  shader ??= Shader.of(["methods/deconvolution/selection.wgsl", "methods/deconvolution/nonnegative.wgsl"], {
    LAGRANGE_FACTORS: taps.map((j) => taps.reduce((product, i) => (i === j ? product : product / (j - i)), 1)),
    LEGENDRE_AT_NODES: transposed(QUADRATURE.map(({ node }) => legendre(NODES - 1, 2 * node - 1))),
  });
  return shader;
}

export interface Stop {
  time: number;
  noiseVariance: number;
  reach: number;
}

/** Room for one replicate: entries in each stop's table, panels, and points of a fine grid. Results do not depend on it. */
export interface Capacity {
  entries: number;
  panels: number;
  finePoints: number;
}

export const entriesFor = (reach: number, radius: number): number =>
  Math.ceil((reach * radius + PANEL_PHASE / 2 + 2) / PHASE_STEP) + 2 * MARGIN + 4;

export function capacityFor(stops: Stop[], spreadAt: (stop: Stop) => Interval): Omit<Capacity, "finePoints"> {
  const byReach = stops.toSorted((a, b) => b.reach - a.reach);
  let [entries, phase, low, high, growth] = [0, 0, Infinity, -Infinity, 0];
  for (const [i, stop] of byReach.entries()) {
    const spread = spreadAt(stop);
    [low, high] = [Math.min(low, spread[0]), Math.max(high, spread[1])];
    growth = Math.max(growth, GROWTH * Math.max(stop.noiseVariance * stop.reach, 1 / stop.reach));
    entries = Math.max(entries, entriesFor(stop.reach, (spread[1] - spread[0]) / 2));
    phase += (stop.reach - (byReach[i + 1]?.reach ?? 0)) * (high - low + growth);
  }
  // A panel takes its width from its lower edge, where integrands turn fastest.
  return { entries, panels: Math.ceil((1.3 * phase) / PANEL_PHASE) + 2 };
}
