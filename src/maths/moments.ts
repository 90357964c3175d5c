/** Of the finite values. */
export function moments(values: Float64Array): { mean: number; sd: number; n: number } {
  // Summing differences from the first value makes the mean of equal values exact.
  const first = values.find(Number.isFinite) ?? Number.NaN;
  let n = 0;
  let sum = 0;
  for (let i = 0; i < values.length; i++) {
    if (!Number.isFinite(values[i])) continue;
    sum += values[i] - first;
    n++;
  }
  const mean = first + sum / n;
  sum = 0;
  for (let i = 0; i < values.length; i++)
    if (Number.isFinite(values[i])) sum += (values[i] - mean) * (values[i] - mean);
  return { mean, sd: n > 1 ? Math.sqrt(sum / (n - 1)) : Number.NaN, n };
}
