// Censored normal responses, of which only a side of a limit, or an interval, is known. With r = (limit - f) / sd, a
// response below its limit has the likelihood Phi(r), and one above it Phi(-r).
// Uses models/nlme/normal-error.wgsl, models/nlme/normal-interval.wgsl

// Whether a fit has censored rows and gives them this likelihood.
override FITS_CENSORING: bool;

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
