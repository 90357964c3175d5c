// What the estimators on Z at the horizon share. Each is a mixture of normal densities.
// Uses ou/characteristic.wgsl, ou/grid.wgsl
//
// Their transforms decay fast, so integrals over the whole line are sums at equal steps of u: the trapezoid rule, which
// is exact while 2 pi / step exceeds the spread of both densities.

struct Spectrum {
  step: f32,
  // Of the true law's table, which is empty where the law is not known.
  true_nodes: u32,
}

// The first two are the kernel estimator's constants.
struct Options {
  kappa1: f32,
  kappa2: f32,
  // For a mixture: the most components, and the EM iterations of each fit.
  most_components: u32,
  iterations: u32,
  // The share of the model's noise variance that real data are taken to have.
  noise_share: f32,
}

// The tuning is the kernel's h and the sd of Z, or a mixture's mean and sd.
struct Estimate {
  ise: f32,
  tuning: f32,
  more_tuning: f32,
}

@group(0) @binding(31) var<uniform> spectrum: Spectrum;
@group(0) @binding(32) var<uniform> options: Options;
@group(0) @binding(33) var<storage, read> true_transform: array<vec2f>;
@group(0) @binding(34) var<storage, read_write> estimates: array<Estimate>;

// Real data have a second row, of each subject's noise variance.
fn noise_variance_of(replicate: u32, subject: u32) -> f32 {
  if (settings.stops == 2u) { return options.noise_share * z[z_row(replicate, 1u) + subject]; }
  return constants[replicate].noise_variance;
}

// The weight of a node in (1 / pi) int_0^inf.
fn node_weight(node: u32) -> f32 {
  return select(1.0, 0.5, node == 0u) * spectrum.step / PI;
}

// The mean of Z, and its sum of squares about that.
fn moments_of_z(lane: u32, replicate: u32) -> vec2f {
  let row = z_row(replicate, 0u);
  var sum = 0.0;
  for (var j = lane; j < settings.subjects; j += W) { sum += z[row + j]; }
  let mean = sum_over_lanes(lane, sum) / f32(settings.subjects);
  var squares = 0.0;
  for (var j = lane; j < settings.subjects; j += W) { squares += (z[row + j] - mean) * (z[row + j] - mean); }
  return vec2f(mean, sum_over_lanes(lane, squares));
}

fn normal_density(gap: f32, variance: f32) -> f32 {
  return exp(-0.5 * gap * gap / variance) / sqrt(2.0 * PI * variance);
}
