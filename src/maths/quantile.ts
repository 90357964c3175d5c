import { quantileSorted } from "d3-array";

/** Of sorted values, between the two nearest as R's default has it. NaN if there are none. */
export const quantile = (sorted: ArrayLike<number>, share: number): number =>
  quantileSorted(sorted as number[], share) ?? Number.NaN;
