import logGamma from "@stdlib/math-base-special-gammaln";
import { normalDensity } from "../../maths/normal.ts";

export type Complex = [real: number, imaginary: number];

export const polar = (modulus: number, angle: number): Complex => [
  modulus * Math.cos(angle),
  modulus * Math.sin(angle),
];

/** A standard law X with at most one shape. A component of a mixture is location + scale × X. */
export interface Family {
  density(x: number, shape: number): number;
  characteristic(u: number, shape: number): Complex;
  /** About the quantile that lies z standard deviations out in a normal law, and never much nearer. */
  quantile(z: number, shape: number): number;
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

export const FAMILIES = {
  normal: { density: normalDensity, characteristic: (u) => [Math.exp(-0.5 * u * u), 0], quantile: (z) => z },
  gamma: {
    density: (x, a) => (x < 0 ? 0 : Math.exp((a === 1 ? 0 : (a - 1) * Math.log(x)) - x - logGamma(a))),
    characteristic: (u, a) => polar(Math.exp(-0.5 * a * Math.log1p(u * u)), a * Math.atan(u)),
    // Wilson and Hilferty's cube.
    quantile: (z, a) => a * Math.max(0, 1 - 1 / (9 * a) + z / (3 * Math.sqrt(a))) ** 3,
  },
  lognormal: {
    density: (x, s) => (x <= 0 ? 0 : normalDensity(Math.log(x) / s) / (s * x)),
    characteristic: lognormalCharacteristic,
    quantile: (z, s) => Math.exp(s * z),
  },
  uniform: {
    density: (x) => (x >= 0 && x <= 1 ? 1 : 0),
    characteristic: (u) => polar(u === 0 ? 1 : Math.sin(u / 2) / (u / 2), u / 2),
    quantile: (z) => (Math.sign(z) + 1) / 2,
  },
} satisfies Record<string, Family>;
