// The law of one subject's effects given its data, pi(u) ∝ p(y | u) p(u), which every sampler targets.
// Uses nlme/units.wgsl, finite.wgsl

struct Conditional {
  unit: Unit,
  rows: f32,
  columns: SubjectColumns,
  regressors: Coefficients,
  means: Parameters,
  theta: Theta,
  prior: Prior,
}

fn conditional_of(unit: Unit, theta: Theta, prior: Prior) -> Conditional {
  var columns = SubjectColumns();
  for (var c = 0u; c < SUBJECT_COLUMNS; c++) { columns[c] = load(unit.record, COLUMNS_AT + c); }
  var regressors = Coefficients();
  for (var j = 0u; j < Q; j++) { regressors[j] = 1.0; }
  for (var j = Q; j < COEFFICIENTS; j++) { regressors[j] = load(unit.record, REGRESSORS_AT + j - Q); }
  return Conditional(unit, load(unit.record, ROWS_AT), columns, regressors, means_of(theta, regressors), theta, prior);
}

// The misfit where the likelihood is 0 or has no value, which no sampler accepts.
const UNDEFINED = 1.0e30;

// One observation's part in the misfit.
fn row_misfit(theta: Theta, f: Prediction, y: f32) -> f32 {
  let residual = y - f.value;
  if (!HAS_PROPORTIONAL) {
    let standardised = residual * (1.0 / theta.error.x);
    return select(UNDEFINED, standardised * standardised, f.defined);
  }
  let parts = variance_parts(theta, f.value);
  let variance = parts.x + parts.y;
  return select(UNDEFINED, residual * residual / variance + log(variance), f.defined && variance > 1e-37);
}

fn guarded(misfit: f32) -> f32 {
  return select(UNDEFINED, min(misfit, UNDEFINED), is_finite(misfit));
}

// -2 log p(y | u), less `misfit_constant` for each row.
fn misfit_at(pi: Conditional, u: Effects) -> f32 {
  let x = parameters_at(pi.theta, pi.means, u);
  var sum = 0.0;
  var remaining = pi.rows;
  for (var j = 0u; j < pi.unit.tile_rows; j++) {
    let row = row_of(pi.unit, j);
    sum += select(0.0, row_misfit(pi.theta, predict(x, pi.columns, row.columns), row.response), remaining > 0.0);
    remaining -= 1.0;
  }
  return guarded(sum);
}

fn misfit_constant(theta: Theta) -> f32 {
  return log(2.0 * PI) + select(2.0 * log(theta.error.x), 0.0, HAS_PROPORTIONAL);
}

// Derivatives of log p(y | u), with each parameter measured in its scale and each error sd relative to itself.
struct Derivatives {
  misfit: f32,
  gradient: Parameters,
  // Gauss and Newton's form of minus the Hessian, which needs only first derivatives of f.
  curvature: array<Parameters, Q>,
  error_gradient: vec2f,
  // Entries (aa, ab, bb) for the error: half its expected information, and minus its Hessian.
  error_weights: vec3f,
  error_curvature: vec3f,
  mixed_curvature: array<vec2f, Q>,
}

fn derivatives_at(pi: Conditional, u: Effects) -> Derivatives {
  let x = parameters_at(pi.theta, pi.means, u);
  var sum = Derivatives();
  var remaining = pi.rows;
  for (var j = 0u; j < pi.unit.tile_rows; j++) {
    // A filler row repeats the last real one, so it is finite whenever that is.
    let counts = select(0.0, 1.0, remaining > 0.0);
    remaining -= 1.0;
    let row = row_of(pi.unit, j);
    let f = predict(x, pi.columns, row.columns);
    sum.misfit += counts * row_misfit(pi.theta, f, row.response);

    let parts = variance_parts(pi.theta, f.value);
    let inverse_sd = 1.0 / sqrt(parts.x + parts.y);
    let shares = select(vec2f(1.0, 0.0), parts * inverse_sd * inverse_sd, HAS_PROPORTIONAL);
    let r = (row.response - f.value) * inverse_sd;
    let excess = r * r - 1.0;
    // The derivative of the error's sd with respect to f.
    let spread = select(0.0, pi.theta.error.y * pi.theta.error.y * f.value * inverse_sd, HAS_PROPORTIONAL);
    let mixed = 2.0 * (shares * (r + spread * r * r) + vec2f(1.0, -1.0) * spread * shares.x * excess);

    var slopes = Parameters();
    for (var q = 0u; q < Q; q++) {
      // A formula such as 1 / (1 + ED50 / dose) passes through infinity at a dose of 0, where it is flat.
      slopes[q] = select(0.0, f.gradient[q], is_finite(f.gradient[q])) * pi.theta.scales[q] * (counts * inverse_sd);
      sum.gradient[q] += slopes[q] * (r + spread * excess);
      sum.mixed_curvature[q] += slopes[q] * mixed;
      for (var s = 0u; s <= q; s++) { sum.curvature[q][s] += (1.0 + 2.0 * spread * spread) * slopes[q] * slopes[s]; }
    }
    let products = counts * shares.xxy * shares.xyy;
    sum.error_gradient += counts * shares * excess;
    sum.error_weights += products;
    sum.error_curvature += 2.0 * products * (2.0 * excess + 1.0) - counts * excess * vec3f(shares.x, 0.0, shares.y);
  }

  var total = 0.0;
  for (var q = 0u; q < Q; q++) {
    total += sum.curvature[q][q];
    for (var s = 0u; s < q; s++) { sum.curvature[s][q] = sum.curvature[q][s]; }
  }
  // Where there is no derivative, the point is treated as flat.
  let misfit = guarded(sum.misfit);
  if (misfit >= UNDEFINED || !is_finite(total)) { sum = Derivatives(); }
  sum.misfit = misfit;
  return sum;
}

// The gradient of log pi.
fn slope_of(pi: Conditional, u: Effects, derivatives: Derivatives) -> Effects {
  var slope = product(pi.prior.inverse, u);
  for (var p = 0u; p < P; p++) { slope[p] = derivatives.gradient[p] - slope[p]; }
  return slope;
}

// The Cholesky factor of J' W J + R^-1, which is the inverse covariance of Laplace's approximation.
fn precision_factor(pi: Conditional, derivatives: Derivatives) -> Matrix {
  var matrix = pi.prior.inverse;
  for (var p = 0u; p < P; p++) {
    for (var s = 0u; s <= p; s++) { matrix[p][s] += derivatives.curvature[p][s]; }
  }
  return cholesky(matrix);
}
