// Least squares with no random effects, by Levenberg and Marquardt's method from a probe's intercepts. It is cheap
// enough to run from many starts, which shows where else the likelihood may have a maximum. It minimises
//   sum over responses of n log(sum of (t(y) - t(f))^2 / n),
// where t is the identity or, under a proportional error, asinh(y / knee): a logarithm that is defined at 0.
// Uses methods/maximum/probe.wgsl, methods/conditional/marquardt.wgsl

// The knee of t, as a share of the response's mean size.
const KNEE = 0.02;
const MOST_POOLED_STEPS = 40u;

// A probe's answer: the least objective, the intercepts there with their curvatures, and three numbers for each response.
const OBJECTIVE_AT = 0u;
const INTERCEPTS_AT = 1u;
const CURVATURES_AT = INTERCEPTS_AT + Q;
const VARIANCES_AT = CURVATURES_AT + Q;
const KNEES_AT = VARIANCES_AT + RESPONSES;
const POOLED_ROWS_AT = KNEES_AT + RESPONSES;
const POOLED_WORDS = POOLED_ROWS_AT + RESPONSES;

// For each response: its rows, and the mean size of its values.
alias Counts = array<vec2f, RESPONSES>;

struct Squares {
  objective: f32,
  variances: array<f32, RESPONSES>,
  gradient: Parameters,
  curvature: Curvature,
}

// A sample of the tiles is enough, so the probe's `draws` is the stride between those that are taken.
fn counts_of(probe: Probe, lane: u32) -> Counts {
  var counts = Counts();
  for (var tile = 0u; tile < shape.tiles; tile += probe.draws) {
    let pi = conditional_for(probe, tile, lane);
    for (var j = 0u; j < pi.unit.tile_rows; j++) {
      let row = row_at(pi.unit.first_cell, j);
      for (var r = 0u; r < RESPONSES; r++) {
        if (is_observed(pi, row, f32(j)) && is_response(row, r)) { counts[r] += pi.unit.weight * vec2f(1.0, abs(row[Y])); }
      }
    }
  }
  for (var r = 0u; r < RESPONSES; r++) {
    let rows = max(sum_over_lanes(lane, counts[r].x), 1.0);
    counts[r] = vec2f(rows, sum_over_lanes(lane, counts[r].y) / rows + 1e-30);
  }
  return counts;
}

// t(y) and its slope.
fn transformed(y: f32, knee: f32, is_proportional: bool) -> vec2f {
  if (!HAS_PROPORTIONAL || !is_proportional) { return vec2f(y, 1.0); }
  let root = sqrt(y * y + knee * knee);
  let size = log((abs(y) + root) / knee);
  return vec2f(select(size, -size, y < 0.0), 1.0 / root);
}

// One lane's sums for each response, with the sum of squares as the objective.
fn add_squares(pi: Conditional, counts: Counts, sums: ptr<function, array<Squares, RESPONSES>>) {
  var course = course_at(pi, Effects());
  for (var j = 0u; j < pi.unit.tile_rows; j++) {
    let row = row_at(pi.unit.first_cell, j);
    let f = next_prediction(&course, j, row, ORDERS);
    for (var r = 0u; r < RESPONSES; r++) {
      if (!is_observed(pi, row, f32(j)) || !is_response(row, r) || pi.unit.weight == 0.0) { continue; }
      let is_proportional = pi.theta.errors[r].y > 0.0;
      let fitted = transformed(f.value, KNEE * counts[r].y, is_proportional);
      let gap = transformed(row[Y], KNEE * counts[r].y, is_proportional).x - fitted.x;
      // A censored row counts only while its prediction is on the wrong side of the limit.
      let weight = f32(row[CENSORING] * gap <= 0.0);
      (*sums)[r].objective += select(UNDEFINED, guarded(weight * gap * gap), f.defined);
      var slopes = Parameters();
      for (var q = 0u; q < Q; q++) {
        if (FREE[q]) { slopes[q] = weight * fitted.y * finite_slope(f, q) * pi.theta.scales[q]; }
        (*sums)[r].gradient[q] += slopes[q] * gap;
        for (var s = 0u; s <= q; s++) { (*sums)[r].curvature[q][s] += slopes[q] * slopes[s]; }
      }
    }
  }
}

fn squares_at(probe: Probe, lane: u32, counts: Counts) -> Squares {
  var own = array<Squares, RESPONSES>();
  for (var tile = 0u; tile < shape.tiles; tile += probe.draws) { add_squares(conditional_for(probe, tile, lane), counts, &own); }
  var total = Squares();
  var check = 0.0;
  for (var r = 0u; r < RESPONSES; r++) {
    let sum = sum_over_lanes(lane, own[r].objective);
    let variance = sum / counts[r].x + 1e-30;
    total.variances[r] = variance;
    total.objective += select(UNDEFINED, counts[r].x * log(variance), sum < UNDEFINED);
    for (var q = 0u; q < Q; q++) {
      total.gradient[q] += sum_over_lanes(lane, own[r].gradient[q]) / variance;
      for (var s = 0u; s <= q; s++) { total.curvature[q][s] += sum_over_lanes(lane, own[r].curvature[q][s]) / variance; }
      check += total.curvature[q][q];
    }
  }
  total.objective = select(UNDEFINED, total.objective, is_finite(check));
  return total;
}

@compute @workgroup_size(W)
fn pool(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  var trial = probe_at(group.y);
  let counts = counts_of(trial, lane);
  var best = Squares();
  best.objective = UNDEFINED;
  var intercepts = trial.theta.coefficients;
  var damping = 0.3;
  var steps = 0u;
  while (steps < MOST_POOLED_STEPS) {
    let squares = squares_at(trial, lane, counts);
    let gain = best.objective - squares.objective;
    if (gain > 0.0) {
      best = squares;
      intercepts = trial.theta.coefficients;
    }
    let is_done = best.objective >= UNDEFINED || damping > 1e4 || (abs(gain) < 0.02 && damping < 0.005);
    damping = max(damping * select(8.0, 0.15, gain > -0.02), 1e-5);
    let step = damped_step(best.curvature, best.gradient, damping);
    for (var q = 0u; q < Q; q++) {
      let moved = intercepts[q] + change_for(trial.theta, q, step[q]);
      trial.theta.coefficients[q] = clamp(moved, slots[trial.slot].lower[q], slots[trial.slot].upper[q]);
    }
    steps = agreed(lane, select(steps + 1u, MOST_POOLED_STEPS, is_done));
  }
  if (lane > 0u) { return; }
  let first = group.y * POOLED_WORDS;
  answers[first + OBJECTIVE_AT] = best.objective;
  for (var q = 0u; q < Q; q++) {
    answers[first + INTERCEPTS_AT + q] = intercepts[q];
    answers[first + CURVATURES_AT + q] = best.curvature[q][q];
  }
  for (var r = 0u; r < RESPONSES; r++) {
    answers[first + VARIANCES_AT + r] = best.variances[r];
    answers[first + KNEES_AT + r] = KNEE * counts[r].y;
    answers[first + POOLED_ROWS_AT + r] = counts[r].x;
  }
}
