/** Draws a figure as one SVG of a physical size, with panels by Observable Plot. */

import * as Plot from "@observablehq/plot";
import { range } from "d3-array";
import { escaped } from "../text.ts";
import type { Ticks } from "./axes.ts";
import type { Axis, Figure } from "./figure.ts";
import { FONT_SIZE, LINE_HEIGHT } from "./font.ts";
import { type Layout, layoutOf, PIXELS_PER_MM, type Placed, type Size } from "./layout.ts";
import { moved, plotted, textAt } from "./markup.ts";

export interface Drawing {
  title: string;
  svg: string;
  /** In millimetres. */
  width: number;
  height: number;
}

const scaleOf = ({ domain, isLog, inset }: Axis): Plot.ScaleOptions => ({
  ...{ domain, inset, axis: null },
  type: isLog ? "log" : "linear",
});

const tickOptions = ({ texts }: Ticks) =>
  ({
    label: null,
    tickSize: 3,
    tickPadding: 3,
    clip: false,
    text: (at: number) => texts.get(at)?.join("\n"),
  }) as const;

function panelSvg(placed: Placed, { width, height }: Layout["frame"]): string {
  const { panel, heading, legend, xTicks, yTicks, xLabel, yLabel } = placed;
  const turned = { tickRotate: -90, textAnchor: "end", lineAnchor: "middle", tickPadding: 6 } as const;
  const marks = plotted({
    ...{ width, height, x: scaleOf(panel.x), y: scaleOf(panel.y), clip: panel.isClipped },
    marks: [
      Plot.ruleY(range(0.5, (panel.y.names?.length ?? 0) - 1), { stroke: "#e4e4e4", strokeWidth: 0.6 }),
      ...panel.marks,
      Plot.frame({ stroke: "#999", strokeWidth: 0.6, clip: false }),
      Plot.axisX([...xTicks.texts.keys()], { ...tickOptions(xTicks), ...(xTicks.isTurned && turned) }),
      Plot.axisY([...yTicks.texts.keys()], tickOptions(yTicks)),
    ],
  });
  const texts = [
    ...heading.map(({ text, isBold }, line) => {
      const rise = legend.height + 4 + (heading.length - 1 - line) * LINE_HEIGHT;
      return textAt(width / 2, -rise, text, isBold ? 'font-weight="bold"' : "");
    }),
    legend.svg && moved((width - legend.width) / 2, -legend.height - 1, legend.svg),
    xLabel && textAt(width / 2, height + xLabel.distance, xLabel.text),
    yLabel && textAt(-height / 2, -yLabel.distance, yLabel.text, 'transform="rotate(-90)"'),
  ];
  return moved(placed.left, placed.top, marks + texts.join(""));
}

export function drawingOf(figure: Figure, size: Size): Drawing {
  const { width, height, frame, legend, panels, footer } = layoutOf(figure, size);
  const parts = [moved((width - legend.width) / 2, 0, legend.svg), ...panels.map((panel) => panelSvg(panel, frame))];
  if (footer) {
    const [{ panel, left }] = panels;
    const scales = { x: scaleOf(panel.x), y: { type: "identity", axis: null } } as const;
    parts.push(
      moved(left, footer.top, plotted({ ...scales, width: frame.width, height: footer.height, marks: footer.marks })),
    );
  }
  const drawn = { title: figure.title, width: width / PIXELS_PER_MM, height: height / PIXELS_PER_MM };
  const root = [
    `xmlns="http://www.w3.org/2000/svg" width="${drawn.width}mm" height="${drawn.height}mm" viewBox="0 0 ${width} ${height}"`,
    `font-family="Helvetica, Arial, Arimo, sans-serif" font-size="${FONT_SIZE}" text-anchor="middle" fill="#000" color="#000" role="img"`,
  ];
  const ground = `<rect width="${width}" height="${height}" fill="#fff"/>`;
  return {
    ...drawn,
    svg: `<svg ${root.join(" ")}><title>${escaped(figure.title)}</title>${ground}${parts.join("")}</svg>`,
  };
}
