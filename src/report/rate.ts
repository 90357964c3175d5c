import { mean, sum } from "d3-array";

/**
 * The least-squares slope of log value on log x, which is the exponent in value ∝ x^slope. Its Monte Carlo error is by
 * the delta method, as if the values were independent. Undefined without two positive values at different positive x.
 */
export function rateOf(
  points: { x: number; value: number; mcse: number }[],
): { slope: number; mcse: number } | undefined {
  if (points.some(({ x, value }) => !(x > 0 && value > 0))) return undefined;
  const centre = mean(points, ({ x }) => Math.log(x)) as number;
  const gaps = points.map(({ x }) => Math.log(x) - centre);
  const squares = sum(gaps, (gap) => gap ** 2);
  if (!(squares > 0)) return undefined;
  const errors = points.map(({ value, mcse }, i) => (gaps[i] * mcse) / value);
  return {
    slope: sum(points, ({ value }, i) => gaps[i] * Math.log(value)) / squares,
    mcse: Math.sqrt(errors.reduce((total, error) => total + error ** 2, 0)) / squares,
  };
}
