// The log-likelihood of the data at a probe's theta, and its score. Subject i adds the logarithm of
//   L_i = ∫ p(y_i | v) p(v) dv = Laplace's approximation to it × E[pi(v) / Laplace's density of v].
// The expectation is taken by sampled.wgsl or by quadrature.wgsl.
// Uses methods/maximum/probe.wgsl, methods/conditional/mode.wgsl

// A subject's modes and means on the natural scale, and the variances of its effects.
struct Individual {
  mode: Effects,
  mean: Effects,
  shrinkage: Effects,
}

@group(0) @binding(16) var<storage, read_write> individuals: array<Individual>;

// A probe's answer: Laplace's log-likelihood, what importance sampling adds to it, and the variance of that.
const LAPLACE_AT = 0u;
const CORRECTION_AT = 1u;
const NOISE_AT = 2u;
// The scores in beta, in the lower triangle of F, and in each error's two sds.
const MEAN_SCORE_AT = 3u;
const FACTOR_SCORE_AT = MEAN_SCORE_AT + COEFFICIENTS;
const ERROR_SCORE_AT = FACTOR_SCORE_AT + P * (P + 1u) / 2u;
// For each effect and each part of an error, how much of the data it bears on.
const EXPOSURES_AT = ERROR_SCORE_AT + 2u * RESPONSES;
const SQUARED_MODES_AT = EXPOSURES_AT + P + 2u * RESPONSES;
const MARGINAL_WORDS = SQUARED_MODES_AT + P;
alias Sums = array<f32, MARGINAL_WORDS>;

// Draws from the prior are tried at most this often for a point that has a likelihood.
const MOST_SEARCHES = 64u;
// No step moves an effect at which f jumps, so its mode is the best of so many starts.
const JUMP_SEARCHES = 48u;
// In -2 log pi: a rough search ends at a step that gains less than the first, and promises within the second of the best.
const ROUGH_GAIN = 0.3;
const PROMISING = 4.0;

// -2 log of the mass about a mode. A narrow peak can be the highest, and yet hold little.
fn lightness(laplace: Laplace) -> f32 {
  return laplace.objective + log_determinant(laplace.gentle_factor);
}

// The conditional law may have several modes, so the search starts from the last one, the mean, and draws of the prior.
fn best_mode(pi: Conditional, probe: Probe, tolerance: f32) -> Laplace {
  var stream = stream_for(probe.slot, INFERENCE, pi.unit.subject, 0u);
  var best = no_laplace(Effects());
  var start = load_effects(pi.unit.record, MODE_AT);
  var wanted = probe.searches;
  for (var p = 0u; p < P; p++) { wanted = select(JUMP_SEARCHES, wanted, SMOOTH[p]); }
  var searches = 0u;
  var is_rough = false;
  while (searches <= wanted || is_rough || (best.objective >= UNDEFINED && searches < MOST_SEARCHES)) {
    // Most starts lead back to the known mode, so each is followed roughly at first, and further only if it promises.
    let is_precise = searches == 0u || is_rough;
    let found = approximate(pi, start, 30u, select(ROUGH_GAIN, tolerance, is_precise));
    // The margin keeps rounding from choosing between two copies of one mode.
    if (is_precise && lightness(found) < lightness(best) - 0.05) { best = found; }
    is_rough = !is_precise && lightness(found) < lightness(best) + PROMISING && laplace_distance(best, found.mode) > 1.0;
    is_rough |= !is_precise && found.objective < best.objective - ROUGH_GAIN;
    start = found.mode;
    if (is_rough) { continue; }
    start = plus(Effects(), min(f32(searches), 1.5), draw_noises(&stream)[0]);
    searches++;
  }
  return best;
}

// Weighted sums of the subject's own estimates.
struct Description {
  weight: f32,
  naturals: Effects,
  gaps: Effects,
  squares: Effects,
}

// The effects eta at v, as the user's model has them.
fn reported_effects(pi: Conditional, v: Effects) -> Parameters {
  return uncentred(parameters_at(pi.theta, Parameters(), effects_at(pi, v)));
}

fn natural_at(pi: Conditional, v: Effects) -> Parameters {
  return natural(uncentred(parameters_at(pi.theta, pi.means, effects_at(pi, v))));
}

fn add_description(pi: Conditional, mode: Effects, v: Effects, weight: f32, sum: ptr<function, Description>) {
  let values = natural_at(pi, v);
  let gaps = reported_effects(pi, plus(v, -1.0, mode));
  (*sum).weight += weight;
  for (var p = 0u; p < P; p++) {
    (*sum).naturals[p] += weight * values[p];
    (*sum).gaps[p] += weight * gaps[p];
    (*sum).squares[p] += weight * gaps[p] * gaps[p];
  }
}

fn write_description(pi: Conditional, mode: Effects, sum: Description) {
  let weight = sum.weight + 1e-30;
  let own = pi.unit.slot * shape.subjects + pi.unit.subject;
  let values = natural_at(pi, mode);
  for (var p = 0u; p < P; p++) {
    individuals[own].mode[p] = values[p];
    individuals[own].mean[p] = sum.naturals[p] / weight;
    individuals[own].shrinkage[p] = (sum.squares[p] - sum.gaps[p] * sum.gaps[p] / weight) / weight;
  }
}

// What a way of integrating gives for one subject, by its `integral_of`.
struct Integral {
  mode: Effects,
  // -2 log of Laplace's approximation, less constants.
  laplace: f32,
  // The logarithm of the integral over that approximation, and its Monte Carlo error.
  correction: f32,
  error: f32,
  // The scores: in each parameter's mean, in the lower triangle of F, and in the logarithm of each error's sds.
  means: Parameters,
  factor: Matrix,
  errors: array<f32, 2u * RESPONSES>,
  exposures: array<f32, P + 2u * RESPONSES>,
  description: Description,
}

fn add_exposures(sum: ptr<function, Integral>, weight: f32, derivatives: Derivatives) {
  for (var p = 0u; p < P; p++) { (*sum).exposures[p] += weight * derivatives.curvature[p][p]; }
  for (var k = 0u; k < 2u * RESPONSES; k++) { (*sum).exposures[P + k] += weight * error_exposures(derivatives.errors[k / 2u])[k % 2u]; }
}

fn integrate_subject(pi: Conditional, probe: Probe, sums: ptr<function, Sums>) {
  let own = integral_of(pi, probe);
  if (pi.unit.weight == 0.0) { return; }

  (*sums)[LAPLACE_AT] -= 0.5 * (own.laplace + (pi.rows * misfit_constant(pi.theta) + jacobians_of(pi)));
  (*sums)[CORRECTION_AT] += own.correction;
  (*sums)[NOISE_AT] += own.error * own.error;
  let modes = reported_effects(pi, own.mode);
  for (var j = 0u; j < COEFFICIENTS; j++) { (*sums)[MEAN_SCORE_AT + j] += pi.regressors[j] * own.means[OWNER[j]]; }
  for (var k = 0u; k < 2u * RESPONSES; k++) { (*sums)[ERROR_SCORE_AT + k] += own.errors[k]; }
  for (var k = 0u; k < P + 2u * RESPONSES; k++) { (*sums)[EXPOSURES_AT + k] += own.exposures[k]; }
  for (var p = 0u; p < P; p++) {
    (*sums)[SQUARED_MODES_AT + p] += modes[p] * modes[p];
    for (var s = select(p, 0u, PAIRS > 0u); s <= p; s++) { (*sums)[FACTOR_SCORE_AT + triangle(p, s)] += own.factor[p][s]; }
    if (probe.leads) { store(pi.unit.record, PULL_AT + p, own.means[p]); }
  }
  // Other probes of this dispatch still read the last mode, so `inform` moves the new one into its place.
  if (probe.leads) { store_effects(pi.unit.record, FOUND_AT, own.mode); }
  if (probe.describes) { write_description(pi, own.mode, own.description); }
}

fn jacobians_of(pi: Conditional) -> f32 {
  var sum = 0.0;
  for (var j = 0u; j < pi.unit.tile_rows; j++) {
    let row = row_at(pi.unit.first_cell, j);
    if (is_observed(pi, row, f32(j))) { sum += log_jacobian(row); }
  }
  return sum;
}

@compute @workgroup_size(W)
fn integrate(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let probe = probe_at(group.y);
  let span = tiles_of(group.x);
  var sums = Sums();
  for (var tile = span.x; tile < span.y; tile++) { integrate_subject(conditional_for(probe, tile, lane), probe, &sums); }
  for (var i = 0u; i < MARGINAL_WORDS; i++) { answer(group, lane, MARGINAL_WORDS, i, sums[i]); }
}
