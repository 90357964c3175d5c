// What the estimators on Z at the horizon share. Each is a mixture of normal densities.
// Uses ou/grid.wgsl, ou/truth.wgsl, lanes.wgsl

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

// The tuning is the kernel's h and its share of the largest, or a mixture's mean and sd.
struct Estimate {
  ise: f32,
  tuning: f32,
  more_tuning: f32,
}

@group(0) @binding(32) var<uniform> options: Options;
@group(0) @binding(34) var<storage, read_write> estimates: array<Estimate>;

fn z_of(replicate: u32, subject: u32) -> f32 {
  return z[z_row(replicate, 0u) + subject];
}

// Real data have a second row, of each subject's noise sd.
fn has_own_noise() -> bool {
  return settings.stops == 2u;
}

fn noise_sd_of(replicate: u32, subject: u32) -> f32 {
  if (has_own_noise()) { return sqrt(options.noise_share) * z[z_row(replicate, 1u) + subject]; }
  return constants[replicate].noise_sd;
}

fn least_noise_sd(lane: u32, replicate: u32) -> f32 {
  var least = LARGEST;
  for (var j = lane; j < settings.subjects; j += W) { least = min(least, noise_sd_of(replicate, j)); }
  return min_over_lanes(lane, least);
}

// Rounded data say nothing of detail finer than this. A normal kernel so wide leaves a ripple of 0.2% from their steps.
fn finest_sd(replicate: u32) -> f32 {
  return 0.6 * constants[replicate].rounding;
}
