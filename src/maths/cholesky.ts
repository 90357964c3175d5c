/** The lower Cholesky factor of a symmetric matrix, or the index of the first pivot that is not positive. */
export function cholesky(size: number, entry: (i: number, j: number) => number): number[] | number {
  const factor = Array<number>(size * size).fill(0);
  for (let i = 0; i < size; i++) {
    for (let j = 0; j <= i; j++) {
      let rest = entry(i, j);
      for (let k = 0; k < j; k++) rest -= factor[i * size + k] * factor[j * size + k];
      if (j === i && !(rest > 0)) return i;
      factor[i * size + j] = j === i ? Math.sqrt(rest) : rest / factor[j * size + j];
    }
  }
  return factor;
}

/** v' A⁻¹ v, given A's factor. */
export function inverseQuadraticForm(factor: number[], vector: number[]): number {
  const size = vector.length;
  const solved = [...vector];
  let sum = 0;
  for (let i = 0; i < size; i++) {
    for (let k = 0; k < i; k++) solved[i] -= factor[i * size + k] * solved[k];
    solved[i] /= factor[i * size + i];
    sum += solved[i] ** 2;
  }
  return sum;
}
