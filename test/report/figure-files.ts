/** Reads back what a report wrote about one figure. */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DOMParser } from "linkedom";
import Papa from "papaparse";

export const fileOf = (folder, name) => readFileSync(join(folder, "figures", name));

export const dataOf = (folder, figure) =>
  Papa.parse(`${fileOf(folder, `${figure}.csv`)}`, { header: true, dynamicTyping: true, skipEmptyLines: true }).data;

export const svgOf = (folder, figure) =>
  new DOMParser().parseFromString(`${fileOf(folder, `${figure}.svg`)}`, "image/svg+xml").documentElement;

export const textsIn = (element, within = "") =>
  [...element.querySelectorAll(`${within} text`)].map(({ textContent }) => textContent);

/** The figure's own legend comes before those of its panels. */
export const legendOf = (svg) => textsIn(svg.querySelector('[aria-label="legend"]'));

/** The first panel's ticks along one axis, as values and where they stand. */
export const ticksOf = (svg, side) =>
  [...svg.querySelector(`[aria-label="${side}-axis tick label"]`).children].map((text) => ({
    value: Number(text.textContent.replaceAll("−", "-")),
    at: Number(text.getAttribute("transform").match(/[\d.-]+/g)[side === "x" ? 0 : 1]),
  }));

/** Which scale puts the first panel's ticks where they are. It needs three. */
export function scaleOf(svg, side) {
  const [first, second, ...rest] = ticksOf(svg, side);
  const last = rest.at(-1);
  const share = (second.at - first.at) / (last.at - first.at);
  const fits = (f) => Math.abs((f(second.value) - f(first.value)) / (f(last.value) - f(first.value)) - share) < 0.002;
  return Object.entries({ linear: Number, log: Math.log }).find(([, f]) => fits(f))?.[0];
}
