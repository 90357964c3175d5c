// Linear algebra in the dimension P of the random effects. A matrix is an array of its rows.
// Uses maths/random.wgsl

alias Effects = array<f32, P>;
alias Matrix = array<Effects, P>;

fn identity() -> Matrix {
  var matrix = Matrix();
  for (var p = 0u; p < P; p++) { matrix[p][p] = 1.0; }
  return matrix;
}

fn inner(a: Effects, b: Effects) -> f32 {
  var sum = 0.0;
  for (var p = 0u; p < P; p++) { sum += a[p] * b[p]; }
  return sum;
}

// a + factor b
fn plus(a: Effects, factor: f32, b: Effects) -> Effects {
  var sum = a;
  for (var p = 0u; p < P; p++) { sum[p] += factor * b[p]; }
  return sum;
}

fn scaled(factors: Effects, vector: Effects) -> Effects {
  var result = vector;
  for (var p = 0u; p < P; p++) { result[p] *= factors[p]; }
  return result;
}

fn product(matrix: Matrix, vector: Effects) -> Effects {
  var result = Effects();
  for (var p = 0u; p < P; p++) { result[p] = inner(matrix[p], vector); }
  return result;
}

fn transposed_product(matrix: Matrix, vector: Effects) -> Effects {
  var result = Effects();
  for (var p = 0u; p < P; p++) { result = plus(result, vector[p], matrix[p]); }
  return result;
}

fn transposed(matrix: Matrix) -> Matrix {
  var result = Matrix();
  for (var p = 0u; p < P; p++) {
    for (var s = 0u; s < P; s++) { result[p][s] = matrix[s][p]; }
  }
  return result;
}

// The lower factor L of a matrix L L'. A pivot is held above rounding error, so L can always be inverted.
fn cholesky(matrix: Matrix) -> Matrix {
  var factor = Matrix();
  for (var j = 0u; j < P; j++) {
    let pivot = sqrt(max(matrix[j][j] - inner(factor[j], factor[j]), 1e-6 * matrix[j][j]));
    for (var i = j + 1u; i < P; i++) { factor[i][j] = (matrix[i][j] - inner(factor[i], factor[j])) * (1.0 / pivot); }
    factor[j][j] = pivot;
  }
  return factor;
}

// L^-1 vector
fn solve_lower(factor: Matrix, vector: Effects) -> Effects {
  var x = Effects();
  for (var i = 0u; i < P; i++) { x[i] = (vector[i] - inner(factor[i], x)) * (1.0 / factor[i][i]); }
  return x;
}

// L'^-1 vector
fn solve_upper(factor: Matrix, vector: Effects) -> Effects {
  var x = vector;
  for (var n = 1u; n <= P; n++) {
    let i = P - n;
    x[i] *= 1.0 / factor[i][i];
    for (var j = 0u; j < i; j++) { x[j] -= factor[i][j] * x[i]; }
  }
  return x;
}

// (L L')^-1 vector
fn solve(factor: Matrix, vector: Effects) -> Effects {
  return solve_upper(factor, solve_lower(factor, vector));
}

fn log_determinant(factor: Matrix) -> f32 {
  var sum = 0.0;
  for (var p = 0u; p < P; p++) { sum += 2.0 * log(factor[p][p]); }
  return sum;
}

// Two standard normal vectors, since normals come in pairs.
fn draw_noises(stream: ptr<function, Stream>) -> array<Effects, 2> {
  var noises = array<Effects, 2>();
  for (var p = 0u; p < P; p++) {
    let pair = draw_normals(stream);
    noises[0][p] = pair.x;
    noises[1][p] = pair.y;
  }
  return noises;
}

// Where entry (i, j), j <= i, of a symmetric matrix stands in a list of its lower triangle.
fn triangle(i: u32, j: u32) -> u32 {
  return i * (i + 1u) / 2u + j;
}
