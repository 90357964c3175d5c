// The law of one subject's effects given its data, pi(u) ∝ p(y | u) p(u), which every sampler targets.
// Uses nlme/units.wgsl, nlme/observation.wgsl, finite.wgsl

struct Conditional {
  unit: Unit,
  // Its observations that are not censored.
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

fn guarded(misfit: f32) -> f32 {
  return select(UNDEFINED, min(misfit, UNDEFINED), is_finite(misfit));
}

fn course_at(pi: Conditional, u: Effects) -> Course {
  return start_course(parameters_at(pi.theta, pi.means, u), pi.theta.scales, pi.columns, pi.unit.first_cell);
}

// `place` is the row's index.
fn is_observed(pi: Conditional, row: Row, place: f32) -> bool {
  return select((place < pi.rows), row[KIND] > 0.0, HAS_KINDS);
}

// -2 log p(y | u), less `misfit_constant` for each of `rows`.
fn misfit_at(pi: Conditional, u: Effects) -> f32 {
  var course = course_at(pi, u);
  var sum = 0.0;
  var place = 0.0;
  for (var j = 0u; j < pi.unit.tile_rows; j++) {
    let row = row_at(pi.unit.first_cell, j);
    sum += select(0.0, row_misfit(pi.theta, row, next_prediction(&course, j, row, VALUE)), is_observed(pi, row, place));
    place += 1.0;
  }
  return select(NO_SOLUTION, guarded(sum), course.solved);
}

// For one response's error, with each of its two sds measured relative to itself.
struct ErrorDerivatives {
  gradient: vec2f,
  // Entries (aa, ab, bb): half the expected information of exact observations, and minus the Hessian.
  weights: vec3f,
  curvature: vec3f,
  mixed_curvature: array<vec2f, Q>,
}

// Derivatives of log p(y | u), with each parameter measured in its scale.
struct Derivatives {
  misfit: f32,
  gradient: Parameters,
  // Gauss and Newton's form of minus the Hessian, which needs only first derivatives of f.
  curvature: array<Parameters, Q>,
  errors: array<ErrorDerivatives, RESPONSES>,
}

// `counts` is 1, or 0 for a filler row.
fn add_observation(theta: Theta, row: Row, f: Prediction, counts: f32, sum: ptr<function, Derivatives>) {
  (*sum).misfit += counts * row_misfit(theta, row, f);
  let error = error_of(theta, row);
  let parts = variance_parts(error, f.value);
  let inverse_sd = 1.0 / sqrt(variance_at(row, parts));
  let shares = select(vec2f(1.0, 0.0), parts * inverse_sd * inverse_sd, HAS_PROPORTIONAL);
  let r = (row[Y] - f.value) * inverse_sd;
  let g = shape_at(row, r);
  // The derivatives with respect to log sd, and minus that with respect to both it and f.
  let excess = g.pull * r - g.exact;
  let cross = g.bend * r + g.pull;
  // The derivative of the error's sd with respect to f.
  let spread = select(0.0, error.y * error.y * f.value * inverse_sd, HAS_PROPORTIONAL);
  let stretch = select(1.0, 1.0 + spread * r, HAS_PROPORTIONAL);
  let mixed = shares * cross * stretch + vec2f(2.0, -2.0) * spread * shares.x * excess;
  // Where nothing is censored, the expected weight is known.
  let weight = select(1.0 + 2.0 * spread * spread, g.bend * stretch * stretch + g.exact * spread * spread, FITS_CENSORING);

  var slopes = Parameters();
  for (var q = 0u; q < Q; q++) {
    // A formula such as 1 / (1 + ED50 / dose) passes through infinity at a dose of 0, where it is flat.
    slopes[q] = select(0.0, f.gradient[q], is_finite(f.gradient[q])) * theta.scales[q] * (counts * inverse_sd);
    (*sum).gradient[q] += slopes[q] * (g.pull + spread * excess);
    for (var s = 0u; s <= q; s++) { (*sum).curvature[q][s] += weight * slopes[q] * slopes[s]; }
  }
  let products = counts * shares.xxy * shares.xyy;
  for (var k = 0u; k < RESPONSES; k++) {
    if (is_response(row, k)) {
      for (var q = 0u; q < Q; q++) { (*sum).errors[k].mixed_curvature[q] += slopes[q] * mixed; }
      (*sum).errors[k].gradient += counts * shares * excess;
      (*sum).errors[k].weights += products;
      (*sum).errors[k].curvature += products * (r * cross + 2.0 * excess) - counts * excess * vec3f(shares.x, 0.0, shares.y);
    }
  }
}

fn derivatives_at(pi: Conditional, u: Effects) -> Derivatives {
  var course = course_at(pi, u);
  var sum = Derivatives();
  var place = 0.0;
  for (var j = 0u; j < pi.unit.tile_rows; j++) {
    let row = row_at(pi.unit.first_cell, j);
    let f = next_prediction(&course, j, row, ORDERS);
    // Without kinds a filler row repeats an observation, so it is finite whenever that is, and needs no branch.
    let counts = is_observed(pi, row, place);
    if (!HAS_KINDS || counts) { add_observation(pi.theta, row, f, select(0.0, 1.0, HAS_KINDS || counts), &sum); }
    place += 1.0;
  }

  var total = 0.0;
  for (var q = 0u; q < Q; q++) {
    total += sum.curvature[q][q];
    for (var s = 0u; s < q; s++) { sum.curvature[s][q] = sum.curvature[q][s]; }
  }
  // Where there is no derivative, the point is treated as flat.
  let misfit = select(NO_SOLUTION, guarded(sum.misfit), course.solved);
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
