/** Real data repeat values for two reasons: a subject is there twice, as in a resample, or values were rounded. */

import { fencesOf, within } from "./fences.ts";

export interface Ties {
  /** The variance of an estimate, over what it would be from as many independent subjects. */
  multiplicity: number;
  /** The step to which the values seem rounded, or 0. */
  rounding: number;
}

/** Values are tied within this share of their mean gap, and gaps are equal within this share of their own size. */
const [SAME_VALUE, SAME_GAP] = [2e-4, 1e-3];

interface Tally {
  value: number;
  count: number;
}

function talliesOf(sorted: Float64Array): Tally[] {
  const tolerance = (SAME_VALUE * (sorted[sorted.length - 1] - sorted[0])) / sorted.length;
  const tallies: Tally[] = [];
  for (const value of sorted) {
    const last = tallies.at(-1);
    if (last && value - last.value <= tolerance) last.count++;
    else tallies.push({ value, count: 1 });
  }
  return tallies;
}

const isSame = (gap: number, step: number): boolean => Math.abs(gap - step) <= SAME_GAP * step;

/** The gap between most pairs of neighbours, if one has the majority. Boyer and Moore's vote finds its only candidate. */
function commonGap(tallies: Tally[]): number {
  const gaps = tallies
    .slice(1)
    .map(({ value, count }, i) => ({ gap: value - tallies[i].value, pairs: count * tallies[i].count }));
  let [step, lead] = [0, 0];
  for (const { gap, pairs } of gaps) {
    lead += isSame(gap, step) ? pairs : -pairs;
    if (lead < 0) [step, lead] = [gap, -lead];
  }
  const majority = gaps.reduce((sum, { gap, pairs }) => sum + (isSame(gap, step) ? pairs : -pairs), 0);
  // In a small sample one gap may have it by chance.
  return majority > 0 && gaps.filter(({ gap }) => isSame(gap, step)).length > 1 ? step : 0;
}

export function tiesIn(values: Float64Array): Ties {
  const all = values.toSorted();
  const sorted = within(all, fencesOf(all));
  const tallies = talliesOf(sorted);
  if (tallies.length === sorted.length) return { multiplicity: 1, rounding: 0 };
  const rounding = commonGap(tallies);
  const pairsApart = (steps: number): number =>
    tallies.reduce((sum, { value, count }, i) => {
      const other = tallies.slice(i + 1, i + 1 + steps).find((each) => isSame(each.value - value, steps * rounding));
      return sum + count * (other?.count ?? 0);
    }, 0);
  // Rounding fills neighbouring values alike, and copies do not. So the counts' variance is a sixth of their squared
  // second differences, which with no rounding is the sum of their squares.
  const squares = tallies.reduce((sum, { count }) => sum + count * count, 0);
  const variance = rounding > 0 ? squares - (4 * pairsApart(1) - pairsApart(2)) / 3 : squares;
  return { multiplicity: Math.max(variance / sorted.length, 1), rounding };
}
