/** Small dense matrices in float64. */

export type Matrix = number[][];

/** A negative zero makes V8 store the array as unboxed doubles from the start, so that it never has to convert it. */
export function zeros(length: number): number[] {
  const vector = new Array<number>(length);
  for (let i = 0; i < length; i++) vector[i] = -0;
  return vector;
}

export function vectorOf(length: number, entry: (i: number) => number): number[] {
  const vector = zeros(length);
  for (let i = 0; i < length; i++) vector[i] = entry(i);
  return vector;
}

export function unit(length: number, axis: number): number[] {
  const vector = zeros(length);
  vector[axis] = 1;
  return vector;
}

export function zeroMatrix(size: number): Matrix {
  const matrix: Matrix = [];
  for (let i = 0; i < size; i++) matrix.push(zeros(size));
  return matrix;
}

export function matrixOf(size: number, entry: (i: number, j: number) => number): Matrix {
  const matrix = zeroMatrix(size);
  for (let i = 0; i < size; i++) for (let j = 0; j < size; j++) matrix[i][j] = entry(i, j);
  return matrix;
}

export const identity = (size: number): Matrix => matrixOf(size, (i, j) => Number(i === j));

export function dot(a: ArrayLike<number>, b: ArrayLike<number>): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i] * b[i];
  return sum;
}

/** a + factor b */
export function plus(a: number[], factor: number, b: number[]): number[] {
  const sum = zeros(a.length);
  for (let i = 0; i < a.length; i++) sum[i] = a[i] + factor * b[i];
  return sum;
}

export function times(matrix: Matrix, vector: number[]): number[] {
  const product = zeros(matrix.length);
  for (let i = 0; i < matrix.length; i++) {
    const row = matrix[i];
    for (let j = 0; j < row.length; j++) product[i] += row[j] * vector[j];
  }
  return product;
}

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
    this.lower = zeroMatrix(matrix.length);
    for (let i = 0; i < matrix.length; i++) {
      if (held[i]) continue;
      const row = this.lower[i];
      const pivot = matrix[i][i] - this.whiten(matrix[i], row, 0, i);
      if (pivot > tolerance * matrix[i][i] && pivot > 0) row[i] = Math.sqrt(pivot);
      else this.dependent.push(i);
    }
  }

  has(row: number): boolean {
    return this.lower[row][row] > 0;
  }

  /** L⁻¹ v */
  whitened(vector: number[]): number[] {
    const x = zeros(vector.length);
    this.whiten(vector, x, 0, x.length);
    return x;
  }

  /** L'⁻¹ v */
  coloured(vector: number[]): number[] {
    const x = vector.slice();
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
    return this.whiten(vector, zeros(vector.length), 0, vector.length);
  }

  inverseDiagonal(): number[] {
    const size = this.lower.length;
    const [diagonal, axis, x] = [zeros(size), zeros(size), zeros(size)];
    for (let i = 0; i < size; i++) {
      axis[i] = 1;
      diagonal[i] = this.whiten(axis, x, i, size);
      axis[i] = 0;
    }
    return diagonal;
  }

  /** For a row that was left out: the direction that moves it by 1, and the others so as to curve the least. */
  flattest(row: number): number[] {
    return this.solve(this.matrix[row]).map((value, i) => (i === row ? 1 : -value));
  }

  /** Writes some entries of L⁻¹ v, where v is 0 before them, and returns their sum of squares. */
  private whiten(vector: number[], x: number[], from: number, to: number): number {
    let squares = 0;
    for (let i = from; i < to; i++) {
      const row = this.lower[i];
      let rest = vector[i];
      for (let j = from; j < i; j++) rest -= row[j] * x[j];
      x[i] = row[i] > 0 ? rest / row[i] : 0;
      squares += x[i] * x[i];
    }
    return squares;
  }
}
