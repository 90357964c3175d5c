// What the estimators on Z at the horizon share. Each estimate is a mixture of normal densities, which its method's
// shader describes in three ways:
//   evaluate                 an entry point that writes it on a grid
//   squared_norm             one lane's part of the integral of its square
//   bump_count, bump_of      the curves that it is a weighted sum of, each with its `heights`
// Uses models/sde/reduced.wgsl, methods/density/grid.wgsl, maths/complex.wgsl, lanes.wgsl

// The share of the model's noise variance that real data are taken to have.
@group(0) @binding(45) var<uniform> noise_share: f32;

// A curve made of normal densities with one sd, whose means lie within `radius` of `centre`.
struct Bump {
  weight: f32,
  centre: f32,
  radius: f32,
  sd: f32,
  curve: Curve,
}

// A normal density is negligible beyond this many sds, and four nodes integrate it to 1e-6 over so many.
const NORMAL_REACH = 5.5;
const NORMAL_PIECE = 1.5;

// Nothing is squared before it is divided by the sd, so the data's units cannot overflow.
fn normal_density(gap: f32, sd: f32) -> f32 {
  let distance = min(abs(gap), 20.0 * sd) / sd;
  return exp(-0.5 * distance * distance) / (sqrt(2.0 * PI) * sd);
}

fn normal_densities(gaps: vec4f, sd: f32) -> vec4f {
  return vec4f(normal_density(gaps.x, sd), normal_density(gaps.y, sd), normal_density(gaps.z, sd), normal_density(gaps.w, sd));
}

fn z_of(slot: u32, subject: u32) -> f32 {
  return z[z_row(slot, 0u) + subject];
}

// Real data have a second row, of each subject's noise sd.
fn has_own_noise() -> bool {
  return sample.stops == 2u;
}

fn noise_sd_of(slot: u32, subject: u32) -> f32 {
  if (has_own_noise()) { return sqrt(noise_share) * z[z_row(slot, 1u) + subject]; }
  return constants[slot].noise_sd;
}

fn least_noise_sd(lane: u32, slot: u32) -> f32 {
  var least = LARGEST;
  for (var j = lane; j < sample.subjects; j += W) { least = min(least, noise_sd_of(slot, j)); }
  return min_over_lanes(lane, least);
}

// Rounded data say nothing of detail finer than this. A normal kernel so wide leaves a ripple of 0.2% from their steps.
fn finest_sd(slot: u32) -> f32 {
  return 0.6 * constants[slot].rounding;
}
