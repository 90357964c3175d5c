// The empirical characteristic function psi(u) = mean_j exp(i u Z_j) at each stop.
// Uses methods/deconvolution/layout.wgsl, maths/finite.wgsl
//
// About the middle of the Z, psi is band-limited. So it is tabulated at equal steps of u, and is then interpolated
// anywhere at a cost that does not depend on N.

// For each of the entries that are interpolated, 1 over the product of its distances from the others.
override LAGRANGE_FACTORS: array<f32, 2u * MARGIN>;

@compute @workgroup_size(W)
fn characteristic(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let index = group.y * settings.rows + group.x;
  let scale = constants[group.y].scale;
  if (group.x == sample.stops) {
    let place = scale * vec3f(settings.truth_low, settings.truth_high, settings.truth_centre);
    bands[index] = Band(place.x, place.y, place.z, settings.truth_spacing / scale, MARGIN, scale);
    return;
  }

  let row = z_row(group.y, group.x);
  let reach = stops[group.x].reach;
  var band = band_of(lane, row, reach);
  band.scale = scale;
  // The panel that holds the last cut-off may end beyond it.
  let widest_panel = PANEL_PHASE / (band.high - band.low + GROWTH / reach);
  let needed = min(reach + widest_panel, settings.largest_cutoff) / band.spacing + f32(MARGIN + 2u);
  let fits = is_finite(band.high - band.low) && needed + f32(MARGIN) < f32(settings.table_capacity);
  if (fits) { band.table = settings.tables_start + (group.y * sample.stops + group.x) * settings.table_capacity + MARGIN; }
  if (lane == 0u) { bands[index] = band; }

  tabulate(lane, row, band, select(0u, u32(needed), fits));
}

fn band_of(lane: u32, row: u32, reach: f32) -> Band {
  var low = LARGEST;
  var high = -LARGEST;
  for (var subject = lane; subject < sample.subjects; subject += W) {
    let value = z[row + subject];
    low = min(low, select(-LARGEST, value, is_finite(value)));
    high = max(high, value);
  }
  low = min_over_lanes(lane, low);
  high = max_over_lanes(lane, high);
  let radius = max(0.5 * (high - low), 1.0 / reach);
  return Band(low, high, 0.5 * (low + high), PHASE_STEP / radius, NONE, 1.0);
}

// psi(u) exp(-i u centre), by the polynomial through the 2 MARGIN nearest entries, in Lagrange's form.
fn interpolate(band: Band, u: f32) -> vec2f {
  const TAPS = 2u * MARGIN;
  let position = u / band.spacing;
  let whole = floor(position);
  let t = position - whole;
  let first = band.table + bitcast<u32>(i32(whole)) + 1u - MARGIN;

  var weights = LAGRANGE_FACTORS;
  var before = 1.0;
  var after = 1.0;
  for (var j = 0u; j < TAPS; j++) {
    weights[j] *= before;
    weights[TAPS - 1u - j] *= after;
    before *= t - (f32(j) + 1.0 - f32(MARGIN));
    after *= t - (f32(MARGIN) - f32(j));
  }
  var psi = vec2f();
  for (var j = 0u; j < TAPS; j++) { psi += weights[j] * tables[first + j]; }
  return psi;
}

// 1 over the characteristic function of the noise: exp(u^2 v / 2), or for ragged data its harmonic mean over subjects.
fn gain(stop: u32, u: f32) -> f32 {
  if (stop == sample.stops) { return 1.0; }
  if (sample.ragged == 0u) { return exp(0.5 * stops[stop].noise_variance * u * u); }
  var sum = 0.0;
  for (var j = 0u; j < sample.subjects; j++) { sum += exp(-0.5 * noise_variances[stop * sample.z_stride + j] * u * u); }
  return f32(sample.subjects) / sum;
}

// g(u) exp(-i u about), where g = psi × gain is the Fourier transform of the estimator.
fn deconvolved(band: Band, stop: u32, u: f32, about: f32) -> vec2f {
  return gain(stop, u) * times(interpolate(band, u), phasor(u * (band.centre - about)));
}
