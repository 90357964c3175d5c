/** Pieces of SVG that need no style sheet. */

import * as Plot from "@observablehq/plot";
import { parseHTML } from "linkedom";
import { escaped } from "../text.ts";

const { document } = parseHTML("<html></html>");

/** Marks within a rectangle whose corner is the origin. Their axes lie outside it. */
export function plotted(options: Plot.PlotOptions): string {
  const plot = Plot.plot({ document, margin: 0, color: { type: "identity" }, ...options });
  plot.querySelector("style")?.remove();
  const drawing = [...plot.children].map((child) => child.outerHTML).join("");
  // Plot writes coordinates to many more digits than a page can show.
  return drawing.replace(/<[^>]*>/g, (tag) =>
    tag.replace(/ (?:d|transform|c?[xy][12]?|width|height)="[^"]*"/g, (attribute) =>
      attribute.replace(/(\.\d\d)\d+(?![\de])/g, "$1"),
    ),
  );
}

export const moved = (x: number, y: number, content: string): string =>
  `<g transform="translate(${x.toFixed(1)},${y.toFixed(1)})">${content}</g>`;

export const textAt = (x: number, y: number, text: string, attributes = ""): string =>
  `<text x="${x.toFixed(1)}" y="${y.toFixed(1)}"${attributes && ` ${attributes}`}>${escaped(text)}</text>`;
