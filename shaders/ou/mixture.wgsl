// Mixtures of normal laws for the effects, fitted to Z at the horizon with its noise known: Z ~ sum_k w_k N(mu_k, s_k^2 + v).
// `auto` averages the fits with 1, 2, … components, and `gaussian` is the plain maximum likelihood with one.
// Uses ou/horizon.wgsl
//
// Fits are made on Z standardised by its mean and sd, so they do not depend on units. docs/densities.md has the definition.

struct Normal {
  weight: f32,
  mean: f32,
  variance: f32,
}

// The fit with K components starts at K (K - 1) / 2.
const ALL_NORMALS = MOST_NORMALS * (MOST_NORMALS + 1u) / 2u;
alias Mixture = array<Normal, MOST_NORMALS>;

@group(0) @binding(35) var<storage, read_write> normals: array<Normal>;
@group(0) @binding(36) var<storage, read_write> log_likelihoods: array<f32>;

// Each variance is pulled towards the others', with the weight of this many subjects.
const PRIOR_SUBJECTS = 3.0;
// A variance is at least about its own standard error, since the noise hides anything smaller.
const LEAST_VARIANCE = 1.4;
// A fit's weight is exp((log-likelihood - COST × its components) / TEMPERATURE).
const COST = 4.5;
const TEMPERATURE = 3.0;

struct Sample {
  replicate: u32,
  mean: f32,
  sd: f32,
}

// A subject's standardised Z and noise variance.
fn observation(sample: Sample, subject: u32) -> vec2f {
  let value = z[z_row(sample.replicate, 0u) + subject];
  return vec2f(value - sample.mean, noise_variance_of(sample.replicate, subject) / sample.sd) / sample.sd;
}

// By bisection. No standardised value lies beyond sqrt(N).
fn quantile(lane: u32, sample: Sample, share: f32) -> f32 {
  var guess = 0.0;
  // The offset keeps the search off a tie, where rounding would choose a side.
  let rank = floor(share * f32(settings.subjects) + 0.01) + 0.5;
  var reach = 0.5 * sqrt(f32(settings.subjects));
  var passes = 0u;
  while (passes < 22u) {
    var below = 0.0;
    for (var j = lane; j < settings.subjects; j += W) { below += f32(observation(sample, j).x < guess); }
    guess += select(-reach, reach, sum_over_lanes(lane, below) < rank);
    reach *= 0.5;
    passes++;
  }
  return guess;
}

// One EM iteration on the first `count` components. Returns the log-likelihood before it.
fn improve(lane: u32, sample: Sample, mixture: ptr<function, Mixture>, count: u32, regularised: bool) -> f32 {
  var sizes = array<f32, MOST_NORMALS>();
  // Sums of 1, gap, gap^2 and noise, weighted by responsibility over variance.
  var sums = array<vec4f, MOST_NORMALS>();
  var log_likelihood = 0.0;
  for (var j = lane; j < settings.subjects; j += W) {
    let point = observation(sample, j);
    var shares = array<f32, MOST_NORMALS>();
    var nearest = LARGEST;
    for (var k = 0u; k < count; k++) {
      let gap = point.x - (*mixture)[k].mean;
      shares[k] = gap * gap / ((*mixture)[k].variance + point.y);
      nearest = min(nearest, shares[k]);
    }
    var total = 0.0;
    for (var k = 0u; k < count; k++) {
      shares[k] = (*mixture)[k].weight * exp(0.5 * (nearest - shares[k])) / sqrt((*mixture)[k].variance + point.y);
      total += shares[k];
    }
    log_likelihood += log(total) - 0.5 * nearest;
    for (var k = 0u; k < count; k++) {
      let gap = point.x - (*mixture)[k].mean;
      let share = shares[k] / total;
      let inverse_variance = 1.0 / ((*mixture)[k].variance + point.y);
      sizes[k] += share;
      sums[k] += share * inverse_variance * vec4f(1.0, gap, gap * gap, point.y);
    }
  }

  // The geometric mean, over subjects, of their component's variance with its noise.
  var log_pooled = 0.0;
  for (var k = 0u; k < count; k++) {
    sizes[k] = sum_over_lanes(lane, sizes[k]);
    var sum = sums[k];
    for (var i = 0u; i < 4u; i++) { sum[i] = sum_over_lanes(lane, sum[i]); }
    sums[k] = sum / max(sum.x, 1e-20);
    log_pooled += sizes[k] / f32(settings.subjects) * log((*mixture)[k].variance + sums[k].w + 1e-30);
  }
  for (var k = 0u; k < count; k++) {
    let n = sizes[k];
    let noise = sums[k].w;
    let spread = sums[k].z - sums[k].y * sums[k].y;
    let pulled = (n * spread + PRIOR_SUBJECTS * exp(log_pooled)) / (n + PRIOR_SUBJECTS);
    let variance = select(max(spread - noise, 0.0), max(pulled - noise, LEAST_VARIANCE * noise / sqrt(n + 1.0) + 1e-10), regularised);
    (*mixture)[k] = Normal((n + 0.5) / (f32(settings.subjects) + 0.5 * f32(count)), (*mixture)[k].mean + sums[k].y, variance);
  }
  return sum_over_lanes(lane, log_likelihood);
}

// Workgroup x fits x + 1 components, from equal weights at equally spaced quantiles.
@compute @workgroup_size(W)
fn fit_mixture(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let count = group.x + 1u;
  let summary = moments_of_z(lane, group.y);
  let sample = Sample(group.y, summary.x, sqrt(summary.y / f32(settings.subjects)));
  var mixture = Mixture();
  for (var k = 0u; k < count; k++) {
    mixture[k] = Normal(1.0 / f32(count), quantile(lane, sample, (f32(k) + 0.5) / f32(count)), 1.0 / f32(count * count));
  }
  var log_likelihood = 0.0;
  for (var i = 0u; i < options.iterations; i++) { log_likelihood = improve(lane, sample, &mixture, count, options.most_components > 1u); }

  if (lane == 0u) {
    log_likelihoods[group.y * MOST_NORMALS + group.x] = log_likelihood;
    for (var k = 0u; k < count; k++) {
      let own = mixture[k];
      normals[group.y * ALL_NORMALS + count * group.x / 2u + k] = Normal(own.weight, sample.mean + sample.sd * own.mean, sample.sd * sample.sd * own.variance);
    }
  }
}

fn normals_in_use() -> u32 {
  return options.most_components * (options.most_components + 1u) / 2u;
}

fn merit(replicate: u32, fit: u32) -> f32 {
  return (log_likelihoods[replicate * MOST_NORMALS + fit] - COST * f32(fit)) / TEMPERATURE;
}

// Multiplies each fit's weights by its own.
@compute @workgroup_size(W)
fn average_fits(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  var best = -LARGEST;
  for (var fit = 0u; fit < options.most_components; fit++) { best = max(best, merit(group.y, fit)); }
  var total = 0.0;
  for (var fit = 0u; fit < options.most_components; fit++) { total += exp(merit(group.y, fit) - best); }
  for (var fit = lane; fit < options.most_components; fit += W) {
    for (var k = 0u; k <= fit; k++) {
      normals[group.y * ALL_NORMALS + fit * (fit + 1u) / 2u + k].weight *= exp(merit(group.y, fit) - best) / total;
    }
  }
}

// The ISE, and the mean and sd, of the averaged mixture.
@compute @workgroup_size(W)
fn score_mixture(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let first = group.y * ALL_NORMALS;
  var sum = 0.0;
  var mean = 0.0;
  for (var a = 0u; a < normals_in_use(); a++) {
    let own = normals[first + a];
    mean += own.weight * own.mean;
    for (var b = lane; b < normals_in_use(); b += W) {
      let other = normals[first + b];
      sum += own.weight * other.weight * normal_density(own.mean - other.mean, own.variance + other.variance);
    }
    let nodes = u32(min(6.0 / (sqrt(own.variance) * spectrum.step) + 1.0, f32(spectrum.true_nodes)));
    var product = 0.0;
    for (var node = lane; node < nodes; node += W) {
      let u = f32(node) * spectrum.step;
      product += node_weight(node) * exp(-0.5 * own.variance * u * u) * dot(phasor(u * own.mean), true_transform[node]);
    }
    sum -= 2.0 * own.weight * product;
  }
  var variance = 0.0;
  for (var a = 0u; a < normals_in_use(); a++) {
    let own = normals[first + a];
    variance += own.weight * (own.variance + (own.mean - mean) * (own.mean - mean));
  }
  let ise = settings.truth_norm + sum_over_lanes(lane, sum);
  if (lane == 0u) { estimates[group.y] = Estimate(ise, mean, sqrt(variance)); }
}

@compute @workgroup_size(W)
fn mixture_density(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let point = group.x * W + lane;
  if (point >= grid.points) { return; }
  var sum = 0.0;
  for (var k = 0u; k < normals_in_use(); k++) {
    let own = normals[group.y * ALL_NORMALS + k];
    sum += own.weight * normal_density(grid_point(point) - own.mean, own.variance);
  }
  densities[group.y * grid.points + point] = sum;
}
