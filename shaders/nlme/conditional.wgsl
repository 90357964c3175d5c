// The law of one subject's effects given its data, pi(u) ∝ p(y | u) p(u), which every sampler targets.
// Uses nlme/units.wgsl, nlme/observation.wgsl, finite.wgsl
//
// Where WHITENED, the variable is v ~ N(0, I) and the effects are u = F v, with F the prior's factor. The prior's
// inverse is then the identity, and nothing inverts R, which may be singular.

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

fn effects_at(pi: Conditional, v: Effects) -> Effects {
  if (WHITENED && PAIRS > 0u) { return product(pi.prior.factor, v); }
  return v;
}

// Turns derivatives with respect to the parameters into those with respect to the variable.
fn along_effects(pi: Conditional, slopes: Parameters) -> Effects {
  var own = Effects();
  for (var p = 0u; p < P; p++) { own[p] = slopes[p]; }
  if (WHITENED && PAIRS > 0u) { return transposed_product(pi.prior.factor, own); }
  return own;
}

fn course_at(pi: Conditional, u: Effects) -> Course {
  return start_course(parameters_at(pi.theta, pi.means, effects_at(pi, u)), pi.theta.scales, pi.columns, pi.unit.first_cell);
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
  // Entries (aa, ab, bb) of half the expected information of exact observations.
  weights: vec3f,
}

// Derivatives of log p(y | u), with each parameter measured in its scale.
struct Derivatives {
  misfit: f32,
  gradient: Parameters,
  // Gauss and Newton's form of minus the Hessian, which needs only first derivatives of f.
  curvature: array<Parameters, Q>,
  // The same with each row's `gentle_weight`.
  gentle_curvature: array<Parameters, Q>,
  errors: array<ErrorDerivatives, RESPONSES>,
}

// One observation near its prediction, with f measured in sds of the error.
struct Linearised {
  inverse_sd: f32,
  // The derivatives of f with respect to the parameters, each measured in its scale.
  slopes: Parameters,
  // The derivatives of the log-likelihood with respect to f and to log sd, and the information on f.
  pull: f32,
  excess: f32,
  weight: f32,
  // A limit can be a steep wall on one side and nothing on the other. The law of a subject that is pressed against it
  // then falls away at the rate of the pull, and is far wider than the wall's curvature says.
  gentle_weight: f32,
  // The additive and the proportional share of the variance.
  shares: vec2f,
  // The standardised residual, times the root of how much the likelihood bends in it.
  residual: f32,
}

fn linearised(theta: Theta, row: Row, f: Prediction) -> Linearised {
  let error = error_of(theta, row);
  let parts = variance_parts(error, f.value);
  let inverse_sd = 1.0 / sqrt(variance_at(row, parts));
  let shares = select(vec2f(1.0, 0.0), parts * inverse_sd * inverse_sd, HAS_PROPORTIONAL);
  let seen = seen_from(f.value, inverse_sd, row);
  let r = (seen[Y] - f.value) * inverse_sd;
  let g = shape_at(seen, r);
  let excess = g.pull * r - g.exact;
  // The derivative of the error's sd with respect to f.
  let spread = select(0.0, error.y * error.y * f.value * inverse_sd, HAS_PROPORTIONAL);
  let stretch = select(1.0, 1.0 + spread * r, HAS_PROPORTIONAL);
  // Where nothing is censored, the expected weight is known.
  let weight = select(1.0 + 2.0 * spread * spread, g.bend * stretch * stretch + g.exact * spread * spread, FITS_CENSORING);
  var slopes = Parameters();
  for (var q = 0u; q < Q; q++) { slopes[q] = finite_slope(f, q) * theta.scales[q] * inverse_sd; }
  let pull = g.pull + spread * excess;
  return Linearised(inverse_sd, slopes, pull, excess, weight, select(weight, min(weight, pull * pull), FITS_CENSORING && row[CENSORING] != 0.0), shares, r * sqrt(g.bend));
}

// A formula such as 1 / (1 + ED50 / dose) passes through infinity at a dose of 0, where it is flat.
fn finite_slope(f: Prediction, q: u32) -> f32 {
  return select(0.0, f.gradient[q], is_finite(f.gradient[q]));
}

// `counts` is 1, or 0 for a filler row.
fn add_observation(theta: Theta, row: Row, f: Prediction, counts: f32, sum: ptr<function, Derivatives>) {
  (*sum).misfit += counts * row_misfit(theta, row, f);
  let line = linearised(theta, row, f);
  for (var q = 0u; q < Q; q++) {
    (*sum).gradient[q] += line.slopes[q] * (counts * line.pull);
    for (var s = 0u; s <= q; s++) {
      (*sum).curvature[q][s] += counts * line.weight * line.slopes[q] * line.slopes[s];
      if (WHITENED && FITS_CENSORING) { (*sum).gentle_curvature[q][s] += counts * line.gentle_weight * line.slopes[q] * line.slopes[s]; }
    }
  }
  for (var k = 0u; k < RESPONSES; k++) {
    if (is_response(row, k)) {
      (*sum).errors[k].gradient += counts * line.shares * line.excess;
      (*sum).errors[k].weights += counts * line.shares.xxy * line.shares.xyy;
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
    for (var s = 0u; s < q; s++) {
      sum.curvature[s][q] = sum.curvature[q][s];
      sum.gentle_curvature[s][q] = sum.gentle_curvature[q][s];
    }
  }
  // Where there is no derivative, the point is treated as flat.
  let misfit = select(NO_SOLUTION, guarded(sum.misfit), course.solved);
  if (misfit >= UNDEFINED || !is_finite(total)) { sum = Derivatives(); }
  sum.misfit = misfit;
  return sum;
}

// The gradient of log pi.
fn slope_of(pi: Conditional, u: Effects, derivatives: Derivatives) -> Effects {
  return plus(along_effects(pi, derivatives.gradient), -1.0, product(pi.prior.inverse, u));
}

// The Cholesky factor of J' W J + R^-1, which is the inverse covariance of Laplace's approximation.
fn precision_factor(pi: Conditional, curvature: array<Parameters, Q>) -> Matrix {
  var halfway = array<Parameters, P>();
  for (var p = 0u; p < P; p++) {
    let row = along_effects(pi, curvature[p]);
    for (var s = 0u; s < P; s++) { halfway[s][p] = row[s]; }
  }
  var matrix = pi.prior.inverse;
  for (var p = 0u; p < P; p++) { matrix[p] = plus(matrix[p], 1.0, along_effects(pi, halfway[p])); }
  return cholesky(matrix);
}
