import { expect } from "vitest";

export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const mean = (values) => sum(values) / values.length;

export function sd(values) {
  const centre = mean(values);
  return Math.sqrt(sum(values.map((value) => (value - centre) ** 2)) / (values.length - 1));
}

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export function correlation(a, b) {
  const [centreA, centreB] = [mean(a), mean(b)];
  return sum(a.map((value, i) => (value - centreA) * (b[i] - centreB))) / (a.length - 1) / sd(a) / sd(b);
}

export const largest = (values) => values.reduce((most, value) => Math.max(most, value), -Infinity);
export const largestGap = (a, b) => largest(a.map((value, i) => Math.abs(value - b[i])));
export const sequence = (length, item = (i) => i) => Array.from({ length }, (_, i) => item(i));

/** Independent values must have this mean, to within four Monte Carlo standard errors. */
export function expectMean(values, expected, what = "mean") {
  expect(values.filter(Number.isFinite), `${what}: values that are not null`).toHaveLength(values.length);
  expect(Math.abs(mean(values) - expected), `${what}: ${mean(values)} for ${expected}`).toBeLessThanOrEqual(
    (4 * sd(values)) / Math.sqrt(values.length),
  );
}

/** A generator that shares nothing with ranef's own: Park and Miller's, with Box and Muller's normals. */
export function generator(seed) {
  let state = (seed * 2654435761) % 2147483647;
  const uniform = () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  return { uniform, normal: () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform()) };
}

/** Simpson's rule with an even number of steps. */
export function simpson(f, low, high, steps) {
  const step = (high - low) / steps;
  return (
    (sum(sequence(steps + 1, (i) => (i === 0 || i === steps ? 1 : 2 + 2 * (i % 2)) * f(low + i * step))) * step) / 3
  );
}

export const normalDensity = (x, centre = 0, spread = 1) =>
  Math.exp(-0.5 * ((x - centre) / spread) ** 2) / (spread * Math.sqrt(2 * Math.PI));

/** The inverse and the log determinant of a positive definite matrix, by Gauss-Jordan elimination. */
export function invert(matrix) {
  const size = matrix.length;
  const rows = matrix.map((row, i) => [...row, ...sequence(size, (j) => Number(i === j))]);
  let logDeterminant = 0;
  for (let i = 0; i < size; i++) {
    const pivot = rows[i][i];
    logDeterminant += Math.log(pivot);
    rows[i] = rows[i].map((value) => value / pivot);
    for (let k = 0; k < size; k++) if (k !== i) rows[k] = rows[k].map((value, j) => value - rows[k][i] * rows[i][j]);
  }
  return { inverse: rows.map((row) => row.slice(size)), logDeterminant };
}

export const dot = (a, b) => sum(a.map((value, i) => value * b[i]));

const SLOPES = sequence(4001, (i) => normalDensity(i / 200 - 10) / 200);
const GRID = [0];
for (let i = 0; i < 4000; i++) GRID.push(GRID[i] + simpson(normalDensity, i / 200 - 10, (i + 1) / 200 - 10, 4));

/** By Hermite's cubic between the entries of a table. */
export function pnorm(x) {
  const position = Math.min(Math.max((x + 10) * 200, 0), 3999);
  const i = Math.floor(position);
  const t = position - i;
  return (
    GRID[i] + (GRID[i + 1] - GRID[i]) * t * t * (3 - 2 * t) + t * (1 - t) * (SLOPES[i] * (1 - t) - SLOPES[i + 1] * t)
  );
}
