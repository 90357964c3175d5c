// After the fit: conditional modes and moments, the likelihood, and the observed information.
// Uses nlme/saem.wgsl, nlme/information.wgsl

struct Effort {
  // Draws of each chain in one dispatch, an even number. Each follows PROPOSALS importance samples.
  draws: u32,
  round: u32,
  rounds: u32,
  // The first replicates of the batch keep their subjects.
  described: u32,
}

const PROPOSALS = 4u;

@group(0) @binding(19) var<uniform> effort: Effort;
// For each replicate and segment, the data's curvature in each effect, summed over units.
@group(0) @binding(20) var<storage, read_write> curvature_sums: array<f32>;
@group(0) @binding(21) var<storage, read_write> information_sums: array<f32>;

// The conditional law may have several modes, so the search starts from the chain, the last mode and the mean.
@compute @workgroup_size(W)
fn find_modes(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let theta = theta_of(populations[group.y]);
  let prior = prior_of(theta);
  let span = tiles_of(group.x);
  var curvatures = Effects();
  for (var tile = span.x; tile < span.y; tile++) {
    let pi = conditional_of(unit_at(group.y, tile, lane), theta, prior);
    let record = pi.unit.record;
    var best = Laplace(Effects(), Matrix(), 2.0 * UNDEFINED);
    var starts = 0u;
    while (starts < 3u) {
      let start = plus(Effects(), f32(starts < 2u), load_effects(record, select(MODE_AT, EFFECTS_AT, starts == 0u)));
      let found = approximate_fully(pi, start);
      if (found.objective < best.objective) { best = found; }
      starts++;
    }
    store_effects(record, MODE_AT, best.mode);
    var chain = load_chain(pi.unit);
    chain.stream = open_stream(key, INFERENCE, replicates[group.y], pi.unit.subject, pi.unit.chain);
    store_chain(pi.unit, chain);
    let derivatives = derivatives_at(pi, load_effects(record, EFFECTS_AT));
    for (var p = 0u; p < P; p++) { curvatures[p] += pi.unit.weight * derivatives.curvature[p][p]; }
  }
  for (var p = 0u; p < P; p++) {
    let sum = sum_over_lanes(lane, curvatures[p]);
    if (lane == 0u) { curvature_sums[(group.y * P + p) * shape.segments + group.x] = sum; }
  }
}

// An effect is carried where the data say less about it than the prior does.
fn carried_effects(lane: u32, replicate: u32, prior: Prior) -> array<bool, P> {
  var carried = array<bool, P>();
  for (var p = 0u; p < P; p++) {
    var sum = 0.0;
    for (var segment = lane; segment < shape.segments; segment += W) {
      sum += curvature_sums[(replicate * P + p) * shape.segments + segment];
    }
    carried[p] = (sum_over_lanes(lane, sum) < prior.inverse[p][p] * f32(shape.subjects * shape.chains)) && SMOOTH[p];
  }
  return carried;
}

// Importance samples come from a mixture: Laplace's approximation, the same twice as wide, and the prior. The last
// keeps the weights bounded whatever the conditional law's shape (Hesterberg 1995).
const NARROW_SHARE = 0.7;
const WIDE_SHARE = 0.2;
const PRIOR_SHARE = 0.1;

fn draw_from_mixture(pi: Conditional, laplace: Laplace, choice: f32, noise: Effects) -> Effects {
  let near = plus(laplace.mode, select(2.0, 1.0, choice <= NARROW_SHARE), solve_upper(laplace.factor, noise));
  var u = product(pi.prior.factor, noise);
  for (var p = 0u; p < P; p++) { u[p] = select(u[p], near[p], choice <= NARROW_SHARE + WIDE_SHARE); }
  return u;
}

// -2 log (mixture density / prior density). `narrowness` is log |R| - log |Gamma|.
fn mixture_surprise(pi: Conditional, laplace: Laplace, narrowness: f32, u: Effects) -> f32 {
  let distance = laplace_distance(laplace, u);
  let common_part = narrowness + prior_distance(pi.prior, u);
  let narrow = 0.5 * (common_part - distance) + log(NARROW_SHARE);
  let wide = 0.5 * (common_part - 0.25 * distance) + log(WIDE_SHARE) - f32(P) * log(2.0);
  let largest = max(max(narrow, wide), 0.0);
  return -2.0 * (largest + log(exp(narrow - largest) + exp(wide - largest) + PRIOR_SHARE * exp(-largest)));
}

// The importance samples are also the proposals of a Metropolis chain, whose draws give the moments.
fn integrate_unit(pi: Conditional, steps: Effects, carried: array<bool, P>, sums: ptr<function, Information>) {
  let record = pi.unit.record;
  let mode = load_effects(record, MODE_AT);
  let at_mode = derivatives_at(pi, mode);
  let laplace = Laplace(mode, precision_factor(pi, at_mode), at_mode.misfit + prior_distance(pi.prior, mode));
  let narrowness = log_determinant(pi.prior.factor) + log_determinant(laplace.factor);
  let laplace_misfit = laplace.objective + narrowness;

  var moves = moves_with(offsets_at(pi, at_mode));
  for (var p = 0u; p < P; p++) {
    moves[P + p].x[p] = f32(carried[p]);
    moves[P + p].u[p] = f32(carried[p]) - 1.0;
  }

  var chain = load_chain(pi.unit);
  chain.misfit = misfit_at(pi, chain.u);
  let share = 1.0 / f32(effort.draws * effort.rounds);
  let weight = pi.unit.weight * share / f32(shape.chains);
  // These fields hold running sums until the last round.
  var importance = load(record, LOGLIK_AT);
  var mean = load_effects(record, MEAN_AT);
  var square = load_effects(record, VARIANCE_AT);
  var natural_mean = load_effects(record, NATURAL_MEAN_AT);
  var score_sum = Score();
  var first_half = Score();
  for (var draw = 0u; draw < effort.draws; draw++) {
    if (2u * draw == effort.draws) { first_half = score_sum; }
    var surprise = mixture_surprise(pi, laplace, narrowness, chain.u);
    var made = 0u;
    while (made < PROPOSALS) {
      let noises = draw_noises(&chain.stream);
      for (var i = 0u; i < proposals(2u); i++) {
        let candidate = draw_from_mixture(pi, laplace, draw_uniform(&chain.stream), noises[i]);
        let misfit = misfit_at(pi, candidate);
        let candidate_surprise = mixture_surprise(pi, laplace, narrowness, candidate);
        importance += exp(min(0.5 * (laplace_misfit - misfit + candidate_surprise), 60.0));
        let accepted = metropolis(&chain, candidate, misfit, surprise - candidate_surprise);
        surprise = select(surprise, candidate_surprise, accepted > 0.0);
      }
      made += 2u;
    }
    component_steps(pi, &chain, scaled(steps, draw_noises(&chain.stream)[0]));

    let score = add_complete(pi, chain.u, moves, weight, sums);
    add_missing(score, score, weight, sums);
    for (var t = 0u; t < TERMS; t++) { score_sum[t] += score[t]; }
    let deviation = plus(chain.u, -1.0, mode);
    let values = natural(parameters_at(pi.theta, pi.means, chain.u));
    mean = plus(mean, share, deviation);
    square = plus(square, share, scaled(deviation, deviation));
    for (var p = 0u; p < P; p++) { natural_mean[p] += share * values[p]; }
  }

  // The product of the two halves' means is unbiased for the square of the mean score.
  var second_half = score_sum;
  for (var t = 0u; t < TERMS; t++) {
    second_half[t] -= first_half[t];
    (*sums)[SCORE + t] += weight * score_sum[t];
  }
  add_missing(first_half, second_half, -4.0 * weight / f32(effort.draws), sums);

  store_chain(pi.unit, chain);
  if (effort.round + 1u == effort.rounds) {
    let loglik = -0.5 * (laplace_misfit + pi.rows * misfit_constant(pi.theta) + log_jacobian(pi));
    store(record, OBJECTIVE_AT, laplace.objective);
    store(record, LAPLACE_LOGLIK_AT, loglik);
    importance = loglik + log(max(importance * share / f32(PROPOSALS), 1e-37));
    square = plus(square, -1.0, scaled(mean, mean));
    mean = plus(mode, 1.0, mean);
  }
  store(record, LOGLIK_AT, importance);
  store_effects(record, MEAN_AT, mean);
  store_effects(record, VARIANCE_AT, square);
  store_effects(record, NATURAL_MEAN_AT, natural_mean);
}

// With exponential error the kernels fit log y, whose density is y times that of y. This is 2 sum log y.
fn log_jacobian(pi: Conditional) -> f32 {
  var sum = 0.0;
  for (var j = 0u; j < pi.unit.tile_rows; j++) {
    let row = row_at(pi.unit.first_cell, j);
    if (is_logged(row) && is_observed(pi, row, f32(j)) && row[CENSORING] == 0.0) { sum += 2.0 * row[Y]; }
  }
  return sum;
}

@compute @workgroup_size(W)
fn integrate(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let population = populations[group.y];
  let theta = theta_of(population);
  let prior = prior_of(theta);
  let carried = carried_effects(lane, group.y, prior);
  let span = tiles_of(group.x);
  var sums = Information();
  for (var tile = span.x; tile < span.y; tile++) {
    let unit = unit_at(group.y, tile, lane);
    // Summing each unit apart keeps rounding error below what tells a singular matrix from a regular one.
    var own = Information();
    integrate_unit(conditional_of(unit, theta, prior), population.steps, carried, &own);
    for (var i = 0u; i < INFORMATION_SUMS; i++) { sums[i] += own[i]; }
  }
  for (var i = 0u; i < INFORMATION_SUMS; i++) {
    let sum = sum_over_lanes(lane, sums[i]);
    let place = (group.y * shape.segments + group.x) * INFORMATION_SUMS + i;
    if (lane == 0u) { information_sums[place] = sum + select(0.0, information_sums[place], effort.round > 0u); }
  }
}
