/** How finely the kernels tabulate and integrate, and how much room that takes. */

import { floatLiteral, Shader } from "../../engine/shader.ts";
import { gaussLegendre, legendre } from "../../maths/quadrature.ts";
import type { Interval } from "../laws/law.ts";
import { NO_DRIFT_CODE } from "./drift.ts";
import type { Source } from "./source.ts";

export const NONE = 0xffffffff;
export const MOST_STEPS = 2 ** 24;

/** The most that a subject's phasor turns between table entries. With MARGIN it gives an error under 3e-6. */
export const PHASE_STEP = Math.PI / 3;
/** Interpolation uses this many entries on each side. */
export const MARGIN = 8;
export const NODES = 16;
/** The most that an integrand turns across one panel of NODES nodes. */
const PANEL_PHASE = 14;
/** How much the growth of exp(u²v) counts against a panel, beside turning. */
const GROWTH = 8;

export const QUADRATURE = gaussLegendre(NODES);

const floats = (values: number[]): string => `array(${values.map(floatLiteral).join(", ")})`;

const taps = Array.from({ length: 2 * MARGIN }, (_, j) => j);
const lagrangeFactors = taps.map((j) => taps.reduce((product, i) => (i === j ? product : product / (j - i)), 1));
const legendreAtNodes = QUADRATURE.map(({ node }) => legendre(NODES, 2 * node - 1));

/** The most components of one mixture of `auto`. */
export const MOST_NORMALS = 14;
/** All its mixtures, of the bulk and of the outliers. */
export const NORMALS_ROOM = MOST_NORMALS * (MOST_NORMALS + 1);

/** In median distances, which are 0.67 sds of a normal law: where far outliers begin, and the largest sd without any. */
const [FENCE, LARGEST_SD] = [40, 6];

/** The kernel's bandwidths fall by quarter octaves, and its squared transform is negligible beyond this h u. */
const [BANDWIDTHS, KERNEL_REACH] = [25, 4.2];
/** In largest bandwidths: the most that the bulk of Z may span, and what the kernel's tails add. */
const [WIDEST_BULK, KERNEL_TAILS] = [200, 11];

/** The most nodes in a replicate's table for the kernel. No N values span more than √(2N) sds. */
export function kernelNodes(subjects: number): number {
  const span = Math.max(Math.sqrt(2 * subjects), (2 * FENCE) / LARGEST_SD);
  const period = Math.min(span, WIDEST_BULK) + KERNEL_TAILS;
  return Math.ceil((KERNEL_REACH * 2 ** ((BANDWIDTHS - 1) / 4) * period) / (2 * Math.PI)) + 2;
}

/** A nonnegative estimate's fine grid: its margin in radians of the slowest ripple, and its step in those of the fastest. */
export const [RIPPLE_PHASE, FINE_PHASE] = [10, 0.08];

/** The fields of `Settings` in shaders/ou/layout.wgsl that not every estimator has a use for. */
export const NO_SETTINGS = {
  ...{ ragged: 0, rows: 0, pairs: 0, largest_cutoff: 0, tables_start: 0, panel_capacity: 0 },
  ...{
    truth_centre: 0,
    truth_spacing: 0,
    truth_low: 0,
    truth_high: 0,
    truth_norm: 0,
    truth_cells: 0,
    ignores_truth: 0,
  },
};

export const densityShader = (source: Source, files: string[]): Shader =>
  Shader.of(
    ["ou/paths.wgsl", ...files],
    `${("effect" in source && source.drift?.code) || NO_DRIFT_CODE}const MOST_NORMALS = ${MOST_NORMALS}u;
const NORMALS_ROOM = ${NORMALS_ROOM}u;
const FENCE = ${floatLiteral(FENCE)};
const LARGEST_SD = ${floatLiteral(LARGEST_SD)};
const BANDWIDTHS = ${BANDWIDTHS}u;
const KERNEL_REACH = ${floatLiteral(KERNEL_REACH)};
const WIDEST_BULK = ${floatLiteral(WIDEST_BULK)};
const KERNEL_TAILS = ${floatLiteral(KERNEL_TAILS)};
const RIPPLE_PHASE = ${floatLiteral(RIPPLE_PHASE)};
const FINE_PHASE = ${floatLiteral(FINE_PHASE)};
const BRIDGE_SLOTS = ${Math.log2(MOST_STEPS) + 2}u;
const PHASE_STEP = ${floatLiteral(PHASE_STEP)};
const MARGIN = ${MARGIN}u;
const LAGRANGE_FACTORS = ${floats(lagrangeFactors)};
const NODES = ${NODES}u;
const PANEL_PHASE = ${floatLiteral(PANEL_PHASE)};
const GROWTH = ${floatLiteral(GROWTH)};
const LEGENDRE_AT_NODES = array(${QUADRATURE.map((_, n) => floats(legendreAtNodes.map((values) => values[n])))});`,
  );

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
