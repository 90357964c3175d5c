/** Finds the room for a figure's panels and all their text, at a given size. */

import { max, range, sum } from "d3-array";
import { InputError } from "../../errors.ts";
import { horizontalTicks, OVERHANG, type Ticks, verticalTicks } from "./axes.ts";
import type { Figure, Panel } from "./figure.ts";
import { fitted, LINE_HEIGHT } from "./font.ts";
import { type Legend, legendOf } from "./legend.ts";

/** Text of 11 pixels is then 7.8 points, whatever the figure's size. */
export const PIXELS_PER_MM = 4;
/** A journal's page, and what one plain panel gets, in millimetres. */
const [USUAL_WIDTH, SINGLE_WIDTH] = [180, 120];
const [EDGE, ROW_GAP, LABEL_ROOM, SMALLEST_FRAME] = [2, 4, LINE_HEIGHT + 3, 20];

export interface Size {
  /** In millimetres. */
  width?: number;
  height?: number;
  columns?: number;
}

/** A panel, with the corner of its frame and what stands around that. */
export interface Placed {
  panel: Panel;
  left: number;
  top: number;
  heading: { text: string; isBold: boolean }[];
  legend: Legend;
  xTicks: Ticks;
  yTicks: Ticks;
  /** Absent where a neighbour's serves. */
  xLabel?: { text: string; distance: number };
  yLabel?: { text: string; distance: number };
}

export interface Layout {
  width: number;
  height: number;
  frame: { width: number; height: number };
  legend: Legend;
  panels: Placed[];
  footer?: ReturnType<NonNullable<Figure["footer"]>> & { top: number };
}

const NO_TICKS: Ticks = { texts: new Map(), depth: 0 };

const usualHeight = (width: number): number => Math.min(0.72 * width, 100 + 0.35 * width, 260);

/** The margins of so many columns of frames of some height. Names and labels that repeat along a row stand once. */
function marginsOf({ panels }: Figure, width: number, columns: number, height: number) {
  const repeats = (i: number, of: (panel: Panel) => unknown): boolean =>
    i % columns > 0 && `${of(panels[i])}` === `${of(panels[i - 1])}`;
  const ticks = panels.map(({ y }, i) =>
    y.names && repeats(i, ({ y }) => y.names) ? NO_TICKS : verticalTicks(y, height, Math.min(0.42 * width, 230)),
  );
  const labels = panels.map(({ y }, i) => (repeats(i, ({ y }) => y.label) ? undefined : y.label));
  const inColumns = range(columns).map((column) => range(column, panels.length, columns));
  const depths = inColumns.map((own) => max(own, (i) => ticks[i].depth) ?? 0);
  const lefts = inColumns.map((own, column) =>
    Math.max(OVERHANG, depths[column] + (own.some((i) => labels[i]) ? LABEL_ROOM : 0)),
  );
  const frame = Math.floor((width - EDGE - sum(lefts)) / columns - OVERHANG - 1);
  return { ticks, labels, depths, lefts, frame };
}

function columnsOf(figure: Figure, width: number): number {
  const { panels, narrowest = 88, height = usualHeight } = figure;
  const most = Math.min(figure.columns, panels.length);
  const fitting = range(most, 1, -1).filter(
    (columns) => marginsOf(figure, width, columns, height(width / columns - 40)).frame >= narrowest,
  );
  return fitting[0] ?? 1;
}

export function layoutOf(figure: Figure, size: Size): Layout {
  const { panels, name } = figure;
  const isPlain = panels.length === 1 && !figure.footer && !panels[0].y.names;
  const width = Math.round(PIXELS_PER_MM * (size.width ?? (isPlain ? SINGLE_WIDTH : USUAL_WIDTH)));
  const columns = Math.min(size.columns ?? columnsOf(figure, width), panels.length);
  const heightAt = figure.height ?? usualHeight;
  let frameHeight = Math.round(heightAt(marginsOf(figure, width, columns, heightAt(width / columns - 40)).frame));
  const attempt = (): Layout => {
    const layout = arranged(figure, width, columns, Math.max(frameHeight, SMALLEST_FRAME));
    if (Math.min(layout.frame.width, frameHeight) >= SMALLEST_FRAME) return layout;
    throw new InputError(
      `The figure ${name} has no room for its ${panels.length} panels at that size. Make it larger, or choose fewer terms, methods or levels.`,
    );
  };
  let layout = attempt();
  if (size.height === undefined) return layout;
  const height = Math.round(PIXELS_PER_MM * size.height);
  // The ticks change with the frames' height, and the lines of text with the ticks.
  for (let pass = 0; pass < 3; pass++) {
    frameHeight += Math.floor((height - layout.height) / Math.ceil(panels.length / columns));
    layout = attempt();
  }
  return { ...layout, height: Math.max(height, layout.height) };
}

function arranged(figure: Figure, width: number, columns: number, height: number): Layout {
  const { panels } = figure;
  const { ticks, labels, depths, lefts, frame: room } = marginsOf(figure, width, columns, height);
  const frame = Math.max(room, SMALLEST_FRAME - 1);
  const span = frame + 2 * OVERHANG - 4;
  const legend = legendOf(figure.legend ?? [], width - 2 * EDGE);
  const placed: Placed[] = [];
  let bottom = legend.height + EDGE;
  for (const start of range(0, panels.length, columns)) {
    const row = panels.slice(start, start + columns).map((panel, column) => {
      const below = panels[start + columns + column];
      return {
        ...{ panel, yTicks: ticks[start + column], xTicks: horizontalTicks(panel.x, frame) },
        left: EDGE + sum(lefts.slice(0, column + 1)) + column * (frame + OVERHANG + 1),
        legend: legendOf(panel.legend ?? [], span),
        heading: (panel.heading ?? [])
          .filter(Boolean)
          .flatMap((line, i) => fitted(line, span, 2, i === 0).map((text) => ({ text, isBold: i === 0 }))),
        across: below?.x.label === panel.x.label ? undefined : panel.x.label,
      };
    });
    const top = bottom + 5 + (max(row, ({ heading, legend }) => heading.length * LINE_HEIGHT + legend.height) ?? 0);
    const depth = max(row, ({ xTicks }) => xTicks.depth) ?? 0;
    for (const [column, { across, ...each }] of row.entries()) {
      const up = labels[start + column];
      placed.push({
        ...{ ...each, top },
        xLabel: across ? { text: fitted(across, span)[0], distance: depth + LINE_HEIGHT } : undefined,
        yLabel: up ? { text: fitted(up, height + 2 * OVERHANG)[0], distance: depths[column] + 6 } : undefined,
      });
    }
    bottom = top + height + depth + (row.some(({ across }) => across) ? LABEL_ROOM : 0) + ROW_GAP;
  }
  const footer = figure.footer && { ...figure.footer(frame), top: bottom };
  return {
    ...{ width, height: bottom + (footer?.height ?? 0) + EDGE, frame: { width: frame, height } },
    ...{ legend, panels: placed, footer },
  };
}
