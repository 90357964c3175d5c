// Mixtures of normal laws for the effects, fitted to Z at the horizon with its noise known: Z ~ sum_k w_k N(mu_k, s_k^2 + v).
// `auto` averages the fits with 1, 2, … components, in each part of the subjects.
// Uses methods/mixture/parts.wgsl, methods/density/normals.wgsl
//
// Fits are made on standardised Z, so they do not depend on units. docs/densities.md has the definition.

// The most components of one mixture, and room for all the mixtures of both parts.
const MOST_NORMALS = 14u;
const NORMALS_ROOM = MOST_NORMALS * (MOST_NORMALS + 1u);

struct Options {
  most_components: u32,
  // Of EM, for each fit.
  iterations: u32,
}

@group(0) @binding(32) var<uniform> options: Options;

struct Mode {
  weight: f32,
  mean: f32,
  variance: f32,
}

alias Mixture = array<Mode, MOST_NORMALS>;

@group(0) @binding(36) var<storage, read_write> log_likelihoods: array<array<f32, PARTS * MOST_NORMALS>>;

// Each variance is pulled towards the others', with the weight of this many subjects.
const PRIOR_SUBJECTS = 3.0;
// A variance is at least about its own standard error, since the noise hides anything smaller.
const LEAST_VARIANCE = 1.4;
// A fit's weight is exp((log-likelihood - COST × its components) / TEMPERATURE).
const COST = 4.5;
const TEMPERATURE = 3.0;

// By bisection. No standardised value of much weight lies beyond sqrt(N).
fn quantile(lane: u32, part: Part, share: f32) -> f32 {
  var guess = 0.0;
  // The offset keeps the search off a tie, where rounding would choose a side.
  let rank = floor(share * f32(part.count) + 0.01) + 0.5;
  var reach = 0.5 * sqrt(f32(part.count));
  var passes = 0u;
  while (passes < 18u) {
    var below = 0.0;
    for (var j = lane; j < part.count; j += W) {
      let point = point_at(part, j);
      below += select(0.0, point.weight, point.z < guess);
    }
    guess += select(-reach, reach, sum_over_lanes(lane, below) < rank);
    reach *= 0.5;
    passes++;
  }
  return guess;
}

// One EM iteration on the first `count` components. Returns the log-likelihood before it.
fn improve(lane: u32, part: Part, mixture: ptr<function, Mixture>, count: u32) -> f32 {
  // The likelihood weighs a subject by its responsibility over its variance for a mean, and over that squared for a variance.
  // These sum 1, gap, gap^2 and the variance with the first weights, and 1, gap, gap^2 and the noise with the second.
  var firsts = array<vec4f, MOST_NORMALS>();
  var seconds = array<vec4f, MOST_NORMALS>();
  var log_likelihood = 0.0;
  let is_unequal = has_own_noise();
  let is_binned = part.first_proxy != part.first;
  for (var j = lane; j < part.proxies; j += W) {
    let point = point_at(proxies_of(part), j);
    let subjects = select(1.0, point.weight, is_binned);
    var shares = array<f32, MOST_NORMALS>();
    var precisions = array<f32, MOST_NORMALS>();
    var nearest = LARGEST;
    for (var k = 0u; k < count; k++) {
      let gap = point.z - (*mixture)[k].mean;
      precisions[k] = 1.0 / ((*mixture)[k].variance + point.noise);
      shares[k] = gap * gap * precisions[k];
      nearest = min(nearest, shares[k]);
    }
    var total = 0.0;
    for (var k = 0u; k < count; k++) {
      shares[k] = (*mixture)[k].weight * exp(0.5 * (nearest - shares[k])) * sqrt(precisions[k]);
      total += shares[k];
    }
    log_likelihood += subjects * (log(total) - 0.5 * nearest);
    let per_total = subjects / total;
    for (var k = 0u; k < count; k++) {
      let gap = point.z - (*mixture)[k].mean;
      let share = shares[k] * per_total;
      let weight = share * precisions[k];
      firsts[k] += vec4f(weight, weight * gap, weight * gap * gap, share);
      if (is_unequal) { seconds[k] += weight * precisions[k] * vec4f(1.0, gap, gap * gap, point.noise); }
    }
  }

  // For each component: how many subjects of its mean noise would tell as much of its variance, their spread, and that noise.
  var evidence = array<vec3f, MOST_NORMALS>();
  // Sums for the geometric mean, over those subjects, of their component's variance with its noise.
  var pooled = vec2f();
  for (var k = 0u; k < count; k++) {
    var first = firsts[k];
    var second = seconds[k];
    for (var i = 0u; i < 4u; i++) { first[i] = sum_over_lanes(lane, first[i]); }
    if (is_unequal) {
      for (var i = 0u; i < 4u; i++) { second[i] = sum_over_lanes(lane, second[i]); }
    } else {
      let noise = point_at(part, 0u).noise;
      second = vec4f(first.x, first.y, first.z, first.x * noise) / ((*mixture)[k].variance + noise);
    }
    let shift = first.y / max(first.x, 1e-20);
    let means = second / max(second.x, 1e-20);
    let total = (*mixture)[k].variance + means.w;
    evidence[k] = vec3f(second.x * total * total, means.z + shift * (shift - 2.0 * means.y), means.w);
    pooled += evidence[k].x * vec2f(1.0, log(total));
    (*mixture)[k].weight = (first.w + 0.5) / (f32(part.count) + 0.5 * f32(count));
    (*mixture)[k].mean += shift;
  }
  let prior = exp(pooled.y / pooled.x);
  let finest = max(part.finest / part.sd, 1e-5);
  for (var k = 0u; k < count; k++) {
    let n = evidence[k].x;
    let noise = evidence[k].z;
    let pulled = (n * evidence[k].y + PRIOR_SUBJECTS * prior) / (n + PRIOR_SUBJECTS);
    (*mixture)[k].variance = max(max(pulled - noise, LEAST_VARIANCE * noise / sqrt(n + 1.0)), finest * finest);
  }
  return sum_over_lanes(lane, log_likelihood);
}

// Where a fit's normals start among its slot's. A part's fits stand in order of size.
fn first_normal(part: u32, fit: u32) -> u32 {
  return (part * options.most_components * (options.most_components + 1u) + fit * (fit + 1u)) / 2u;
}

// Workgroup x fits x + 1 components to each part, from equal weights at equally spaced quantiles.
@compute @workgroup_size(W)
fn fit_mixture(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let count = group.x + 1u;
  let used = agreed(lane, parts_in_use(group.y));
  for (var index = 0u; index < used; index++) {
    let part = parts[PARTS * group.y + index];
    var mixture = Mixture();
    for (var k = 0u; k < count; k++) {
      mixture[k] = Mode(1.0 / f32(count), quantile(lane, part, (f32(k) + 0.5) / f32(count)), 1.0 / f32(count * count));
    }
    var log_likelihood = 0.0;
    for (var i = 0u; i < options.iterations; i++) { log_likelihood = improve(lane, part, &mixture, count); }

    if (lane == 0u) {
      log_likelihoods[group.y][index * MOST_NORMALS + group.x] = log_likelihood;
      for (var k = 0u; k < count; k++) {
        let own = mixture[k];
        let place = group.y * NORMALS_ROOM + first_normal(index, group.x) + k;
        normals[place] = Normal(own.weight, part.mean + part.sd * own.mean, part.sd * sqrt(own.variance));
      }
    }
  }
}

fn parts_in_use(slot: u32) -> u32 {
  return select(1u, PARTS, parts[PARTS * slot + 1u].count > 0u);
}

// Copies of a subject are no more evidence than the subject is.
fn merit(slot: u32, part: u32, fit: u32) -> f32 {
  let evidence = log_likelihoods[slot][part * MOST_NORMALS + fit] / constants[slot].multiplicity;
  return (evidence - COST * f32(fit)) / TEMPERATURE;
}

// Multiplies each fit's weights by its own, and by its part's share of the subjects.
@compute @workgroup_size(W)
fn average_fits(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  for (var part = 0u; part < parts_in_use(group.y); part++) {
    var best = -LARGEST;
    for (var fit = 0u; fit < options.most_components; fit++) { best = max(best, merit(group.y, part, fit)); }
    var total = 0.0;
    for (var fit = 0u; fit < options.most_components; fit++) { total += exp(merit(group.y, part, fit) - best); }
    let share = f32(parts[PARTS * group.y + part].count) / f32(sample.subjects);
    for (var fit = lane; fit < options.most_components; fit += W) {
      let weight = share * exp(merit(group.y, part, fit) - best) / total;
      for (var k = 0u; k <= fit; k++) { normals[group.y * NORMALS_ROOM + first_normal(part, fit) + k].weight *= weight; }
    }
  }
  if (lane == 0u) { normal_counts[group.y] = first_normal(parts_in_use(group.y), 0u); }
}
