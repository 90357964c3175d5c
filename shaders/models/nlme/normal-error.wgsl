// Normal errors: y ~ N(f, a^2 + b^2 f^2). Under an exponential error, y and f are the logarithms of response and prediction.
// Uses models/nlme/model.wgsl

// Whether any response's error has a part a, and whether any has a part b.
override HAS_ADDITIVE: bool;
override HAS_PROPORTIONAL: bool;
// For each response, whether its error is exponential.
override LOG_SCALE: array<bool, RESPONSES>;

// (a, b)
fn error_of(theta: Theta, row: Row) -> vec2f {
  var error = theta.errors[0];
  for (var r = 1u; r < RESPONSES; r++) { error = select(error, theta.errors[r], is_response(row, r)); }
  return error;
}

// The additive and the proportional part of the error's variance.
fn variance_parts(error: vec2f, f: f32) -> vec2f {
  let sd = vec2f(select(0.0, error.x, HAS_ADDITIVE), select(0.0, error.y * f, HAS_PROPORTIONAL));
  return sd * sd;
}

// Whether the row's response has exponential error, and so is fitted on the log scale.
fn is_logged(row: Row) -> bool {
  var logged = LOG_SCALE[0];
  for (var r = 1u; r < RESPONSES; r++) { logged = select(logged, LOG_SCALE[r], is_response(row, r)); }
  return logged;
}
