// SAEM's stochastic approximation and maximisation: theta goes the share `gain` of the way to the maximum of the
// complete-data likelihood of the current draws.
// Uses nlme/population.wgsl, nlme/covariance.wgsl

// While annealing, a variance may fall by this factor in an iteration, which keeps chains free to find the main mode.
const COOLING = 0.97;
const FASTEST_FALL = 0.01;
// The rate of acceptance at which the random walk aims.
const WALK_RATE = 0.4;

fn first_population() -> Population {
  var population = resting(Population(), given_theta());
  for (var p = 0u; p < P; p++) { population.steps[p] = 0.5; }
  population.block_step = 0.3;
  population.trust = 0.25;
  return population;
}

// The population at theta, with no M-step for chains to follow.
fn resting(population: Population, theta: Theta) -> Population {
  var next = population;
  next.origin = theta;
  next.stride = Stride();
  for (var p = 0u; p < P; p++) { next.widening[p] = 1.0; }
  next.misfit_factor = 1.0;
  next.retreating = 0u;
  return next;
}

fn maximise(population: Population, sums: ptr<function, Statistics>) -> Population {
  let k = population.iteration;
  var next = population;
  next.iteration = k + 1u;
  if (HAS_ODES) { next.unsolved += (*sums)[UNSOLVED] / (*sums)[SAMPLED]; }

  // Newton's step can overshoot. Then this iteration's draws are thrown away, and a shorter step is tried.
  if (USES_GRADIENTS && (*sums)[WORSENING] > 2.0 * f32(shape.chains) && population.trust > 1e-12) {
    for (var d = 0u; d < DIRECTIONS; d++) { next.stride[d] *= 0.25; }
    next.trust *= 0.25;
    next.retreating = 1u;
    return next;
  }

  let theta = theta_of(population);
  let gain = select(1.0 / f32(k + 1u - schedule.exploration), 1.0, k < schedule.exploration);
  next = resting(next, theta);
  for (var p = 0u; p < P; p++) { next.steps[p] *= adaptation((*sums)[ACCEPTED + p] / (*sums)[SAMPLED], gain); }
  if (SAMPLER_IS_WALK) { next.block_step *= adaptation((*sums)[ACCEPTED + P] / (*sums)[SAMPLED], gain); }
  if (k < schedule.burn_in) { return next; }

  let annealing = k < schedule.annealing;
  let least = select(FASTEST_FALL, COOLING, annealing);
  if (USES_GRADIENTS) { next.trust = min(3.0 * population.trust, 1.0); } else { next.trust = 1.0; }
  next.stride = newton_stride(theta, sums, gain * next.trust, annealing);
  let covariance = next_covariance(theta, sums, gain, least);
  next.widening = covariance.widening;
  next.origin.correlations = covariance.correlations;
  for (var r = 0u; r < RESPONSES; r++) {
    let factors = max(1.0 + gain * error_change(sums, r), vec2f(least));
    next.origin.errors[r] *= sqrt(factors);
    next.misfit_factor = 1.0 / factors.x;
  }
  return next;
}

fn adaptation(rate: f32, gain: f32) -> f32 {
  return 1.0 + 0.4 * gain * (rate - WALK_RATE);
}

// Solves curvature × stride = gradient by Gauss and Seidel's sweeps, which need no pivot and are safe where the
// matrix is singular. For centred moves alone this is generalised least squares.
fn newton_stride(theta: Theta, sums: ptr<function, Statistics>, share: f32, annealing: bool) -> Stride {
  var stride = Stride();
  var sweeps = 0u;
  while (sweeps < SOLVER_SWEEPS) {
    for (var d = 0u; d < DIRECTIONS; d++) {
      var residual = share * (*sums)[GRADIENT + d];
      for (var e = 0u; e < DIRECTIONS; e++) { residual -= (*sums)[CURVATURE + triangle(max(d, e), min(d, e))] * stride[e]; }
      let diagonal = (*sums)[CURVATURE + triangle(d, d)];
      stride[d] += select(0.0, residual / diagonal, diagonal > 1e-30);
      // An sd must stay positive. It may rise by any factor, or 0 would be a trap that noise pushes it into.
      if (DIRECTION_TERM[d] >= SD_TERMS) { stride[d] = max(stride[d], -0.5); }
      if (BOUNDED[d]) { stride[d] = within_bounds(theta, stride, d); }
      // Carrying the chains would rush them to the nearest mode, which annealing is there to prevent.
      if (DIRECTION_MOVE[d] >= P && DIRECTION_MOVE[d] < 2u * P && annealing) { stride[d] = 0.0; }
    }
    sweeps++;
  }
  return stride;
}

// Direction d's stride, cut so that all the directions of its intercept together keep that within its bounds.
fn within_bounds(theta: Theta, stride: Stride, d: u32) -> f32 {
  let q = min(DIRECTION_TERM[d], Q - 1u);
  var room = (bounds_of(q) - theta.coefficients[q]) / theta.scales[q];
  for (var e = 0u; e < DIRECTIONS; e++) {
    if (e != d && DIRECTION_TERM[e] == q) { room -= vec2f(stride[e]); }
  }
  return clamp(stride[d], room.x, room.y);
}

// The relative change in (a^2, b^2), by a weighted regression of squared residuals on the two parts of the variance.
// With one part, that is the mean of the squared standardised residuals, less 1.
fn error_change(sums: ptr<function, Statistics>, response: u32) -> vec2f {
  let weights = ERROR_WEIGHTS + 3u * response;
  let total_weight = (*sums)[weights] + (*sums)[weights + 2u];
  var change = vec2f();
  for (var sweep = 0u; sweep < select(1u, 8u, COMBINED[response]); sweep++) {
    for (var i = 0u; i < 2u; i++) {
      let weight = (*sums)[weights + 2u * i];
      let residual = (*sums)[ERROR_GRADIENT + 2u * response + i] - (*sums)[weights + 1u] * change[1u - i];
      // A part that no longer matters stops falling, so that it can come back.
      let least = select(0.0, select(-1.0, -0.75, COMBINED[response]), weight > 1e-12 * total_weight);
      if (FREE[ERROR_TERMS + 2u * response + i]) { change[i] = max(residual / max(weight, 1e-30), least); }
    }
  }
  return change;
}
