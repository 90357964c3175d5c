// The first stage of the standard two-stage method (Steimer, Mallet, Golmard and Boisvieux 1984). Each subject is fitted
// alone, with no prior, at the error's present sds:
//   x_i = argmax over x of p(y_i | x).
// Uses methods/conditional/start.wgsl, methods/conditional/marquardt.wgsl

// For each parameter, whether a subject has its own estimate of it. The others are fixed.
override IS_OWN: array<bool, Q>;

// A record has the subject's estimates so far.
const OWN_AT = STATE_AT;
const RECORD_WORDS = OWN_AT + Q;

const MOST_PASSES = 200u;
// A fit has ended where a full step would gain less than this in -2 log p, or where so damped a step still loses.
const LEAST_GAIN = 1e-5;
const MOST_DAMPING = 1e6;
// The data do not determine a parameter whose variance the others inflate by more than this, or a logarithm with such an sd.
const MOST_INFLATION = 1e5;
const WIDEST_LOGARITHM = 10.0;

struct Fit {
  // 1 where the subject has estimates.
  is_fitted: f32,
  x: Parameters,
  regressors: Coefficients,
  // The derivatives of log p in each error's sds, as `ErrorDerivatives` has them.
  error_gradients: array<f32, 2u * RESPONSES>,
  error_weights: array<f32, 3u * RESPONSES>,
}

// Each slot's (a, b) for each response.
@group(0) @binding(14) var<storage, read> errors: array<vec2f>;
@group(0) @binding(15) var<storage, read_write> fits: array<Fit>;

fn start_unit(pi: Conditional, misfit: f32) {
  for (var q = 0u; q < Q; q++) { store(pi.unit.record, OWN_AT + q, pi.means[q]); }
}

// At the parameters x, with the fixed ones made flat.
fn derivatives_in(pi: Conditional, x: Parameters) -> Derivatives {
  var moved = pi;
  moved.means = x;
  var derivatives = derivatives_at(moved, Effects());
  for (var q = 0u; q < Q; q++) {
    derivatives.gradient[q] *= f32(IS_OWN[q]);
    for (var s = 0u; s < Q; s++) { derivatives.curvature[q][s] *= f32(IS_OWN[q] && IS_OWN[s]); }
  }
  return derivatives;
}

fn is_determined(theta: Theta, curvature: Curvature) -> bool {
  var determined = true;
  for (var q = 0u; q < Q; q++) {
    var axis = Parameters();
    axis[q] = f32(IS_OWN[q]);
    let variance = damped_step(curvature, axis, 1e-7)[q];
    let widest = select(1e10, WIDEST_LOGARITHM / theta.scales[q], TRANSFORMED[q]);
    determined &= (variance >= 0.0) & (variance * curvature[q][q] < MOST_INFLATION) & (variance < widest * widest);
  }
  return determined;
}

// Levenberg and Marquardt's method, from the subject's last estimates.
fn fit_alone(pi: Conditional) -> Fit {
  var fit = Fit();
  for (var q = 0u; q < Q; q++) { fit.x[q] = load(pi.unit.record, OWN_AT + q); }
  var trial = fit.x;
  var best = Derivatives();
  best.misfit = 2.0 * UNDEFINED;
  var damping = 0.1;
  var passes = 0u;
  var has_ended = false;
  while (passes < MOST_PASSES && !has_ended) {
    let there = derivatives_in(pi, trial);
    let is_better = there.misfit < best.misfit;
    if (is_better) {
      best = there;
      fit.x = trial;
    }
    damping = max(damping * select(8.0, 0.15, is_better), 1e-7);
    has_ended = damping > MOST_DAMPING || parameter_inner(best.gradient, damped_step(best.curvature, best.gradient, 1e-7)) < LEAST_GAIN;
    let step = damped_step(best.curvature, best.gradient, damping);
    for (var q = 0u; q < Q; q++) { trial[q] = fit.x[q] + change_for(pi.theta, q, step[q]); }
    passes++;
  }
  fit.is_fitted = f32(has_ended && best.misfit < UNDEFINED && is_determined(pi.theta, best.curvature));
  // The last step is too short for float32 to check.
  let last = damped_step(best.curvature, best.gradient, damping);
  for (var q = 0u; q < Q; q++) { fit.x[q] += change_for(pi.theta, q, last[q]); }
  fit.regressors = regressors_of(pi.columns);
  for (var k = 0u; k < 2u * RESPONSES; k++) { fit.error_gradients[k] = best.errors[k / 2u].gradient[k % 2u]; }
  for (var k = 0u; k < 3u * RESPONSES; k++) { fit.error_weights[k] = best.errors[k / 3u].weights[k % 3u]; }
  return fit;
}

@compute @workgroup_size(W)
fn fit_subjects(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  var theta = given_theta(group.y);
  for (var r = 0u; r < RESPONSES; r++) { theta.errors[r] = errors[group.y * RESPONSES + r]; }
  let unit = unit_at(group.y, group.x, lane);
  let fit = fit_alone(conditional_of(unit, theta, Prior()));
  if (unit.weight == 0.0) { return; }
  fits[group.y * shape.subjects + unit.subject] = fit;
  if (fit.is_fitted == 0.0) { return; }
  for (var q = 0u; q < Q; q++) { store(unit.record, OWN_AT + q, fit.x[q]); }
}
