/** Whether a file's column holds numbers or the levels of a factor. */

import { isMissing, parseNumber } from "../../../data/table.ts";
import { byCodePoint } from "../../../models/nlme/frame.ts";

/** A level that stands for several numbers, as in 3+, >=65 or 1-2. */
const GROUPED_LEVEL = /^(\d+\s*\+|[<>≤≥]=?\s*\d+|\d+\s*[-–]\s*\d+)$/;
const MOST_NUMBERED_LEVELS = 12;

const isNumber = (cell: string): boolean => !Number.isNaN(parseNumber(cell));

/**
 * The levels among some cells, with the reference first, or undefined for numbers. Any other word among numbers is a
 * mistake, and does not make a column categorical.
 */
export function labelsAmong(cells: Iterable<string>, isFactor: boolean): string[] | undefined {
  const labels = new Set<string>();
  let numbers = 0;
  for (const cell of cells) {
    if (labels.has(cell) || isMissing(cell)) continue;
    labels.add(cell);
    if (isNumber(cell) && (++numbers > MOST_NUMBERED_LEVELS || !/^\d+$/.test(cell)) && !isFactor) return undefined;
  }
  if (numbers === 0) return [...labels].sort(byCodePoint);
  const words = [...labels].filter((label) => !isNumber(label));
  if (!isFactor && (words.length === 0 || !words.every((word) => GROUPED_LEVEL.test(word)))) return undefined;
  return [...labels].sort((a, b) => placeOf(a) - placeOf(b) || byCodePoint(a, b));
}

/** Levels go by their numbers, after words such as "placebo". */
function placeOf(label: string): number {
  const value = isNumber(label) ? parseNumber(label) : Number.parseFloat(label.replace(/^[>≥]=?/, ""));
  return Number.isNaN(value) ? -Number.MAX_VALUE : value;
}
