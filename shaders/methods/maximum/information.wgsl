// The information in the model linearised at each subject's mode, where y has a covariance S. It guides the search
// and shows which terms the data identify. Each term is a direction w in the space of the responses, and
//   I = sum over subjects of w' S^-1 w = min over o of |w - J F o|^2 + |o|^2,
// where the offset o is what the subject's effects can take up. For a coefficient, w is the change in the prediction.
// For a variance or covariance it is dS S^-1 (y - f) / sqrt(2): the average information of Gilmour, Thompson and
// Cullis (1995). The two kinds are kept as separate blocks.
// Uses methods/maximum/probe.wgsl

// For each probe, the combinations of the terms of each block to measure. The host makes them nearly orthonormal, so
// that float32 squares no badly conditioned matrix.
@group(0) @binding(17) var<storage, read> bases: array<f32>;

const FLOAT32_ROUNDING = 6e-8;

// Along each combination: the change in each parameter, in its scale, and that in each of the errors' variances.
struct Directions {
  parameters: array<Parameters, TERMS>,
  errors: array<Terms, 2u * RESPONSES>,
}

fn directions_of(pi: Conditional, basis: u32) -> Directions {
  let pull = plus(Effects(), sqrt(0.5), load_effects(pi.unit.record, PULL_AT));
  var directions = Directions();
  for (var t = 0u; t < TERMS; t++) {
    var change = Parameters();
    let row = basis + triangle(t, 0u);
    for (var j = 0u; j < COEFFICIENTS; j++) {
      if (j <= t && t < SD_TERMS) { change[OWNER[j]] += bases[row + j] * pi.regressors[j]; }
    }
    for (var p = 0u; p < P; p++) {
      if (SD_TERMS + p <= t) { change[p] += bases[row + SD_TERMS + p] * pull[p]; }
    }
    for (var c = 0u; c < PAIRS; c++) {
      if (PAIR_TERMS + c > t) { continue; }
      change[FIRST_OF_PAIR[c]] += bases[row + PAIR_TERMS + c] * pull[SECOND_OF_PAIR[c]];
      change[SECOND_OF_PAIR[c]] += bases[row + PAIR_TERMS + c] * pull[FIRST_OF_PAIR[c]];
    }
    directions.parameters[t] = change;
    for (var k = 0u; k < 2u * RESPONSES; k++) {
      if (ERROR_TERMS + k <= t) { directions.errors[k][t] = bases[row + ERROR_TERMS + k]; }
    }
  }
  return directions;
}

// A probe's answer: the lower triangles of the two blocks, and the sum over rows of the squared `rounding_of`.
const MEAN_BLOCK_AT = 0u;
const SPREAD_BLOCK_AT = SD_TERMS * (SD_TERMS + 1u) / 2u;
const ROUNDING_AT = SPREAD_BLOCK_AT + (TERMS - SD_TERMS) * (TERMS - SD_TERMS + 1u) / 2u;
const INFORMATION_WORDS = ROUNDING_AT + 1u;
alias Information = array<f32, INFORMATION_WORDS>;

fn add_products(sums: ptr<function, Information>, weight: f32, w: Terms) {
  for (var t = 0u; t < TERMS; t++) {
    let block = select(SD_TERMS, 0u, t < SD_TERMS);
    let first = select(SPREAD_BLOCK_AT, MEAN_BLOCK_AT, t < SD_TERMS);
    for (var s = block; s <= t; s++) { (*sums)[first + triangle(t - block, s - block)] += weight * w[t] * w[s]; }
  }
}

// The least-squares problem for the offsets of all terms.
struct Offsetting {
  normal: Matrix,
  couplings: array<Effects, TERMS>,
  offsets: array<Effects, TERMS>,
}

// `errors` has the row's part in the direction of each error's variance. Returns what the offsets leave of the row's w.
fn add_row(pi: Conditional, directions: Directions, slopes: Parameters, errors: Terms, problem: ptr<function, Offsetting>) -> Terms {
  let effects = along_effects(pi, slopes);
  for (var p = 0u; p < P; p++) { (*problem).normal[p] = plus((*problem).normal[p], effects[p], effects); }
  var w = errors;
  for (var t = 0u; t < TERMS; t++) { w[t] += parameter_inner(slopes, directions.parameters[t]); }
  for (var t = 0u; t < TERMS; t++) {
    (*problem).couplings[t] = plus((*problem).couplings[t], w[t], effects);
    w[t] -= inner(effects, (*problem).offsets[t]);
  }
  return w;
}

// How far float32 may round a row's residual, in sds of the error.
fn rounding_of(pi: Conditional, x: Parameters, row: Row, line: Linearised) -> f32 {
  var size = abs(row[Y]) * line.inverse_sd;
  for (var q = 0u; q < Q; q++) { size += abs(x[q] * line.slopes[q] / pi.theta.scales[q]); }
  return select(0.0, FLOAT32_ROUNDING * size, row[CENSORING] == 0.0);
}

// The first pass finds the offsets and the second takes them off each row, since a difference of sums would cancel.
fn add_subject(pi: Conditional, basis: u32, sums: ptr<function, Information>) {
  let mode = load_effects(pi.unit.record, FOUND_AT);
  store_effects(pi.unit.record, MODE_AT, mode);
  let directions = directions_of(pi, basis);
  var problem = Offsetting();
  var passes = 0u;
  while (passes < 2u) {
    let weight = f32(passes) * pi.unit.weight;
    problem.normal = identity();
    var course = course_at(pi, mode);
    for (var j = 0u; j < pi.unit.tile_rows; j++) {
      let row = row_at(pi.unit.first_cell, j);
      let f = next_prediction(&course, j, row, ORDERS);
      if (!is_observed(pi, row, f32(j)) || pi.unit.weight == 0.0) { continue; }
      let line = linearised(pi.theta, row, f);
      var slopes = line.slopes;
      for (var q = 0u; q < Q; q++) { slopes[q] *= sqrt(line.gentle_weight); }
      var errors = Terms();
      for (var k = 0u; k < 2u * RESPONSES; k++) {
        let part = select(0.0, sqrt(0.5) * line.shares[k % 2u] * line.residual, is_response(row, k / 2u));
        for (var t = ERROR_TERMS; t < TERMS; t++) { errors[t] += part * directions.errors[k][t]; }
      }
      add_products(sums, weight, add_row(pi, directions, slopes, errors, &problem));
      let rounding = rounding_of(pi, course.x, row, line);
      (*sums)[ROUNDING_AT] += weight * rounding * rounding;
    }
    // No slope shows what the data say of an effect at which f jumps, so they are taken to say as much as the prior.
    for (var p = 0u; p < P; p++) {
      var slopes = Parameters();
      slopes[p] = 1.0;
      if (!SMOOTH[p]) { add_products(sums, weight, add_row(pi, directions, slopes, Terms(), &problem)); }
    }
    if (passes == 0u) {
      let factor = cholesky(problem.normal);
      for (var t = 0u; t < TERMS; t++) { problem.offsets[t] = solve(factor, problem.couplings[t]); }
    }
    passes++;
  }
  for (var p = 0u; p < P; p++) {
    var w = Terms();
    for (var t = 0u; t < TERMS; t++) { w[t] = problem.offsets[t][p]; }
    add_products(sums, pi.unit.weight, w);
  }
}

@compute @workgroup_size(W)
fn inform(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let probe = probe_at(group.y);
  let span = tiles_of(group.x);
  var sums = Information();
  for (var tile = span.x; tile < span.y; tile++) {
    add_subject(conditional_for(probe, tile, lane), group.y * triangle(TERMS, 0u), &sums);
  }
  for (var i = 0u; i < INFORMATION_WORDS; i++) { answer(group, lane, INFORMATION_WORDS, i, sums[i]); }
}
