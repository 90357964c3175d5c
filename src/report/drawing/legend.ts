import * as Plot from "@observablehq/plot";
import type { Key } from "./figure.ts";
import { fitted, widthOf } from "./font.ts";
import { dotted, stroked } from "./looks.ts";
import { plotted, textAt } from "./markup.ts";

const [ROW_HEIGHT, KEY_GAP, TEXT_GAP] = [15, 11, 4];
const SWATCH_WIDTHS = { line: 26, both: 30, dot: 7, area: 14, block: 14, none: -TEXT_GAP };

function swatchOf(key: Key, x: number, y: number): Plot.Markish {
  const { swatch, colour } = key;
  const end = x + SWATCH_WIDTHS[swatch];
  if (swatch === "area" || swatch === "block")
    return Plot.rect([0], {
      x1: x,
      x2: end,
      y1: y - 5,
      y2: y + 5,
      fill: colour,
      fillOpacity: swatch === "area" ? 0.25 : 1,
    });
  return [
    swatch === "line" || swatch === "both" ? Plot.ruleY([y], { x1: x, x2: end, ...stroked(key) }) : null,
    swatch === "dot" || swatch === "both" ? Plot.dot([[(x + end) / 2, y]], dotted(key)) : null,
  ];
}

export interface Legend {
  svg: string;
  width: number;
  height: number;
}

/** Keys in centred rows, drawn by the marks that the panels use. */
export function legendOf(keys: Key[], width: number): Legend {
  const rows: { length: number; items: { key: Key; text: string; x: number }[] }[] = [];
  for (const key of keys) {
    const before = SWATCH_WIDTHS[key.swatch] + TEXT_GAP;
    const [text] = fitted(key.label, width - before);
    const length = before + widthOf(text);
    if ((rows.at(-1)?.length ?? Infinity) + KEY_GAP + length > width) rows.push({ length: -KEY_GAP, items: [] });
    const row = rows[rows.length - 1];
    row.items.push({ key, text, x: row.length + KEY_GAP });
    row.length += KEY_GAP + length;
  }
  if (rows.length === 0) return { svg: "", width, height: 0 };
  const placed = rows.flatMap(({ length, items }, row) =>
    items.map((item) => ({ ...item, x: item.x + (width - length) / 2, y: (row + 0.5) * ROW_HEIGHT })),
  );
  const height = rows.length * ROW_HEIGHT;
  const pixels = { type: "identity", axis: null } as const;
  const swatches = plotted({
    width,
    height,
    x: pixels,
    y: pixels,
    marks: placed.map(({ key, x, y }) => swatchOf(key, x, y)),
  });
  const texts = placed.map(({ key, text, x, y }) => textAt(x + SWATCH_WIDTHS[key.swatch] + TEXT_GAP, y + 4, text));
  return { svg: `<g aria-label="legend" text-anchor="start">${swatches}${texts.join("")}</g>`, width, height };
}
