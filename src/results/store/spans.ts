/** Sets of replicates. */

/** From `first` to `last`, both included. */
export type Span = [first: number, last: number];

export const sizeOf = (spans: Span[]): number => spans.reduce((sum, [first, last]) => sum + last - first + 1, 0);

/** The parts of a span that none of some others, which are in order of their first, covers. */
export function gapsIn([first, last]: Span, covered: Span[]): Span[] {
  const gaps: Span[] = [];
  let next = first;
  for (const [from, to] of covered) {
    if (from > last) break;
    if (from > next) gaps.push([next, from - 1]);
    next = Math.max(next, to + 1);
  }
  return next <= last ? [...gaps, [next, last]] : gaps;
}
