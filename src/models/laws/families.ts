import logGamma from "@stdlib/math-base-special-gammaln";
import { normalDensity, normalProbability } from "../../maths/normal.ts";

export type Complex = [real: number, imaginary: number];

export const polar = (modulus: number, angle: number): Complex => [
  modulus * Math.cos(angle),
  modulus * Math.sin(angle),
];

/** A standard law X with up to two shapes. A component of a mixture is location + scale × X. */
export interface Family {
  /** About the quantile that lies z standard deviations out in a normal law, and never much nearer. */
  quantile(z: number, shape: number, second: number): number;
  moments(shape: number, second: number): [mean: number, variance: number];
}

/** One that an estimate of a density can be measured against. */
export interface KnownFamily extends Family {
  density(x: number, shape: number): number;
  characteristic(u: number, shape: number): Complex;
}

/**
 * E exp(iu exp(sZ)) has no closed form, and oscillates ever faster along the real line. On the line
 * Im z = tilt / s it decays instead, and the trapezoid rule converges geometrically.
 */
function lognormalCharacteristic(u: number, s: number): Complex {
  const tilt = Math.min(Math.PI / 2, 2 * s);
  const shift = tilt / s;
  const step = shift / 6;
  const [decay, turn] = [u * Math.sin(tilt), u * Math.cos(tilt)];
  const sum: Complex = [0, 0];
  for (let z = -8; z <= 8; z += step) {
    const x = Math.exp(s * z);
    if (decay * x > 40) break;
    const term = polar(step * normalDensity(z) * Math.exp(0.5 * shift * shift - decay * x), turn * x - z * shift);
    sum[0] += term[0];
    sum[1] += term[1];
  }
  return sum;
}

export const KNOWN_FAMILIES = {
  normal: {
    density: normalDensity,
    characteristic: (u) => [Math.exp(-0.5 * u * u), 0],
    quantile: (z) => z,
    moments: () => [0, 1],
  },
  gamma: {
    density: (x, a) => (x < 0 ? 0 : Math.exp((a === 1 ? 0 : (a - 1) * Math.log(x)) - x - logGamma(a))),
    characteristic: (u, a) => polar(Math.exp(-0.5 * a * Math.log1p(u * u)), a * Math.atan(u)),
    // Wilson and Hilferty's cube.
    quantile: (z, a) => a * Math.max(0, 1 - 1 / (9 * a) + z / (3 * Math.sqrt(a))) ** 3,
    moments: (a) => [a, a],
  },
  lognormal: {
    density: (x, s) => (x <= 0 ? 0 : normalDensity(Math.log(x) / s) / (s * x)),
    characteristic: lognormalCharacteristic,
    quantile: (z, s) => Math.exp(s * z),
    moments: (s) => [Math.exp((s * s) / 2), Math.expm1(s * s) * Math.exp(s * s)],
  },
  uniform: {
    density: (x) => (x >= 0 && x <= 1 ? 1 : 0),
    characteristic: (u) => polar(u === 0 ? 1 : Math.sin(u / 2) / (u / 2), u / 2),
    quantile: (z) => (Math.sign(z) + 1) / 2,
    moments: () => [1 / 2, 1 / 12],
  },
} satisfies Record<string, KnownFamily>;

const betaMoments: Family["moments"] = (a, b) => [a / (a + b), (a * b) / ((a + b) ** 2 * (a + b + 1))];

export const FAMILIES = {
  ...KNOWN_FAMILIES,
  student: {
    quantile: (z, df) => z * (1 + (z * z + 1) / (4 * df)),
    moments: (df) => [0, df > 2 ? df / (df - 2) : Infinity],
  },
  laplace: { quantile: (z) => -Math.sign(z) * Math.log(2 * normalProbability(-Math.abs(z))), moments: () => [0, 2] },
  weibull: {
    quantile: (z, k) => (-Math.log(normalProbability(-z))) ** (1 / k),
    moments(k) {
      const [first, second] = [1, 2].map((power) => Math.exp(logGamma(1 + power / k)));
      return [first, second - first * first];
    },
  },
  beta: {
    quantile(z, a, b) {
      const [mean, variance] = betaMoments(a, b);
      return Math.min(Math.max(mean + z * Math.sqrt(variance), 0), 1);
    },
    moments: betaMoments,
  },
} satisfies Record<string, Family>;
