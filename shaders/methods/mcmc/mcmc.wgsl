// One pure sampler at fixed population values, and how well its draws u_1 ... u_n mix:
//   MJSD = mean of (u_k - u_(k-1))^2,   ESS = n / (1 + 2 sum over lags of the autocorrelation).
// Uses methods/samplers/random-walk.wgsl, methods/samplers/mala.wgsl, methods/samplers/laplace.wgsl

// Whether the sampler adapts the size of its steps.
override TUNED: bool;

const ACCEPTANCES_AT = CHAIN_WORDS;
const RECORD_WORDS = ACCEPTANCES_AT + 1u;

struct Run {
  // Steps before the first draw, during which the tuned walk and MALA adapt.
  burn_in: u32,
  draws: u32,
  // Autocorrelations are reported up to `lags`, and summed for the effective sample size up to `longest_lag`.
  lags: u32,
  longest_lag: u32,
  // The steps of this dispatch, counting the burn-in.
  first_step: u32,
  end_step: u32,
}

@group(0) @binding(24) var<uniform> run: Run;
// Each tile's draws of u.
@group(0) @binding(25) var<storage, read_write> draws: array<f32>;
// For each subject: its rate of acceptance, and then for each effect the DIAGNOSTICS and its autocorrelations from lag 1.
@group(0) @binding(26) var<storage, read_write> mixing: array<f32>;

// The subject's prior mean of x, and the variance, mean squared jump and effective sample size of u.
const PRIOR_MEAN = 0u;
const VARIANCE = 1u;
const SQUARED_JUMP = 2u;
const EFFECTIVE_SIZE = 3u;
const DIAGNOSTICS = 4u;
// The best rate of acceptance for a walk in a few dimensions (Gelman, Roberts and Gilks 1996).
const TUNED_RATE = 0.3;

fn draw_index(slot: u32, tile: u32, lane: u32, p: u32) -> u32 {
  return ((slot * shape.tiles + tile) * P + p) * run.draws * W + lane;
}

fn mixing_index(unit: Unit) -> u32 {
  return (unit.slot * shape.subjects + unit.subject) * (1u + P * (DIAGNOSTICS + run.lags));
}

@compute @workgroup_size(W)
fn run_chains(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let theta = given_theta(group.y);
  let pi = conditional_of(unit_at(group.y, group.x, lane), theta, prior_of(theta));
  let record = pi.unit.record;
  var chain = load_chain(pi.unit);
  // Starting at the mode keeps an independence sampler out of the far tail, where it would stick.
  if (run.first_step == 0u) {
    chain.u = approximate_fully(pi, Effects()).mode;
    store_effects(record, MODE_AT, chain.u);
    store(record, STEP_AT, select(0.1, 1.0, SAMPLER_IS_WALK && !TUNED));
  }
  let mode = load_effects(record, MODE_AT);
  let laplace = laplace_at(pi, mode, derivatives_at(pi, mode), 0.0);
  let at_start = derivatives_at(pi, chain.u);
  chain.misfit = at_start.misfit;
  var slope = whitened_slope(pi, chain.u, at_start);
  var step = load(record, STEP_AT);
  var acceptances = load(record, ACCEPTANCES_AT);

  for (var i = run.first_step; i < run.end_step; i++) {
    let noise = draw_noises(&chain.stream)[0];
    var accepted = 0.0;
    if (SAMPLER_IS_WALK) {
      accepted = walk_step(pi, &chain, plus(Effects(), step, product(pi.prior.factor, noise)));
    } else if (SAMPLER_IS_LAPLACE) {
      accepted = laplace_step(pi, &chain, laplace, noise);
    } else {
      accepted = mala_step(pi, &chain, &slope, step, noise);
    }
    if (i >= run.burn_in) {
      acceptances += accepted;
      for (var p = 0u; p < P; p++) { draws[draw_index(group.y, group.x, lane, p) + (i - run.burn_in) * W] = chain.u[p]; }
    } else if (TUNED) {
      step *= exp((accepted - select(MALA_RATE, TUNED_RATE, SAMPLER_IS_WALK)) * 20.0 / f32(i + 20u));
    }
  }
  store_chain(pi.unit, chain);
  store(record, STEP_AT, step);
  store(record, ACCEPTANCES_AT, acceptances);
  if (pi.unit.weight > 0.0) { mixing[mixing_index(pi.unit)] = acceptances / f32(run.draws); }
}

fn autocovariance(first: u32, mean: f32, lag: u32) -> f32 {
  var sum = 0.0;
  for (var i = lag; i < run.draws; i++) { sum += (draws[first + i * W] - mean) * (draws[first + (i - lag) * W] - mean); }
  return sum / f32(run.draws);
}

@compute @workgroup_size(W)
fn diagnose(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let unit = unit_at(group.y, group.x, lane);
  if (unit.weight == 0.0) { return; }
  let means = conditional_of(unit, given_theta(group.y), Prior()).means;
  for (var p = 0u; p < P; p++) {
    let first = draw_index(group.y, group.x, lane, p);
    let output = mixing_index(unit) + 1u + p * (DIAGNOSTICS + run.lags);
    var drift = 0.0;
    var jumps = 0.0;
    for (var i = 1u; i < run.draws; i++) {
      let jump = draws[first + i * W] - draws[first + (i - 1u) * W];
      drift += draws[first + i * W] - draws[first];
      jumps += jump * jump;
    }
    let mean = draws[first] + drift / f32(run.draws);
    let variance = autocovariance(first, mean, 0u);

    // Geyer's initial monotone sequence (1992) sums autocorrelations in pairs, while those are positive and falling.
    var time = -1.0;
    var pair = LARGEST;
    var previous = 1.0;
    for (var lag = 1u; lag <= run.lags || (lag <= run.longest_lag && pair > 0.0); lag++) {
      // A chain that never moved is perfectly correlated with itself.
      let correlation = select(1.0, autocovariance(first, mean, lag) / variance, jumps > 0.0);
      if (lag <= run.lags) { mixing[output + DIAGNOSTICS + lag - 1u] = correlation; }
      if (lag % 2u == 1u) {
        pair = clamp(previous + correlation, 0.0, pair);
        time += 2.0 * pair;
      }
      previous = correlation;
    }
    mixing[output + PRIOR_MEAN] = means[p];
    mixing[output + VARIANCE] = variance;
    mixing[output + SQUARED_JUMP] = jumps / f32(run.draws - 1u);
    mixing[output + EFFECTIVE_SIZE] = select(1.0, f32(run.draws) / max(time, 0.1), jumps > 0.0);
  }
}
