export const normalDensity = (x: number): number => Math.exp(-0.5 * x * x) / Math.sqrt(2 * Math.PI);

/** Φ(x): by Marsaglia's series in the middle, and by Laplace's continued fraction in the tails. */
export function normalProbability(x: number): number {
  if (x > 3) return 1 - normalProbability(-x);
  let sum = 0;
  if (x < -3) {
    for (let k = 60; k > 0; k--) sum = k / (sum - x);
    return normalDensity(x) / (sum - x);
  }
  for (let [term, k] = [x, 3]; Math.abs(term) > 1e-17; k += 2) {
    sum += term;
    term *= (x * x) / k;
  }
  return 0.5 + normalDensity(x) * sum;
}

/** Φ⁻¹(p), by Newton's method on log Φ, which is concave. */
export function normalQuantile(p: number): number {
  if (p > 0.5) return -normalQuantile(1 - p);
  let x = -Math.sqrt(-2 * Math.log(2 * p));
  for (let pass = 0; pass < 8; pass++) {
    const probability = normalProbability(x);
    x -= (Math.log(probability / p) * probability) / normalDensity(x);
  }
  return x;
}
