// SAEM's stochastic approximation and maximisation. With the gain gamma_k, which is 1 while exploring and then 1/k,
// theta goes that share of the way to the maximum of the complete-data log-likelihood l = log p(y, u^k; theta):
//   means         beta    += gamma_k (-l'')^-1 l'                      newton_stride
//   covariance    Omega   += gamma_k (mean of eta eta' - Omega)        next_covariance
//   errors        sigma^2 += gamma_k (mean of (y - f)^2 - sigma^2)     error_change
// For the classical model these are exactly the updates of its sufficient statistics. `sums` has what the units of
// e-step.wgsl added up, and all changes are relative to the present sds.
// Uses methods/saem/population.wgsl, methods/saem/covariance.wgsl

// For each direction, whether its term has a lower or an upper bound.
override BOUNDED: array<bool, max(DIRECTIONS, 1u)>;
// For each response, whether its error has both an additive and a proportional part.
override COMBINED: array<bool, RESPONSES>;

// While annealing, a variance may fall by this factor in an iteration, which keeps chains free to find the main mode.
const COOLING = 0.97;
const FASTEST_FALL = 0.01;
// The rate of acceptance at which the random walk aims.
const WALK_RATE = 0.4;

fn first_population(slot: u32) -> Population {
  var population = resting(Population(), given_theta(slot));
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
  next.retreats = 0u;
  return next;
}

fn maximise(slot: u32, population: Population, sums: ptr<function, Statistics>) -> Population {
  let k = population.iteration;
  var next = population;
  next.iteration = k + 1u;
  if (HAS_ODES) { next.unsolved += (*sums)[UNSOLVED] / (*sums)[SAMPLED]; }
  if (has_overshot(population, sums)) { return retreated(next); }

  let gain = select(1.0 / f32(k + 1u - schedule.exploration), 1.0, k < schedule.exploration);
  next = with_tuned_walk(resting(next, theta_of(population)), sums, gain);
  if (k < schedule.burn_in) { return next; }
  return updated(slot, next, sums, gain, k < schedule.annealing);
}

// Newton's step can overshoot, which shows as a rise in -2 l once the chains have followed it.
fn has_overshot(population: Population, sums: ptr<function, Statistics>) -> bool {
  return USES_GRADIENTS && (*sums)[WORSENING] > 2.0 * f32(shape.chains) && population.trust > 1e-12;
}

// This iteration's draws are thrown away, and a shorter step is tried.
fn retreated(population: Population) -> Population {
  var next = population;
  for (var d = 0u; d < DIRECTIONS; d++) { next.stride[d] *= 0.25; }
  next.trust *= 0.25;
  next.retreats++;
  return next;
}

// The three updates of theta.
fn updated(slot: u32, population: Population, sums: ptr<function, Statistics>, gain: f32, annealing: bool) -> Population {
  let theta = population.origin;
  let least = select(FASTEST_FALL, COOLING, annealing);
  var next = population;
  next.trust = select(1.0, min(3.0 * population.trust, 1.0), USES_GRADIENTS);
  next.stride = newton_stride(slot, theta, sums, gain * next.trust, annealing);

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

// The random walk's jumps grow where too many were accepted, and shrink where too few were.
fn with_tuned_walk(population: Population, sums: ptr<function, Statistics>, gain: f32) -> Population {
  var next = population;
  for (var p = 0u; p < P; p++) { next.steps[p] *= adaptation((*sums)[ACCEPTED + p] / (*sums)[SAMPLED], gain); }
  if (SAMPLER_IS_WALK) { next.block_step *= adaptation((*sums)[ACCEPTED + P] / (*sums)[SAMPLED], gain); }
  return next;
}

fn adaptation(rate: f32, gain: f32) -> f32 {
  return 1.0 + 0.4 * gain * (rate - WALK_RATE);
}

// Solves -l'' stride = share l' by Gauss and Seidel's sweeps, which need no pivot and are safe where the
// matrix is singular. For centred moves alone this is generalised least squares.
fn newton_stride(slot: u32, theta: Theta, sums: ptr<function, Statistics>, share: f32, annealing: bool) -> Stride {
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
      if (BOUNDED[d]) { stride[d] = within_bounds(slot, theta, stride, d); }
      // Carrying the chains would rush them to the nearest mode, which annealing is there to prevent.
      if (is_carried(DIRECTION_MOVE[d]) && annealing) { stride[d] = 0.0; }
    }
    sweeps++;
  }
  return stride;
}

// Direction d's stride, cut so that all the directions of its intercept together keep that within its bounds.
fn within_bounds(slot: u32, theta: Theta, stride: Stride, d: u32) -> f32 {
  let q = min(DIRECTION_TERM[d], Q - 1u);
  var room = (vec2f(slots[slot].lower[q], slots[slot].upper[q]) - theta.coefficients[q]) / theta.scales[q];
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
