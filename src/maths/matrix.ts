/** Small dense matrices in float64. */

export type Matrix = number[][];

export function vectorOf(length: number, entry: (i: number) => number): number[] {
  const vector: number[] = [];
  for (let i = 0; i < length; i++) vector.push(entry(i));
  return vector;
}

export function matrixOf(size: number, entry: (i: number, j: number) => number): Matrix {
  const matrix: Matrix = [];
  for (let i = 0; i < size; i++) matrix.push(vectorOf(size, (j) => entry(i, j)));
  return matrix;
}

export const identity = (size: number): Matrix => matrixOf(size, (i, j) => Number(i === j));

export function dot(a: ArrayLike<number>, b: ArrayLike<number>): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i] * b[i];
  return sum;
}

/** a + factor b */
export const plus = (a: number[], factor: number, b: number[]): number[] => a.map((value, i) => value + factor * b[i]);

export const times = (matrix: Matrix, vector: number[]): number[] => matrix.map((row) => dot(row, vector));

export const transposed = (matrix: Matrix): Matrix => matrix[0].map((_, j) => matrix.map((row) => row[j]));

/** A M A', for a symmetric M. */
export const sandwich = (outer: Matrix, inner: Matrix): Matrix => outer.map((row) => times(outer, times(inner, row)));

/** The factor L of a symmetric matrix L L', without the rows that are held or that depend on earlier ones. */
export class Cholesky {
  /** A row that was left out has a diagonal of 0, and so has its column. */
  readonly lower: Matrix;
  /** The rows, held ones aside, whose pivot was no more than `tolerance` times their diagonal. */
  readonly dependent: number[] = [];

  constructor(
    private readonly matrix: Matrix,
    tolerance = 0,
    held: boolean[] = [],
  ) {
    this.lower = matrixOf(matrix.length, () => 0);
    for (let i = 0; i < matrix.length; i++) {
      if (held[i]) continue;
      const row = this.lower[i];
      for (let j = 0; j < i; j++) if (this.has(j)) row[j] = (matrix[i][j] - dot(row, this.lower[j])) / this.lower[j][j];
      const pivot = matrix[i][i] - dot(row, row);
      if (pivot > tolerance * matrix[i][i] && pivot > 0) row[i] = Math.sqrt(pivot);
      else this.dependent.push(i);
    }
  }

  has(row: number): boolean {
    return this.lower[row][row] > 0;
  }

  /** L⁻¹ v */
  whitened(vector: number[]): number[] {
    const x = vector.map(() => 0);
    for (let i = 0; i < x.length; i++) if (this.has(i)) x[i] = (vector[i] - dot(this.lower[i], x)) / this.lower[i][i];
    return x;
  }

  /** L'⁻¹ v */
  coloured(vector: number[]): number[] {
    const x = [...vector];
    for (let i = x.length - 1; i >= 0; i--) {
      x[i] = this.has(i) ? x[i] / this.lower[i][i] : 0;
      for (let j = 0; j < i; j++) x[j] -= this.lower[i][j] * x[i];
    }
    return x;
  }

  solve(vector: number[]): number[] {
    return this.coloured(this.whitened(vector));
  }

  /** v' A⁻¹ v */
  inverseForm(vector: number[]): number {
    const whitened = this.whitened(vector);
    return dot(whitened, whitened);
  }

  /** For a row that was left out: the direction that moves it by 1, and the others so as to curve the least. */
  flattest(row: number): number[] {
    return this.solve(this.matrix[row]).map((value, i) => (i === row ? 1 : -value));
  }
}
