// The conditional law of one subject's effects given its data, which every sampler targets and every search climbs:
//   -2 log pi(u) = misfit(u) + u' R^-1 u + a constant,   misfit(u) = -2 sum over rows j of log p(y_j | f_j(u)).
// Its curvature is taken as Gauss and Newton's, J' W J + R^-1, where J holds the derivatives of the predictions f and W
// the rows' weights. That needs no second derivative of the formula, and is never negative.
// Uses methods/conditional/units.wgsl, models/nlme/outcome.wgsl

// Whether the variable is v ~ N(0, I) in place of u = F v, where F F' = R. Nothing then inverts R, which may be singular.
override WHITENED: bool;
// For each parameter, whether f is continuous in it.
override SMOOTH: array<bool, Q>;

// All that pi depends on.
struct Conditional {
  unit: Unit,
  // The number of its observations that are not censored.
  rows: f32,
  columns: SubjectColumns,
  regressors: Coefficients,
  // C_i beta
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

// A misfit that overflows is no likelihood.
fn guarded(misfit: f32) -> f32 {
  return select(UNDEFINED, min(misfit, UNDEFINED), is_finite(misfit));
}

// u, given the variable.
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

// Starts the walk through the subject's rows, on which `next_prediction` gives each f_j(u).
fn course_at(pi: Conditional, u: Effects) -> Course {
  return start_course(parameters_at(pi.theta, pi.means, effects_at(pi, u)), pi.theta.scales, pi.columns, pi.unit.first_cell);
}

// False for a dose, and for the filler that pads a subject to its tile's length. `place` is the row's index.
fn is_observed(pi: Conditional, row: Row, place: f32) -> bool {
  return select((place < pi.rows), row[KIND] > 0.0, HAS_KINDS);
}

// misfit(u), less `misfit_constant` for each of `rows`.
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

// The derivatives of log p(y | u) in one response's two error sds (a, b), each measured relative to itself.
struct ErrorDerivatives {
  gradient: vec2f,
  // Entries (aa, ab, bb) of half the expected information of exact observations.
  weights: vec3f,
}

// How many rows' worth of variance the additive and the proportional part have.
fn error_exposures(error: ErrorDerivatives) -> vec2f {
  return error.weights.xy + error.weights.yz;
}

alias Curvature = array<Parameters, Q>;

// The misfit, and the derivatives of log p(y | u) with each parameter measured in its scale.
struct Derivatives {
  misfit: f32,
  gradient: Parameters,
  // J' W J, and the same with each row's `gentle_weight` in W.
  curvature: Curvature,
  gentle_curvature: Curvature,
  errors: array<ErrorDerivatives, RESPONSES>,
}

// Adds one row to the lower triangles. `counts` is 1, or 0 for a filler row.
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

// Fills in the upper triangles. Where there is no likelihood or no derivative, the point is treated as flat.
fn completed(lower: Derivatives, solved: bool) -> Derivatives {
  var sum = lower;
  var total = 0.0;
  for (var q = 0u; q < Q; q++) {
    total += sum.curvature[q][q];
    for (var s = 0u; s < q; s++) {
      sum.curvature[s][q] = sum.curvature[q][s];
      sum.gentle_curvature[s][q] = sum.gentle_curvature[q][s];
    }
  }
  let misfit = select(NO_SOLUTION, guarded(sum.misfit), solved);
  if (misfit >= UNDEFINED || !is_finite(total)) { sum = Derivatives(); }
  sum.misfit = misfit;
  return sum;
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
  return completed(sum, course.solved);
}

// The gradient of log pi: that of the data's part, less R^-1 u.
fn slope_of(pi: Conditional, u: Effects, derivatives: Derivatives) -> Effects {
  return plus(along_effects(pi, derivatives.gradient), -1.0, product(pi.prior.inverse, u));
}

// J' W J + R^-1, which is the inverse covariance of Laplace's approximation.
fn precision_of(pi: Conditional, curvature: Curvature) -> Matrix {
  var halfway = array<Parameters, P>();
  for (var p = 0u; p < P; p++) {
    let row = along_effects(pi, curvature[p]);
    for (var s = 0u; s < P; s++) { halfway[s][p] = row[s]; }
  }
  var matrix = pi.prior.inverse;
  for (var p = 0u; p < P; p++) { matrix[p] = plus(matrix[p], 1.0, along_effects(pi, halfway[p])); }
  return matrix;
}

fn precision_factor(pi: Conditional, curvature: Curvature) -> Matrix {
  return cholesky(precision_of(pi, curvature));
}
