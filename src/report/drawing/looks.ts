/** How series are told apart: by dash and shape as well as colour, so that a figure survives grey print. */

import type * as Plot from "@observablehq/plot";

export interface Look {
  colour: string;
  dash?: string;
  thickness?: number;
  symbol?: Plot.SymbolName;
  isHollow?: boolean;
}

/** The first eight are Okabe and Ito's, which stay apart for colour-blind readers. */
const COLOURS = [
  ...["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#777777", "#000000"],
  ...["#882255", "#999933", "#332288", "#8c510a"],
];
const DASHES = [undefined, "6 3", "1.5 2.5", "7 2.5 1.5 2.5", "3 2", "11 3", "6 2 1.5 2 1.5 2"];
const SYMBOLS: Plot.SymbolName[] = ["circle", "triangle", "square", "diamond", "cross", "wye"];

export const MOST_SERIES = COLOURS.length;

export const colourOf = (index: number): string => COLOURS[index % COLOURS.length];

export const lookOf = (index: number): Look => ({
  colour: colourOf(index),
  dash: DASHES[index % DASHES.length],
  symbol: SYMBOLS[index % SYMBOLS.length],
  isHollow: index % MOST_SERIES >= SYMBOLS.length,
});

export const BLACK: Look = { colour: "#000", thickness: 1 };
export const TRUTH: Look = { ...BLACK, dash: "4 3" };
export const GUIDE: Look = { colour: "#888", thickness: 0.8 };
export const DASHED_GUIDE: Look = { ...GUIDE, dash: "4 3" };

/** Viridis, from light to dark. */
export const SHADES = ["#fde725", "#7ad151", "#22a884", "#2a788e", "#414487", "#440154"];

/** Options of a line or a rule. */
export const stroked = ({ colour, dash, thickness = 1.3 }: Look) =>
  ({ stroke: colour, strokeDasharray: dash, strokeWidth: thickness, strokeLinecap: "butt" }) as const;

/** Options of dots. */
export const dotted = ({ colour, symbol, isHollow }: Look, r = 2.6) =>
  ({ r, symbol, fill: isHollow ? "#fff" : colour, stroke: colour, strokeWidth: isHollow ? 1 : 0.4 }) as const;
