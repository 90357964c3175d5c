/** Of sorted values, between the two nearest as R's default has it. NaN if there are none. */
export function quantile(sorted: ArrayLike<number>, share: number): number {
  const rank = share * (sorted.length - 1);
  const [low, high] = [sorted[Math.floor(rank)], sorted[Math.ceil(rank)]];
  return low === high ? (low ?? Number.NaN) : low + (rank % 1) * (high - low);
}
