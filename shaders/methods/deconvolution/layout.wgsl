// The deconvolution estimator of the density of the effects (Dion 2014). With Z at the time tau = m^2 / s^2, its noise
// variance v and its empirical characteristic function psi,
//   f_{m,s}(x) = (1 / 2 pi) int_{-m}^{m} exp(-i u x) psi(u) exp(u^2 v / 2) du.
// Its kernels run in this order, and workgroup (x, y) does item x of the batch's y-th slot:
//   characteristic → panels → transforms → norms → rivals → criterion → choose → density
// Uses methods/deconvolution/resolution.wgsl

struct Settings {
  // The stops, and one more for the true law where it is known.
  rows: u32,
  pairs: u32,
  largest_cutoff: f32,
  // The true law's table stands at the start of `tables`, and the slots' tables after it.
  truth_centre: f32,
  truth_spacing: f32,
  truth_low: f32,
  truth_high: f32,
  truth_norm: f32,
  // 1 where the panels leave the law out, after a pass with it has found each ISE.
  ignores_truth: u32,
  tables_start: u32,
  table_capacity: u32,
  panel_capacity: u32,
}

// A time tau at which Z is needed. Pairs whose tau rounds to the same observation share one.
struct Stop {
  noise_variance: f32,
  // The largest cut-off of its pairs.
  reach: f32,
  first_pair: u32,
}

// A pair of the collection: m = sqrt(k Delta) / sigma and s = 2^(1 - l) / sigma. Ordered by l, then k.
struct Pair {
  k: u32,
  l: u32,
  cutoff: f32,
  stop: u32,
  // The penalty when kappa is 1.
  unit_penalty: f32,
  // ||f - f_m||^2
  squared_bias: f32,
  // The stop of (k, 0), the earliest that a pair with a larger m can have.
  earliest_stop: u32,
  next_at_stop: u32,
  // The index of (k, l + 1).
  next_level: u32,
}

struct Score {
  squared_norm: f32,
  ise: f32,
  // The largest ||f_rival - f_pair||^2 - pen(rival) over the rivals above this pair: all, those of the same s, and
  // those of the same m.
  excess: f32,
  excess_same_s: f32,
  excess_same_m: f32,
  gamma: f32,
}

// The pair that a method chose, or NONE where the slot needs more room than it had.
struct Choice {
  pair: u32,
  ise: f32,
}

// A node of the Gauss-Legendre rule on [0, 1].
struct QuadraturePoint {
  node: f32,
  weight: f32,
}

struct Rule {
  kappa: f32,
  oracle: u32,
}

@group(0) @binding(0) var<uniform> settings: Settings;
@group(0) @binding(1) var<uniform> rule: Rule;
@group(0) @binding(2) var<storage, read> stops: array<Stop>;
@group(0) @binding(3) var<storage, read> pairs: array<Pair>;
@group(0) @binding(5) var<storage, read_write> bands: array<Band>;
@group(0) @binding(6) var<storage, read_write> scores: array<Score>;
@group(0) @binding(7) var<storage, read_write> choices: array<Choice>;
@group(0) @binding(8) var<storage, read> gauss_legendre: array<QuadraturePoint>;
