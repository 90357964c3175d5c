export interface QuadraturePoint {
  node: number;
  weight: number;
}

/** Legendre's polynomials P_0(x) to P_degree(x). */
export function legendre(degree: number, x: number): number[] {
  const values = [1, x];
  for (let n = 1; n < degree; n++) values.push(((2 * n + 1) * x * values[n] - n * values[n - 1]) / (n + 1));
  return values;
}

/** The Gauss-Legendre rule on [0, 1], by Newton's method from the usual cosine guess. */
export function gaussLegendre(count: number): QuadraturePoint[] {
  return Array.from({ length: count }, (_, i) => {
    let x = -Math.cos((Math.PI * (i + 0.75)) / (count + 0.5));
    let slope = 1;
    for (let pass = 0; pass < 6; pass++) {
      const [previous, value] = legendre(count, x).slice(-2);
      slope = (count * (previous - x * value)) / (1 - x * x);
      x -= value / slope;
    }
    return { node: (x + 1) / 2, weight: 1 / ((1 - x * x) * slope * slope) };
  });
}

/** The Gauss-Hermite rule for the standard normal law. Its nodes are bisected, and none are nearer than the scan's step. */
export function gaussHermite(count: number): QuadraturePoint[] {
  const lastTwo = (x: number): [number, number] => {
    let [before, value] = [0, 1];
    for (let n = 0; n < count; n++) [before, value] = [value, (x * value - Math.sqrt(n) * before) / Math.sqrt(n + 1)];
    return [before, value];
  };
  const [reach, step] = [2 * Math.sqrt(count) + 0.0123, 0.1];
  const points: QuadraturePoint[] = [];
  for (let start = -reach; start < reach; start += step) {
    let [low, high] = [start, start + step];
    const side = Math.sign(lastTwo(low)[1]);
    if (side === Math.sign(lastTwo(high)[1])) continue;
    while (high - low > 1e-14)
      [low, high] =
        Math.sign(lastTwo((low + high) / 2)[1]) === side ? [(low + high) / 2, high] : [low, (low + high) / 2];
    points.push({ node: low, weight: 1 / (count * lastTwo(low)[0] ** 2) });
  }
  return points;
}

/** The tanh-sinh rule, whose nodes crowd the ends enough for an integrable pole at a `low` of 0. */
export function integrate(f: (x: number) => number, low: number, high: number): number {
  const step = 1 / 64;
  let sum = 0;
  for (let t = -6; t <= 3.5; t += step) {
    const growth = Math.exp(Math.PI * Math.sinh(t));
    const share = growth / (1 + growth);
    sum += (f(low + (high - low) * share) * Math.PI * Math.cosh(t) * share) / (1 + growth);
  }
  return sum * step * (high - low);
}
