// The normal law of maximum likelihood, for Z_j ~ N(mu, s^2 + v_j).
// Uses methods/density/normals.wgsl
//
// With unequal noise the likelihood may have several maxima in s^2. So its profile is scanned from 0 to the range of Z,
// and each maximum is bisected.

const NORMALS_ROOM = 1u;
const SCAN_STEPS = 128u;
const BISECTIONS = 22u;

// Lengths are in units of the largest |Z|, which keeps their squares in range.
struct Scaled {
  slot: u32,
  unit: f32,
  least_noise: f32,
}

// A subject's Z and noise variance.
fn scaled_point(scaled: Scaled, subject: u32) -> vec2f {
  let noise = clamp(noise_sd_of(scaled.slot, subject) / scaled.unit, 1e-15, 1e15);
  return vec2f(z_of(scaled.slot, subject) / scaled.unit, noise * noise);
}

// At one s^2: the best mean, the s^2 that a step of Fisher's scoring leads to, and the log-likelihood.
struct Profile {
  mean: f32,
  next: f32,
  log_likelihood: f32,
}

fn profile_at(lane: u32, scaled: Scaled, variance: f32) -> Profile {
  let least = variance + scaled.least_noise;
  var firsts = vec2f();
  for (var j = lane; j < sample.subjects; j += W) {
    let point = scaled_point(scaled, j);
    firsts += least / (variance + point.y) * vec2f(1.0, point.x);
  }
  let mean = sum_over_lanes(lane, firsts.y) / sum_over_lanes(lane, firsts.x);
  var seconds = vec3f();
  for (var j = lane; j < sample.subjects; j += W) {
    let point = scaled_point(scaled, j);
    let total = variance + point.y;
    let weight = least / total;
    let square = (point.x - mean) * (point.x - mean);
    seconds += vec3f(weight * weight, weight * weight * (square - point.y), log(total) + square / total);
  }
  for (var i = 0u; i < 3u; i++) { seconds[i] = sum_over_lanes(lane, seconds[i]); }
  return Profile(mean, seconds.y / seconds.x, -0.5 * seconds.z);
}

// The maximum between an s^2 where the likelihood rises and one where it falls.
fn bisected(lane: u32, scaled: Scaled, rising: f32, falling: f32) -> f32 {
  var ends = vec2f(rising, falling);
  var passes = 0u;
  while (passes < BISECTIONS) {
    let middle = 0.5 * (ends.x + ends.y);
    let rises = profile_at(lane, scaled, middle).next > middle;
    ends = select(vec2f(ends.x, middle), vec2f(middle, ends.y), rises);
    passes++;
  }
  return 0.5 * (ends.x + ends.y);
}

fn best_variance(lane: u32, scaled: Scaled) -> f32 {
  let at_zero = profile_at(lane, scaled, 0.0);
  if (!has_own_noise()) { return max(at_zero.next, 0.0); }
  var best = 0.0;
  var rose = at_zero.next > 0.0;
  var highest = select(at_zero.log_likelihood, -LARGEST, rose);
  var before = 0.0;
  // s^2 plus the least noise grows by equal ratios, until s exceeds the range.
  let growth = log(1.0 + 5.0 / scaled.least_noise) / f32(SCAN_STEPS);
  for (var step = 1u; step <= SCAN_STEPS; step++) {
    let variance = scaled.least_noise * (exp(growth * f32(step)) - 1.0);
    let rises = profile_at(lane, scaled, variance).next > variance;
    if (agreed(lane, u32(rose && !rises)) == 1u) {
      let found = bisected(lane, scaled, before, variance);
      let log_likelihood = profile_at(lane, scaled, found).log_likelihood;
      best = select(best, found, log_likelihood > highest);
      highest = max(highest, log_likelihood);
    }
    rose = rises;
    before = variance;
  }
  return best;
}

@compute @workgroup_size(W)
fn fit_gaussian(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let noise = least_noise_sd(lane, group.y);
  var unit = noise;
  for (var j = lane; j < sample.subjects; j += W) { unit = max(unit, abs(z_of(group.y, j))); }
  unit = max_over_lanes(lane, unit);
  let least = max(noise / unit, 1e-15);
  let scaled = Scaled(group.y, unit, least * least);
  let variance = best_variance(lane, scaled);
  let mean = profile_at(lane, scaled, variance).mean;
  if (lane == 0u) {
    normals[group.y * NORMALS_ROOM] = Normal(1.0, unit * mean, unit * sqrt(variance));
    normal_counts[group.y] = 1u;
  }
}
