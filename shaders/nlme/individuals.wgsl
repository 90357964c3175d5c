// Merges each subject's chains into its conditional estimates and its part of the likelihood.
// Uses nlme/inference.wgsl

// For each subject of the described replicates: its modes and means on the natural scale, and its variances of u.
@group(0) @binding(22) var<storage, read_write> individuals: array<f32>;
// For each replicate and segment: both log-likelihoods, and each effect's sum of squared modes.
@group(0) @binding(23) var<storage, read_write> likelihood_sums: array<f32>;

fn record_of(replicate: u32, subject: u32, chain: u32) -> u32 {
  let index = subject * shape.chains + chain;
  return record_at(replicate, index / W, index % W);
}

// Segments are of subjects here, so with several chains the later ones are empty. A described subject's first chain
// is left with the best mode.
@compute @workgroup_size(W)
fn merge_chains(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let theta = theta_of(populations[group.y]);
  let span = tiles_of(group.x) * W;
  let share = 1.0 / f32(shape.chains);
  var sums = array<f32, P + 2u>();
  for (var subject = span.x + lane; subject < min(span.y, shape.subjects); subject += W) {
    var best = record_of(group.y, subject, 0u);
    var largest = -LARGEST;
    var mean = Effects();
    for (var chain = 0u; chain < shape.chains; chain++) {
      let record = record_of(group.y, subject, chain);
      if (load(record, OBJECTIVE_AT) < load(best, OBJECTIVE_AT)) { best = record; }
      largest = max(largest, load(record, LOGLIK_AT));
      mean = plus(mean, share, load_effects(record, MEAN_AT));
    }
    var likelihood = 0.0;
    var variance = Effects();
    var natural_mean = Effects();
    for (var chain = 0u; chain < shape.chains; chain++) {
      let record = record_of(group.y, subject, chain);
      let deviation = plus(load_effects(record, MEAN_AT), -1.0, mean);
      likelihood += share * exp(load(record, LOGLIK_AT) - largest);
      variance = plus(variance, share, plus(load_effects(record, VARIANCE_AT), 1.0, scaled(deviation, deviation)));
      natural_mean = plus(natural_mean, share, load_effects(record, NATURAL_MEAN_AT));
    }

    let mode = load_effects(best, MODE_AT);
    sums[0] += largest + log(likelihood);
    sums[1] += load(best, LAPLACE_LOGLIK_AT);
    for (var p = 0u; p < P; p++) { sums[2u + p] += mode[p] * mode[p]; }
    if (group.y < effort.described) {
      store_effects(record_of(group.y, subject, 0u), MODE_AT, mode);
      var unit = Unit();
      unit.record = best;
      let values = natural(parameters_at(theta, conditional_of(unit, theta, Prior()).means, mode));
      let first = (group.y * shape.subjects + subject) * 3u * P;
      for (var p = 0u; p < P; p++) {
        individuals[first + p] = values[p];
        individuals[first + P + p] = natural_mean[p];
        individuals[first + 2u * P + p] = variance[p];
      }
    }
  }
  for (var i = 0u; i < P + 2u; i++) {
    let sum = sum_over_lanes(lane, sums[i]);
    if (lane == 0u) { likelihood_sums[(group.y * shape.segments + group.x) * (P + 2u) + i] = sum; }
  }
}
