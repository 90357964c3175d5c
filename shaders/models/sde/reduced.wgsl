// All that an estimator sees of a diffusion dX = (phi + b(X)) dt + sigma dW. Up to a time tau, a path reduces to
//   U = int (dX - b(X) dt)   and   V = int dt
// (Delattre, Genon-Catalot and Samson 2013), which say as much of phi as Z = U / V does. Z is phi plus normal noise of
// variance sigma^2 / V. Effects, Z and x are measured from an origin near their middle, which keeps phases small.

struct Sample {
  subjects: u32,
  // Distance between the rows of `z`, a multiple of 4.
  z_stride: u32,
  // A slot's rows: one for each time tau at which Z is needed.
  stops: u32,
  // 1 where subjects' Z differ in their noise, as with ragged times.
  ragged: u32,
}

// What one slot takes the model's constants to be.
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

@group(0) @binding(42) var<uniform> sample: Sample;
@group(0) @binding(4) var<storage, read_write> z: array<f32>;
@group(0) @binding(9) var<storage, read> constants: array<Constants>;
// Each subject's noise variance at each stop, where they differ.
@group(0) @binding(20) var<storage, read> noise_variances: array<f32>;

// Stands for no index.
const NONE = 0xffffffffu;

fn z_row(slot: u32, stop: u32) -> u32 {
  return (slot * sample.stops + stop) * sample.z_stride;
}
