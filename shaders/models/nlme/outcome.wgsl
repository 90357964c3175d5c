// The outcome: all that a method knows of how one row's response varies about its prediction f.
//   row_misfit      -2 log-likelihood, with `misfit_constant` and `log_jacobian`
//   linearised      its score and its weight in f
//   draw_response   a draw
// Its cases are normal errors and censoring.
// Uses models/nlme/censoring.wgsl, maths/finite.wgsl

// The misfit where the likelihood is 0 or has no value, which no sampler accepts.
const UNDEFINED = 1.0e30;
// The same where the cause is that the ODEs could not be solved.
const NO_SOLUTION = 1.5e30;

// With one additive error and no censoring the misfit is a sum of squares, and the error's sd enters once.
const PLAIN_ERROR = RESPONSES == 1u && !HAS_PROPORTIONAL && !FITS_CENSORING;

// -2 log of its likelihood, less `misfit_constant` where it is exact.
fn row_misfit(theta: Theta, row: Row, f: Prediction) -> f32 {
  let residual = row[Y] - f.value;
  if (PLAIN_ERROR) {
    let standardised = residual * (1.0 / theta.errors[0].x);
    return select(UNDEFINED, standardised * standardised, f.defined);
  }
  let variance = variance_at(row, variance_parts(error_of(theta, row), f.value));
  var misfit = residual * residual / variance + log(variance);
  if (FITS_CENSORING && row[CENSORING] != 0.0) { misfit = -2.0 * log_pnorm(row[CENSORING] * residual / sqrt(variance)); }
  if (is_in_interval(row)) {
    let seen = seen_from(f.value, 1.0 / sqrt(variance), row);
    misfit = -2.0 * normal_interval(seen[CENSORING] * (seen[Y] - f.value) / sqrt(variance), seen[INTERVAL_WIDTH]).log_mass;
  }
  return select(UNDEFINED, misfit, f.defined && variance > 1e-37);
}

fn misfit_constant(theta: Theta) -> f32 {
  return log(2.0 * PI) + select(0.0, 2.0 * log(theta.errors[0].x), PLAIN_ERROR);
}

// With exponential error the kernels fit log y, whose density is y times that of y. This is 2 log y.
fn log_jacobian(row: Row) -> f32 {
  return select(0.0, 2.0 * row[Y], is_logged(row) && row[CENSORING] == 0.0);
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

// The sd of an exact response about f.
fn error_sd(theta: Theta, row: Row, f: f32) -> f32 {
  let parts = variance_parts(error_of(theta, row), f);
  return sqrt(parts.x + parts.y);
}

fn on_natural_scale(row: Row, y: f32) -> f32 {
  return select(y, exp(y), is_logged(row));
}

fn draw_response(theta: Theta, row: Row, f: f32, stream: ptr<function, Stream>) -> f32 {
  return on_natural_scale(row, f + error_sd(theta, row, f) * draw_normals(stream).x);
}
