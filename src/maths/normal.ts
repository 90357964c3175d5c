import erfc from "@stdlib/math-base-special-erfc";
import erfcinv from "@stdlib/math-base-special-erfcinv";

export const normalDensity = (x: number): number => Math.exp(-0.5 * x * x) / Math.sqrt(2 * Math.PI);

export const normalProbability = (x: number): number => erfc(-x / Math.SQRT2) / 2;

export const normalQuantile = (p: number): number => -Math.SQRT2 * erfcinv(2 * p);
