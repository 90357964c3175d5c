// The likelihood of one observation, which is exact, or censored on one side or both.
// Uses nlme/model.wgsl, normal-interval.wgsl

// The misfit where the likelihood is 0 or has no value, which no sampler accepts.
const UNDEFINED = 1.0e30;
// The same where the cause is that the ODEs could not be solved.
const NO_SOLUTION = 1.5e30;

// With one additive error and no censoring the misfit is a sum of squares, and the error's sd enters once.
const PLAIN_ERROR = RESPONSES == 1u && !HAS_PROPORTIONAL && !FITS_CENSORING;

// A proportional error has no variance where the prediction is 0, and a censored row is then certain or impossible.
fn variance_at(row: Row, parts: vec2f) -> f32 {
  let least = select(0.0, 1e-10 * row[Y] * row[Y] + 1e-30, row[CENSORING] != 0.0);
  return select(parts.x + parts.y, max(parts.x + parts.y, least), FITS_CENSORING);
}

fn is_in_interval(row: Row) -> bool {
  return HAS_INTERVALS && FITS_CENSORING && row[INTERVAL_WIDTH] > 0.0;
}

// The row with Y at the end of its interval that is nearer to f, and with its width in sds of the error.
fn seen_from(f: f32, inverse_sd: f32, stored: Row) -> Row {
  var row = stored;
  if (is_in_interval(row)) {
    if (row[CENSORING] * (row[Y] - f) > 0.5 * row[INTERVAL_WIDTH]) {
      row[Y] -= row[CENSORING] * row[INTERVAL_WIDTH];
      row[CENSORING] = -row[CENSORING];
    }
    row[INTERVAL_WIDTH] *= inverse_sd;
  }
  return row;
}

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

// In terms of the standardised residual r, the log-likelihood is g(r) - exact × log sd.
struct Shape {
  exact: f32,
  // -g'(r) and -g''(r)
  pull: f32,
  bend: f32,
}

// `row` is as `seen_from` gives it.
fn shape_at(row: Row, r: f32) -> Shape {
  var shape = Shape(1.0, r, 1.0);
  if (FITS_CENSORING && row[CENSORING] != 0.0) {
    let z = row[CENSORING] * r;
    let ratio = inverse_mills_ratio(z);
    // Far out, z + ratio cancels.
    shape = Shape(0.0, -row[CENSORING] * ratio, select(clamp(ratio * (z + ratio), 0.0, 1.0), 1.0, z < -30.0));
  }
  if (is_in_interval(row)) {
    let interval = normal_interval(row[CENSORING] * r, row[INTERVAL_WIDTH]);
    shape = Shape(interval.widening, -row[CENSORING] * interval.slope, interval.bend);
  }
  return shape;
}
