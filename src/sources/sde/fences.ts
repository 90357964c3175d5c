import type { Interval } from "../../models/laws/law.ts";

/** In median distances from the median. A grid of the usual size that went further would miss the bulk's shape. */
const FARTHEST = 100;

/** Where some sorted values end but for far outliers: twice as far out as the middle 96% of the others are wide. */
export function fencesOf(sorted: Float64Array): Interval {
  const median = sorted[sorted.length >> 1];
  const distances = sorted
    .map((value) => Math.abs(value - median))
    .filter((distance) => distance > 0)
    .sort();
  const reach = FARTHEST * (distances[distances.length >> 1] ?? 0);
  const near = within(sorted, [median - reach, median + reach]);
  const tail = Math.floor(0.02 * near.length);
  const [low, high] = [near[tail], near[near.length - 1 - tail]];
  return [low - 2 * (high - low), high + 2 * (high - low)];
}

export const within = (values: Float64Array, [low, high]: Interval): Float64Array =>
  values.filter((value) => value >= low && value <= high);
