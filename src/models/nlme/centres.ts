/** How the kernels hold columns and responses: less a centre, taken off in float64, where float32 needs that. */

import { moments } from "../../maths/moments.ts";
import type { Column, Frame } from "./frame.ts";

export interface Location {
  /** Near the mean: a number with few binary digits, and one with few decimal digits for messages. */
  centre: number;
  rounded: number;
  spread: number;
}

/** A column is stored less its centre where rounding would otherwise change it by this share of its spread. */
const COARSE = 1e-4;
/** A response is, where it lies this many of its spreads from 0. */
const FAR_RESPONSE = 100;

/** The WGSL that reads it. */
export const columnCode = ({ level, index }: Column): string => `${level}[${index}]`;

export function locationOf(values: Float64Array): Location {
  const { mean, sd } = moments(values);
  const [centre, rounded] = [2 ** Math.floor(Math.log2(sd / 4)), 10 ** Math.ceil(Math.log10(sd))].map((unit) =>
    sd > 0 ? Math.round(mean / unit) * unit : 0,
  );
  return { centre, rounded: Number(rounded.toPrecision(15)), spread: sd || 0 };
}

/** A column's values. A law stands as two of its quantiles. */
export function valuesOf({ level, values, rowValues }: Column): Float64Array {
  if (level === "row") return rowValues instanceof Float64Array ? rowValues : Float64Array.from(rowValues);
  return Float64Array.from(values.flatMap((value) => (typeof value === "number" ? value : value.range(1))));
}

const located = new WeakMap<Column, Location & { stored: number }>();

/** `stored` is what is subtracted from the column before the kernels get it. */
export function locate(column: Column): Location & { stored: number } {
  const known = located.get(column);
  if (known) return known;
  const values = valuesOf(column);
  const location = locationOf(values);
  const isCoarse =
    column.values.every((value) => typeof value === "number") &&
    values.some((value) => Math.abs(Math.fround(value) - value) > COARSE * location.spread);
  const found = { ...location, stored: isCoarse ? location.centre : 0 };
  located.set(column, found);
  return found;
}

const locatedResponses = new WeakMap<Frame, Location[]>();

/** Of each response's observed values. */
export function responseLocations(frame: Frame): Location[] {
  const { y = [], kind } = frame.fields;
  const locations =
    locatedResponses.get(frame) ??
    frame.outline.responses.map((_, r) => {
      const all = y instanceof Float64Array ? y : Float64Array.from(y);
      return locationOf(kind ? all.filter((_, row) => kind[row] === r + 1) : r === 0 ? all : new Float64Array());
    });
  locatedResponses.set(frame, locations);
  return locations;
}

/** What is worth subtracting from a response. */
export const responseCentre = ({ centre, spread }: Location): number =>
  Math.abs(centre) > FAR_RESPONSE * spread ? centre : 0;
