// What the estimators of a random effect's density share. Z comes from simulate.wgsl, paths.wgsl or resample.wgsl.
// The kernels of the deconvolution estimator (Dion 2014) then run in this order:
//   characteristic → panels → transforms → norms → rivals → criterion → choose → density
// Workgroup (x, y) does item x of the batch's y-th replicate. Effects, Z and x are measured from an origin near
// their middle, which keeps phases small. The constants in capitals come from src/methods/ou/resolution.ts.

struct Settings {
  subjects: u32,
  // Distance between the rows of `z`, a multiple of 4.
  z_stride: u32,
  // 1 where subjects' Z differ in their noise, as with ragged times.
  ragged: u32,
  stops: u32,
  // The stops, and one more for the true law where it is known.
  rows: u32,
  pairs: u32,
  largest_cutoff: f32,
  // The true law's table stands at the start of `tables`, and the replicates' tables after it.
  truth_centre: f32,
  truth_spacing: f32,
  truth_low: f32,
  truth_high: f32,
  truth_norm: f32,
  // The length of `cells`, which is 0 where the law is not known.
  truth_cells: u32,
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

const NONE = 0xffffffffu;

// Where one row's Z lie, and how their characteristic function is tabulated.
struct Band {
  low: f32,
  high: f32,
  centre: f32,
  spacing: f32,
  // The index of the entry for u = 0, or NONE where the table did not fit.
  table: u32,
  // The replicate's `scale`.
  scale: f32,
}

// What one replicate takes the model's constants to be.
struct Constants {
  // Z = rate_factor × mean(dX / dt less the model's drift) + level_factor × mean(X)
  rate_factor: f32,
  level_factor: f32,
  // The model's sigma over the replicate's. Z times this has the model's noise, so one collection serves all replicates.
  scale: f32,
  // Of Z at the horizon.
  noise_sd: f32,
  // Of tied Z in real data: how many times they raise a variance, and the step that they are rounded to, or 0.
  multiplicity: f32,
  rounding: f32,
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

// The pair that a method chose, or NONE where the replicate needs more room than it had.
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
@group(0) @binding(4) var<storage, read_write> z: array<f32>;
@group(0) @binding(5) var<storage, read_write> bands: array<Band>;
@group(0) @binding(6) var<storage, read_write> scores: array<Score>;
@group(0) @binding(7) var<storage, read_write> choices: array<Choice>;
@group(0) @binding(8) var<storage, read> gauss_legendre: array<QuadraturePoint>;
@group(0) @binding(9) var<storage, read> constants: array<Constants>;

fn z_row(replicate: u32, stop: u32) -> u32 {
  return (replicate * settings.stops + stop) * settings.z_stride;
}
