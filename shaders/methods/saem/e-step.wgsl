// SAEM's simulation step for one unit: follow the last M-step, draw u ~ p(u | y; theta) by a few Metropolis-Hastings
// steps, and add the derivatives of log p(y, u; theta) to the statistics.
// Uses methods/saem/population.wgsl, methods/samplers/random-walk.wgsl, methods/samplers/mala.wgsl, methods/samplers/laplace.wgsl

// Whether an iteration samples only some of the subjects.
override MINI_BATCH: bool;

// After the chain, a record has its state before the last M-step, and its offsets.
const EARLIER_EFFECTS_AT = CHAIN_WORDS;
const EARLIER_MISFIT_AT = EARLIER_EFFECTS_AT + P;
const OFFSETS_AT = EARLIER_MISFIT_AT + 1u;
const RECORD_WORDS = OFFSETS_AT + P * (Q - P);

fn advance(unit: Unit, population: Population, theta: Theta, prior: Prior, sums: ptr<function, Statistics>) {
  let pi = conditional_of(unit, theta, prior);
  var chain = load_chain(unit);
  var offsets = load_offsets(unit, population.origin);
  let worsening = follow(pi, &chain, population, offsets);
  (*sums)[WORSENING] += unit.weight * worsening;

  if (!MINI_BATCH || is_in_batch(unit.subject, population.iteration)) {
    let accepted = sample(pi, &chain, population);
    for (var i = 0u; i <= P; i++) { (*sums)[ACCEPTED + i] += unit.weight * accepted[i]; }
    (*sums)[SAMPLED] += unit.weight;
    if (HAS_ODES) { (*sums)[UNSOLVED] += unit.weight * chain.candidates.x / chain.candidates.y; }
  }
  store_chain(unit, chain);

  var derivatives = Derivatives();
  if (USES_GRADIENTS) {
    derivatives = derivatives_at(pi, chain.u);
  } else {
    derivatives.errors[0].gradient.x = chain.misfit - pi.rows;
    derivatives.errors[0].weights.x = pi.rows;
  }
  if (Q > P) { offsets = refreshed_offsets(pi, derivatives, population.iteration < schedule.exploration && worsening < 10.0); }
  gather(pi, chain.u, derivatives, offsets, sums);
}

// Subjects take turns, so that whole tiles can rest.
fn is_in_batch(subject: u32, iteration: u32) -> bool {
  let turns = (shape.subjects + schedule.batch - 1u) / schedule.batch;
  let first = iteration % turns * schedule.batch;
  return (subject + shape.subjects - first) % shape.subjects < schedule.batch;
}

// Takes the chain along with the last M-step, and returns how much worse that made -2 log p(y, u).
fn follow(pi: Conditional, chain: ptr<function, Chain>, population: Population, offsets: Offsets) -> f32 {
  let record = pi.unit.record;
  if (USES_GRADIENTS) {
    if (population.retreats > 0u) {
      (*chain).u = load_effects(record, EARLIER_EFFECTS_AT);
      (*chain).misfit = load(record, EARLIER_MISFIT_AT);
    }
    store_effects(record, EARLIER_EFFECTS_AT, (*chain).u);
    store(record, EARLIER_MISFIT_AT, (*chain).misfit);
  }
  let before = *chain;
  let moves = moves_with(offsets);
  let leverage = leverages(pi, Effects());
  var shift = Effects();
  for (var d = 0u; d < DIRECTIONS; d++) {
    shift = plus(shift, population.stride[d] * leverage[DIRECTION_TERM[d]], moves[DIRECTION_MOVE[d]].u);
  }
  var narrowing = Effects();
  for (var p = 0u; p < P; p++) { narrowing[p] = 1.0 / population.widening[p]; }
  (*chain).u = scaled(narrowing, plus(before.u, 1.0, shift));

  if (!USES_GRADIENTS) {
    (*chain).misfit *= population.misfit_factor;
    return 0.0;
  }
  if (SAMPLER_IS_LAPLACE) { store_effects(record, MODE_AT, scaled(narrowing, plus(load_effects(record, MODE_AT), 1.0, shift))); }
  (*chain).misfit = misfit_at(pi, (*chain).u);
  let constants = select(0.0, -pi.rows * log(population.misfit_factor), PLAIN_ERROR);
  let prior_change = prior_distance(pi.prior, (*chain).u) - prior_distance(pi.prior, scaled(narrowing, before.u));
  return (*chain).misfit - before.misfit + constants + prior_change;
}

// One iteration's proposals. Returns the share accepted of each component's jumps, and of the block's.
fn sample(pi: Conditional, chain: ptr<function, Chain>, population: Population) -> array<f32, P + 1u> {
  var accepted = array<f32, P + 1u>();
  if (SAMPLER_IS_WALK) {
    let draws = draw_noises(&(*chain).stream);
    for (var i = 0u; i < proposals(2u); i++) { prior_step(pi, chain, draws[i]); }
    let singles = draw_noises(&(*chain).stream);
    for (var i = 0u; i < proposals(2u); i++) {
      let moved = component_steps(pi, chain, scaled(population.steps, singles[i]));
      for (var p = 0u; p < P; p++) { accepted[p] += 0.5 * moved[p]; }
    }
    let blocks = draw_noises(&(*chain).stream);
    let block_steps = plus(Effects(), population.block_step, population.steps);
    for (var i = 0u; i < proposals(2u); i++) { accepted[P] += 0.5 * walk_step(pi, chain, scaled(block_steps, blocks[i])); }
    return accepted;
  }

  // A draw from the prior and a sweep of jumps reach what the informed proposals miss, so that no chain sticks.
  let blind = draw_noises(&(*chain).stream);
  prior_step(pi, chain, blind[0]);
  let moved = component_steps(pi, chain, scaled(population.steps, blind[1]));
  for (var p = 0u; p < P; p++) { accepted[p] = moved[p]; }

  let exploring = population.iteration < schedule.exploration;
  let noises = draw_noises(&(*chain).stream);
  let record = pi.unit.record;
  if (SAMPLER_IS_LAPLACE) {
    // The mode moves little in one iteration, so a few passes from the last one keep up with it.
    let laplace = approximate(pi, load_effects(record, MODE_AT), 3u, 0.05);
    for (var i = 0u; i < proposals(2u); i++) { laplace_step(pi, chain, laplace, noises[i]); }
    // The search restarts from a chain that has found a better basin. Later the proposal must not depend on the chain.
    let is_better = exploring && (*chain).misfit + prior_distance(pi.prior, (*chain).u) < laplace.objective;
    for (var p = 0u; p < P; p++) { store(record, MODE_AT + p, select(laplace.mode[p], (*chain).u[p], is_better)); }
  } else {
    var gamma = load(record, STEP_AT);
    var slope = whitened_slope(pi, (*chain).u, derivatives_at(pi, (*chain).u));
    for (var i = 0u; i < proposals(2u); i++) {
      let surplus = mala_step(pi, chain, &slope, gamma, noises[i]) - MALA_RATE;
      if (exploring) { gamma *= 1.0 + 0.3 * surplus; }
    }
    store(record, STEP_AT, gamma);
  }
  return accepted;
}

// Offsets are stored as changes in x, which stay right when the sds change.
fn load_offsets(unit: Unit, theta: Theta) -> Offsets {
  var offsets = Offsets();
  for (var f = 0u; f < Q - P; f++) {
    for (var p = 0u; p < P; p++) { offsets[f][p] = load(unit.record, OFFSETS_AT + f * P + p) / theta.scales[p]; }
  }
  return offsets;
}

// A running mean. It must be frozen for the last iterations, because offsets that depend on u bias the gradient.
fn refreshed_offsets(pi: Conditional, derivatives: Derivatives, may_change: bool) -> Offsets {
  var offsets = load_offsets(pi.unit, pi.theta);
  let latest = offsets_at(pi, derivatives);
  for (var f = 0u; f < Q - P; f++) {
    if (may_change) { offsets[f] = plus(offsets[f], 0.2, plus(latest[f], -1.0, offsets[f])); }
    for (var p = 0u; p < P; p++) { store(pi.unit.record, OFFSETS_AT + f * P + p, offsets[f][p] * pi.theta.scales[p]); }
  }
  return offsets;
}

fn gather(pi: Conditional, u: Effects, derivatives: Derivatives, offsets: Offsets, sums: ptr<function, Statistics>) {
  let weight = pi.unit.weight;
  let response = response_to(moves_with(offsets), pi, u, derivatives);
  let leverage = leverages(pi, u);
  for (var d = 0u; d < DIRECTIONS; d++) {
    let weighted = weight * leverage[DIRECTION_TERM[d]];
    (*sums)[GRADIENT + d] += weighted * response.gradient[DIRECTION_MOVE[d]];
    for (var e = 0u; e <= d; e++) {
      let curvature = response.curvature[DIRECTION_MOVE[d]][DIRECTION_MOVE[e]];
      (*sums)[CURVATURE + triangle(d, e)] += weighted * leverage[DIRECTION_TERM[e]] * curvature;
    }
  }
  for (var p = 0u; p < P; p++) {
    for (var s = 0u; s <= p; s++) {
      if (s == p || PAIRS > 0u) { (*sums)[MOMENTS + triangle(p, s)] += weight * u[p] * u[s]; }
    }
  }
  for (var r = 0u; r < RESPONSES; r++) {
    for (var i = 0u; i < 2u; i++) { (*sums)[ERROR_GRADIENT + 2u * r + i] += weight * derivatives.errors[r].gradient[i]; }
    for (var i = 0u; i < 3u; i++) { (*sums)[ERROR_WEIGHTS + 3u * r + i] += weight * derivatives.errors[r].weights[i]; }
  }
}
