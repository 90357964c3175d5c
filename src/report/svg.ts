/** Sets panels of Observable Plot side by side in one SVG that needs no style sheet, with a legend. */

import * as Plot from "@observablehq/plot";
import { parseHTML } from "linkedom";
import { printable } from "./text.ts";

export interface Panel extends Plot.PlotOptions {
  heading?: string;
}

export interface Key {
  label: string;
  colour: string;
  shape?: "line" | "dashed" | "dot" | "area" | "block";
}

export interface Figure {
  /** Of its file. */
  name: string;
  title: string;
  caption: string;
  panels: Panel[];
  columns: number;
  /** Of each panel. */
  height?: number;
  legend?: Key[];
}

/** The first eight are Okabe and Ito's, which stay apart for colour-blind readers. */
const COLOURS = [
  "#0072b2",
  "#d55e00",
  "#009e73",
  "#cc79a7",
  "#e69f00",
  "#56b4e9",
  "#777777",
  "#000000",
  "#882255",
  "#999933",
  "#332288",
  "#8c510a",
];
export const MOST_SERIES = COLOURS.length;
export const colourOf = (index: number): string => COLOURS[index % COLOURS.length];

export const WIDTH = 760;
const [HEADING_HEIGHT, LEGEND_HEIGHT, ROW_GAP] = [16, 20, 8];
/** About that of a character of 11 px Helvetica. */
export const CHARACTER_WIDTH = 5.9;

const { document } = parseHTML("<html></html>");

export const escaped = (text: unknown): string =>
  printable(`${text}`).replace(
    /[&<>"'\ufffe\uffff]/g,
    (character) => `&#${character < "\ufffe" ? character.charCodeAt(0) : 32};`,
  );

/** Keeps both ends, since labels often differ only at one. */
export function shortened(text: unknown, most: number): string {
  // A set of keys is stored as JSON, and a long law is still clear without its spaces and most of its arguments' names.
  const plain = printable(`${text}`).replace(/^[[{].*[\]}]$/, (json) =>
    json.replace(/[{}"]/g, "").replace(/:/g, " ").replace(/,/g, ", "),
  );
  const characters = [...(plain.length > most ? plain.replace(/(?<=\((?:[^()]*, )?)(?!rate)\w+ = | \*/g, "") : plain)];
  if (characters.length <= most) return characters.join("");
  return `${characters.slice(0, Math.ceil(most / 2)).join("")}…${characters.slice(1 - Math.floor(most / 2)).join("")}`;
}

/** Plot's own format would write 0.00001 in full and 20000 as 20,000. */
const tick = (value: unknown): string => {
  if (typeof value !== "number") return `${value}`;
  const size = Math.abs(value);
  const number = Number(value.toPrecision(8));
  return (size > 0 && (size < 1e-3 || size >= 1e6) ? number.toExponential().replace("+", "") : `${number}`).replace(
    /^-/,
    "−",
  );
};

/** A log scale for some positive values, with at most five round ticks. */
export function logScale(values: number[]): Plot.ScaleOptions {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const first = Math.floor(Math.log10(low));
  const decades = Array.from({ length: Math.ceil(Math.log10(high)) - first + 1 }, (_, i) => 10 ** (first + i));
  const choices = [[1, 2, 5], [1, 3], [1]].map((leads) =>
    decades.flatMap((decade) => leads.map((lead) => lead * decade)).filter((at) => at >= low && at <= high),
  );
  const ticks =
    choices.find(({ length }) => length <= 4) ??
    choices[2].filter((_, i, { length }) => i % Math.ceil(length / 4) === 0);
  return ticks.length < 2 ? {} : { type: "log", ticks };
}

function panelSvg(
  { heading = "", x, y, marks = [], ...options }: Panel,
  left: number,
  top: number,
  width: number,
  height: number,
  lines: number,
): string {
  const axis = { labelArrow: "none", labelAnchor: "center", tickSize: 3 } as const;
  const marginLeft = options.marginLeft ?? (y?.label ? 58 : 48);
  const plot = Plot.plot({
    ...{
      document,
      width,
      height: height - lines * HEADING_HEIGHT - ROW_GAP,
      marginTop: 6,
      marginRight: 16,
      marginBottom: x?.label ? 38 : 22,
      marginLeft,
    },
    x: { ...axis, label: null, tickSpacing: 62, tickFormat: tick, ...x },
    y: { ...axis, label: null, tickSpacing: 34, tickFormat: tick, ...y },
    marks: [Plot.frame({ stroke: "#999", strokeWidth: 0.6 }), ...marks],
    ...options,
  });
  plot.querySelector("style")?.remove();
  const drawing = [...plot.children].map((child) => child.outerHTML).join("");
  const middle = (marginLeft + width - 16) / 2;
  const most = Math.floor((2 * Math.min(middle, width - middle)) / (1.1 * CHARACTER_WIDTH));
  const headings = heading
    .split("\n")
    .map(
      (line, i) =>
        `<text x="${middle}" y="${(i + 1) * HEADING_HEIGHT - 2}"${i === 0 ? ' font-weight="bold"' : ""}>${escaped(shortened(line, most))}</text>`,
    );
  // Plot writes coordinates to many more digits than a page can show.
  const compact = drawing.replace(/ (?:d|transform|c?[xy][12]?|width|height)="[^"]*"/g, (attribute) =>
    attribute.replace(/(\.\d)\d+(?![\de])/g, "$1"),
  );
  return `<g transform="translate(${left},${top})">${headings.join("")}<g transform="translate(0,${lines * HEADING_HEIGHT})">${compact}</g></g>`;
}

function legendSvg(keys: Key[], width: number): { svg: string; height: number } {
  let [x, y] = [48, 0];
  const items = keys.map(({ label, colour, shape = "line" }) => {
    const text = shortened(label, 50);
    const length = 42 + text.length * CHARACTER_WIDTH;
    if (x > 48 && x + length > width) [x, y] = [48, y + LEGEND_HEIGHT];
    const swatch = {
      line: `<path d="M0,0h20" stroke="${colour}" stroke-width="2"/>`,
      dashed: `<path d="M0,0h20" stroke="${colour}" stroke-width="1.5" stroke-dasharray="4 3"/>`,
      dot: `<circle cx="14" r="3" fill="${colour}"/>`,
      block: `<rect y="-5" width="20" height="10" fill="${colour}"/>`,
      area: `<rect y="-5" width="20" height="10" fill="${colour}" fill-opacity="0.25"/>`,
    }[shape];
    const item = `<g transform="translate(${x.toFixed()},${y + 10})">${swatch}<text x="25" y="4" text-anchor="start">${escaped(text)}</text></g>`;
    x += length;
    return item;
  });
  return { svg: items.join(""), height: keys.length > 0 ? y + LEGEND_HEIGHT + 2 : 0 };
}

export function svgOf({ title, panels, columns: wanted, legend = [], height: given }: Figure): string {
  const columns = Math.min(wanted, panels.length);
  const width = columns === 1 && (panels[0].marginLeft ?? 0) < 150 ? 560 : Math.floor(WIDTH / columns);
  const lines = Math.max(...panels.map(({ heading }) => (heading ? heading.split("\n").length : 0)));
  const height = (given ?? [330, 250, 190, 150][columns - 1]) + ROW_GAP + lines * HEADING_HEIGHT;
  const key = legendSvg(legend, columns * width);
  const body = panels.map((panel, i) =>
    panelSvg(panel, (i % columns) * width, key.height + Math.floor(i / columns) * height, width, height, lines),
  );
  const [w, h] = [columns * width, key.height + Math.ceil(panels.length / columns) * height + 2];
  const font =
    'font-family="Helvetica, Arial, sans-serif" font-size="11" text-anchor="middle" fill="#000" color="#000"';
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${w}" height="${h}" viewBox="0 0 ${w} ${h}" ${font} role="img"><title>${escaped(title)}</title><rect width="${w}" height="${h}" fill="#fff"/>${key.svg}${body.join("")}</svg>`;
}
