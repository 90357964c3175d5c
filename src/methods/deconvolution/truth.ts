/** What the kernels need to know of the true law, worked out once in float64. */

import type { Fields } from "../../engine/records.ts";
import { gaussLegendre } from "../../maths/quadrature.ts";
import type { Interval, Law } from "../../models/laws/law.ts";
import type { Pair } from "./collection.ts";
import { entriesFor, MARGIN, PHASE_STEP, QUADRATURE } from "./resolution.ts";

/** In standard deviations: the table resolves the law out to the first, and the panels out to the second. */
const [TABLE_TAIL, PANEL_TAIL] = [4.5, 3.1];

/** An estimate's ripples are negligible this many radians of its cut-off from the data. */
const RIPPLES_END = 3e4;

const SHORT_RULE = gaussLegendre(4);

/** What of the true law a deconvolution estimate can overlap. The rest adds only its norm to the ISE. */
export interface NearTruth {
  law: Law;
  /** What its table resolves, and what the panels do. */
  tabulated: Interval;
  integrated: Interval;
  /** Of the whole law. */
  squaredNorm: number;
}

/** `data` holds the Z, and `cutoff` is the largest. */
export function nearTruth(whole: Law, data: Interval, cutoff: number): NearTruth {
  const [from, to] = [data[0] - RIPPLES_END / cutoff, data[1] + RIPPLES_END / cutoff];
  const law = whole.near([from, to]);
  const rangeAt = (tail: number): Interval =>
    law.components.length === 0 ? data : (law.range(tail).map((end) => Math.min(Math.max(end, from), to)) as Interval);
  return { law, tabulated: rangeAt(TABLE_TAIL), integrated: rangeAt(PANEL_TAIL), squaredNorm: whole.squaredNorm() };
}

/** The characteristic function, laid out as shaders/methods/deconvolution/characteristic.wgsl lays out an empirical one. */
export function truthTable(
  { law, tabulated: [low, high], integrated, squaredNorm }: NearTruth,
  origin: number,
  reach: number,
): { table: Float32Array; settings: Fields } {
  const [centre, radius] = [(low + high) / 2, Math.max((high - low) / 2, 1 / reach)];
  const spacing = PHASE_STEP / radius;
  const table = new Float32Array(2 * entriesFor(reach, radius));
  for (let entry = 0; 2 * entry < table.length; entry++) {
    const [real, imaginary] = law.characteristic(Math.abs(entry - MARGIN) * spacing, centre);
    table.set([real, entry < MARGIN ? -imaginary : imaginary], 2 * entry);
  }
  const [truth_low, truth_high] = integrated.map((end) => end - origin);
  return {
    table,
    settings: {
      truth_centre: centre - origin,
      truth_spacing: spacing,
      truth_low,
      truth_high,
      truth_norm: squaredNorm,
    },
  };
}

/** ‖f − f_m‖² = ‖f‖² − (1/π)∫₀ᵐ|f*|² at each of some increasing cut-offs. */
export function squaredBiases({ law, tabulated: [low, high], squaredNorm }: NearTruth, cutoffs: number[]): number[] {
  const { middle } = law;
  let remainder = squaredNorm;
  return cutoffs.map((cutoff, i) => {
    const from = cutoffs[i - 1] ?? 0;
    const phase = (cutoff - from) * (high - low);
    const panels = Math.ceil(phase / 20);
    const width = (cutoff - from) / panels;
    for (let panel = 0; panel < panels; panel++) {
      for (const { node, weight } of phase < 1 ? SHORT_RULE : QUADRATURE) {
        const [real, imaginary] = law.characteristic(from + (panel + node) * width, middle);
        remainder -= (width * weight * (real * real + imaginary * imaginary)) / Math.PI;
      }
    }
    return Math.max(remainder, 0);
  });
}

/** The variance term of the risk bound, (m/πN)∫₀¹ exp(m²v t²) dt, by its power series. */
export function varianceBound({ m, noiseVariance }: Pair, subjects: number): number {
  let integral = 0;
  for (let n = 0, term = 1; term > 1e-17 * integral; term *= (m * m * noiseVariance) / ++n)
    integral += term / (2 * n + 1);
  return (m * integral) / (Math.PI * subjects);
}
