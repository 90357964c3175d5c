// The SAEM algorithm (Delyon, Lavielle and Moulines 1999). Iteration k has three steps:
//   simulate      draw each subject's effects u^k from p(u | y; theta_(k-1))                             e-step.wgsl
//   approximate   Q_k(theta) = Q_(k-1)(theta) + gamma_k (log p(y, u^k; theta) - Q_(k-1)(theta))          m-step.wgsl
//   maximise      theta_k = argmax Q_k                                                                   m-step.wgsl
// A small fit is one workgroup, which runs `iterate`. A large one alternates `sweep_segment`, over many, with `update`.
// Uses methods/saem/e-step.wgsl, methods/saem/m-step.wgsl

@group(0) @binding(15) var<storage, read_write> populations: array<Population>;
// TERMS for each slot.
@group(0) @binding(16) var<storage, read_write> estimates: array<f32>;
// TERMS for each iteration, from 0, of each traced slot.
@group(0) @binding(17) var<storage, read_write> traces: array<f32>;
@group(0) @binding(18) var<storage, read_write> segment_sums: array<f32>;
@group(0) @binding(28) var<storage, read_write> unsolved_sums: array<f32>;

fn terms_of(theta: Theta) -> Terms {
  var terms = Terms();
  for (var j = 0u; j < COEFFICIENTS; j++) { terms[j] = theta.coefficients[j]; }
  for (var p = 0u; p < P; p++) { terms[SD_TERMS + p] = theta.scales[p]; }
  for (var c = 0u; c < PAIRS; c++) { terms[PAIR_TERMS + c] = theta.correlations[c]; }
  for (var i = 0u; i < 2u * RESPONSES; i++) { terms[ERROR_TERMS + i] = theta.errors[i / 2u][i % 2u]; }
  return terms;
}

fn trace(lane: u32, slot: u32, population: Population) {
  if (slot < schedule.traced && lane == 0u) {
    let first = (slot * (schedule.iterations + 1u) + population.iteration) * TERMS;
    let terms = terms_of(theta_of(population));
    for (var t = 0u; t < TERMS; t++) { traces[first + t] = terms[t]; }
  }
}

fn save(lane: u32, slot: u32, population: Population) {
  storageBarrier();
  if (lane == 0u) {
    populations[slot] = population;
    unsolved_sums[slot] = population.unsolved;
    let terms = terms_of(theta_of(population));
    for (var t = 0u; t < TERMS; t++) { estimates[slot * TERMS + t] = terms[t]; }
  }
}

// The statistics of some tiles, in every lane.
fn sweep(lane: u32, slot: u32, span: vec2u, population: Population) -> Statistics {
  let theta = theta_of(population);
  let prior = prior_of(theta);
  var sums = Statistics();
  for (var tile = span.x; tile < span.y; tile++) { advance(unit_at(slot, tile, lane), population, theta, prior, &sums); }
  for (var i = 0u; i < STATISTICS; i++) { sums[i] = sum_over_lanes(lane, sums[i]); }
  return sums;
}

@compute @workgroup_size(W)
fn start_population(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let population = first_population(group.y);
  trace(lane, group.y, population);
  save(lane, group.y, population);
}

@compute @workgroup_size(W)
fn iterate(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  var population = populations[group.y];
  for (var k = schedule.resume_at; k < schedule.pause_at; k++) {
    // All slots are at one iteration, which lets those that run side by side take the same branches.
    population.iteration = k;
    var sums = sweep(lane, group.y, vec2u(0u, shape.tiles), population);
    population = maximise(group.y, population, &sums);
    trace(lane, group.y, population);
  }
  save(lane, group.y, population);
}

@compute @workgroup_size(W)
fn sweep_segment(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  var sums = sweep(lane, group.y, tiles_of(group.x), populations[group.y]);
  if (lane == 0u) {
    for (var i = 0u; i < STATISTICS; i++) { segment_sums[(group.y * STATISTICS + i) * shape.segments + group.x] = sums[i]; }
  }
}

@compute @workgroup_size(W)
fn update(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  var sums = Statistics();
  for (var i = 0u; i < STATISTICS; i++) {
    var sum = 0.0;
    for (var segment = lane; segment < shape.segments; segment += W) {
      sum += segment_sums[(group.y * STATISTICS + i) * shape.segments + segment];
    }
    sums[i] = sum_over_lanes(lane, sum);
  }
  let population = maximise(group.y, populations[group.y], &sums);
  trace(lane, group.y, population);
  save(lane, group.y, population);
}
