/** Panels of dots, which several figures share. */

import * as Plot from "@observablehq/plot";
import { axisOver } from "../drawing/axes.ts";
import type { Key, Panel } from "../drawing/figure.ts";
import { BLACK, dotted, type Look, stroked } from "../drawing/looks.ts";

export const EQUALITY: Key = { label: "equality", swatch: "line", ...BLACK };

/** A frame about as tall as it is wide. */
export const square = (width: number): number => Math.min(width, 280);

export const cloud = (pairs: number[][], look: Look): Plot.Markish =>
  Plot.dot(pairs, { ...dotted(look, pairs.length > 100 ? 1.7 : 2.2), fillOpacity: 0.55, strokeOpacity: 0.7 });

/** Two values that should agree, on equal axes. */
export function equalityPanel(pairs: number[][], labels: string[], look: Look, isLog: boolean): Panel {
  const [x, y] = labels.map((label) => axisOver(pairs.flat(), { label, isLog }));
  const diagonal = x.domain.map((end) => [end, end]);
  return { x, y, marks: [Plot.line(diagonal, stroked(BLACK)), cloud(pairs, look)] };
}
