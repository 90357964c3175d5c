// Whole paths of dX = (phi + b(X)) dt + sigma dW, for a drift that is not linear or constants that are to be estimated.
// Uses sources/sde/simulate.wgsl, formula/functions.wgsl
//
// They take the same innovations as simulate.wgsl, in order of time. A linear drift is stepped exactly. Any other is
// stepped by Heun's scheme.

// b(x), or 0 where the drift is linear.
override fn drift(x: f32) -> f32;

struct Stepping {
  observations: u32,
  substeps: u32,
  // Over one substep X rises by span × (phi + b) + noise_sd × an innovation.
  span: f32,
  noise_sd: f32,
  inverse_alpha: f32,
  observation_step: f32,
  origin: f32,
  start_law: u32,
  // Every so many observations are written to `paths`, or none.
  thinning: u32,
}

// S at one substep is at this depth once so many points of the bridge are drawn.
struct Visit {
  drawn: u32,
  depth: u32,
  stop: u32,
}

// A subject's start, and its means and centred sums of products of X and of its rate of change less the model's drift.
// Taking that out first keeps the sums from cancelling.
struct Moments {
  start: f32,
  level: f32,
  rate: f32,
  level_level: f32,
  level_rate: f32,
  rate_rate: f32,
  // With a drift formula: Z at the horizon less its value in continuous time, and the mean of |b'| × the substep.
  step_error: f32,
  stiffness: f32,
}

@group(0) @binding(22) var<uniform> stepping: Stepping;
@group(0) @binding(23) var<storage, read> visits: array<Visit>;
// The mean of X up to each stop, while `z` holds the mean rate.
@group(0) @binding(24) var<storage, read_write> levels: array<f32>;
@group(0) @binding(25) var<storage, read_write> moments: array<Moments>;
@group(0) @binding(40) var<storage, read_write> paths: array<f32>;

fn write_observation(n: u32, quartet: u32, x: vec4f) {
  if (stepping.thinning > 0u && n % stepping.thinning == 0u) {
    for (var j = 0u; j < 4u; j++) { paths[n / stepping.thinning * sample.z_stride + 4u * quartet + j] = x[j]; }
  }
}

fn drifts(x: vec4f) -> vec4f {
  return vec4f(drift(x.x), drift(x.y), drift(x.z), drift(x.w));
}

// Writes the effects that `step_paths` draws, in the place of the paths' first values.
@compute @workgroup_size(W)
fn list_effects(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let quartet = group.x * W + lane;
  if (4u * quartet >= sample.subjects) { return; }
  write_observation(0u, quartet, draw_four(EFFECT, 0u, replicates[0], quartet) + stepping.origin);
}

@compute @workgroup_size(W)
fn step_paths(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let quartet = group.x * W + lane;
  if (4u * quartet >= sample.subjects) { return; }
  let replicate = replicates[group.y];
  let phi = draw_four(EFFECT, 0u, replicate, quartet) + stepping.origin;
  let start = draw_four(START, stepping.start_law, replicate, quartet);

  var sums = Sums();
  var drawn = 0u;
  var previous_sum = vec4f();
  var x = start;
  var b = drifts(x);
  var level = vec4f();
  var rate = vec4f();
  var products = array<vec4f, 3>();
  var travelled = vec4f(1e-30);
  var corrected = vec4f();
  write_observation(0u, quartet, x);
  for (var n = 0u; n < stepping.observations; n++) {
    let left = x;
    let left_drift = b;
    var rise = vec4f();
    var visit = Visit();
    for (var substep = 0u; substep < stepping.substeps; substep++) {
      visit = visits[n * stepping.substeps + substep];
      for (; drawn < visit.drawn; drawn++) { draw_point(bridge[drawn], &sums, replicate, quartet); }
      let sum = sums[visit.depth];
      let euler = stepping.span * (phi + b - stepping.inverse_alpha * x) + stepping.noise_sd * (sum - previous_sum);
      let correction = stepping.span * (drifts(x + euler) - b);
      rise += euler + 0.5 * correction;
      travelled += abs(euler);
      corrected += abs(correction);
      x = left + rise;
      b = drifts(x);
      previous_sum = sum;
    }
    write_observation(n + 1u, quartet, x);

    // An estimator sees only the observations, so it integrates b by the trapezoid rule. The sums are Welford's.
    let own_rate = (rise + stepping.span * stepping.inverse_alpha * left) / stepping.observation_step - 0.5 * (left_drift + b);
    let level_gap = left - level;
    let rate_gap = own_rate - rate;
    level += level_gap / f32(n + 1u);
    rate += rate_gap / f32(n + 1u);
    products[0] += level_gap * (left - level);
    products[1] += level_gap * (own_rate - rate);
    products[2] += rate_gap * (own_rate - rate);
    if (visit.stop != NONE) {
      let first = z_row(group.y, visit.stop) + 4u * quartet;
      for (var j = 0u; j < 4u; j++) {
        z[first + j] = rate[j];
        levels[first + j] = level[j];
      }
    }
  }
  let step_error = rate - phi - stepping.noise_sd * previous_sum / (f32(stepping.observations) * stepping.observation_step);
  for (var j = 0u; j < 4u; j++) {
    moments[group.y * sample.z_stride + 4u * quartet + j] = Moments(
      start[j], level[j], rate[j], products[0][j], products[1][j], products[2][j], step_error[j], corrected[j] / travelled[j],
    );
  }
}

@compute @workgroup_size(W)
fn form_z(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let subject = group.x * W + lane;
  if (subject >= sample.subjects) { return; }
  let own = constants[group.y];
  for (var stop = 0u; stop < sample.stops; stop++) {
    let index = z_row(group.y, stop) + subject;
    z[index] = own.scale * (own.rate_factor * z[index] + own.level_factor * levels[index] - stepping.origin);
  }
}
