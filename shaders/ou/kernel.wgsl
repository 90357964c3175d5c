// The Gaussian kernel estimator on Z at the horizon, with Goldenshluger and Lepski's bandwidth:
//   V(h) = 1 / (2 sqrt(pi) N h),  A(h) = max over h' of ( ||K_h * f_h' - f_h'||^2 - kappa1 V(h') )_+,
// and h is the first minimum of A + kappa2 V among sd(Z) 2^(-j/4).
// Uses ou/bulk.wgsl, ou/characteristic.wgsl
//
// Far outliers are in the estimate, but have no say in h. Norms are sums at equal steps of u: the trapezoid rule, which
// is exact while 2 pi / step exceeds the spread of the bulk and the kernel's tails. Lengths are in units of the largest h.

// The transform of the bulk's part of the chosen estimate, with each node's weight.
@group(0) @binding(37) var<storage, read_write> smoothed: array<vec2f>;

// How one replicate is tabulated.
struct Spectrum {
  unit: f32,
  centre: f32,
  step: f32,
  bandwidths: u32,
  nodes: u32,
}

fn bandwidth(j: u32) -> f32 {
  return exp(-0.25 * log(2.0) * f32(j));
}

fn spectrum_of(replicate: u32) -> Spectrum {
  let bulk = bulks[replicate];
  let finest = finest_sd(replicate);
  let unit = max(max(sd_without_outliers(bulk), (bulk.high - bulk.low) / WIDEST_BULK), finest);
  let step = 2.0 * PI / ((bulk.high - bulk.low) / unit + KERNEL_TAILS);
  let last = u32(max(-4.0 / log(2.0) * log(max(finest / unit, 1e-6)), 0.0));
  let bandwidths = min(last, BANDWIDTHS - 1u) + 1u;
  let nodes = min(u32(KERNEL_REACH / (bandwidth(bandwidths - 1u) * step)) + 1u, settings.table_capacity - MARGIN);
  return Spectrum(unit, 0.5 * (bulk.low + bulk.high), step, bandwidths, nodes);
}

// The nodes up to h u = reach.
fn nodes_to(spectrum: Spectrum, h: f32, reach: f32) -> u32 {
  return min(u32(reach / (h * spectrum.step)) + 1u, spectrum.nodes);
}

// The weight of a node in (1 / pi) int_0^inf.
fn node_weight(spectrum: Spectrum, node: u32) -> f32 {
  return select(1.0, 0.5, node == 0u) * spectrum.step / PI;
}

fn table_of(replicate: u32) -> u32 {
  return replicate * settings.table_capacity + MARGIN;
}

@compute @workgroup_size(W)
fn kernel_transform(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let spectrum = spectrum_of(group.y);
  let bulk = bulks[group.y];
  let band = Band(bulk.low, bulk.high, spectrum.centre, spectrum.step / spectrum.unit, table_of(group.y), 1.0);
  tabulate(lane, z_row(group.y, 0u), band, spectrum.nodes);
}

// 1 - exp(-x), by its series where that would cancel.
fn one_less_decay(x: f32) -> f32 {
  return select(1.0 - exp(-x), x * (1.0 - x * (0.5 - x * (1.0 / 6.0 - x / 24.0))), x < 0.06);
}

// What each bandwidth's kernel takes from a transform at u. Two bandwidths up, what it leaves is squared.
fn losses_at(u: f32) -> array<f32, BANDWIDTHS> {
  var lost = array<f32, BANDWIDTHS>();
  for (var i = 0u; i < 2u; i++) {
    let phase = bandwidth(BANDWIDTHS - 1u - i) * u;
    lost[BANDWIDTHS - 1u - i] = one_less_decay(0.5 * phase * phase);
  }
  for (var i = 2u; i < BANDWIDTHS; i++) {
    let finer = lost[BANDWIDTHS + 1u - i];
    lost[BANDWIDTHS - 1u - i] = finer * (2.0 - finer);
  }
  return lost;
}

@compute @workgroup_size(W)
fn choose_bandwidth(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let spectrum = spectrum_of(group.y);
  let table = table_of(group.y);
  let count = bulks[group.y].count;
  let bulk_share = count / f32(settings.subjects);
  // Copies of a subject add to the variance what one subject of that weight would.
  let unit_variance = constants[group.y].multiplicity / (2.0 * sqrt(PI) * count);

  var excess = array<f32, BANDWIDTHS>();
  let rivals = agreed(lane, spectrum.bandwidths);
  for (var rival = 0u; rival < rivals; rival++) {
    let h = bandwidth(rival);
    let nodes = nodes_to(spectrum, h, KERNEL_REACH);
    var distances = array<f32, BANDWIDTHS>();
    for (var node = lane; node < nodes; node += W) {
      let u = f32(node) * spectrum.step;
      let psi = tables[table + node] / bulk_share;
      let power = node_weight(spectrum, node) * dot(psi, psi) * exp(-h * h * u * u);
      let lost = losses_at(u);
      for (var j = 0u; j < BANDWIDTHS; j++) { distances[j] += power * lost[j] * lost[j]; }
    }
    for (var j = 0u; j < BANDWIDTHS; j++) {
      excess[j] = max(excess[j], sum_over_lanes(lane, distances[j]) - options.kappa1 * unit_variance / h);
    }
  }

  var least = LARGEST;
  var h = 1.0;
  for (var j = 0u; j < BANDWIDTHS; j++) {
    let loss = select(LARGEST, excess[j] + options.kappa2 * unit_variance / bandwidth(j), j < rivals);
    h = select(h, bandwidth(j), loss < least);
    least = min(least, loss);
  }
  for (var node = lane; node < nodes_to(spectrum, h, NORMAL_REACH); node += W) {
    let phase = h * f32(node) * spectrum.step;
    smoothed[table + node] = node_weight(spectrum, node) * exp(-0.5 * phase * phase) * tables[table + node];
  }
  if (lane == 0u) { estimates[group.y] = Estimate(0.0, h * spectrum.unit, h); }
}

// The bulk's part of the estimate at four points, by Horner's rule.
fn bulk_densities(table: u32, nodes: u32, angles: vec4f) -> vec4f {
  var turns = array<vec2f, 4>();
  var sums = array<vec2f, 4>();
  for (var q = 0u; q < 4u; q++) { turns[q] = phasor(-angles[q]); }
  for (var node = nodes; node > 0u; node--) {
    for (var q = 0u; q < 4u; q++) { sums[q] = times(sums[q], turns[q]) + smoothed[table + node - 1u]; }
  }
  return vec4f(sums[0].x, sums[1].x, sums[2].x, sums[3].x);
}

// One lane's part of ||f||^2 - 2 <f, truth>, for the bulk's part f of the estimate.
fn bulk_error(lane: u32, replicate: u32) -> f32 {
  let spectrum = spectrum_of(replicate);
  let table = table_of(replicate);
  let h = estimates[replicate].tuning;
  let count = nodes_to(spectrum, estimates[replicate].more_tuning, NORMAL_REACH);
  var sum = 0.0;
  for (var node = lane; node < count; node += W) {
    sum += dot(smoothed[table + node], smoothed[table + node]) / node_weight(spectrum, node);
  }
  let stretch = Stretch(spectrum.centre, bulks[replicate].high - spectrum.centre + NORMAL_REACH * h, NORMAL_PIECE * h);
  let range = cells_in(stretch);
  for (var index = range.x + lane; index < range.y; index += W) {
    let overlap = overlap_of(index, stretch);
    for (var piece = 0u; piece < overlap.pieces; piece++) {
      let nodes = nodes_of(overlap, piece);
      sum -= 2.0 * dot(nodes.mass, bulk_densities(table, count, nodes.x / spectrum.unit * spectrum.step));
    }
  }
  return sum / spectrum.unit;
}

// What the far outliers add to that.
fn outliers_error(lane: u32, replicate: u32) -> f32 {
  let bulk = bulks[replicate];
  let h = estimates[replicate].tuning;
  let subjects = f32(settings.subjects);
  if (bulk.count == subjects) { return 0.0; }
  var sum = 0.0;
  for (var far = 0u; far < settings.subjects; far++) {
    let centre = z_of(replicate, far);
    if (is_in(bulk, centre)) { continue; }
    var products = 0.0;
    for (var j = lane; j < settings.subjects; j += W) {
      let other = z_of(replicate, j);
      products += select(1.0, 2.0, is_in(bulk, other)) * normal_density(other - centre, sqrt(2.0) * h);
    }
    sum += products / subjects - 2.0 * product_with_truth(lane, centre, h);
  }
  return sum / subjects;
}

@compute @workgroup_size(W)
fn score_kernel(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let ise = settings.truth_norm + sum_over_lanes(lane, bulk_error(lane, group.y) + outliers_error(lane, group.y));
  if (lane == 0u) { estimates[group.y].ise = ise; }
}

@compute @workgroup_size(W)
fn kernel_density(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let point = group.x * W + lane;
  if (point >= grid.points) { return; }
  let h = estimates[group.y].tuning;
  var sum = 0.0;
  for (var j = 0u; j < settings.subjects; j++) { sum += normal_density(grid_point(point) - z_of(group.y, j), h); }
  densities[group.y * grid.points + point] = sum / f32(settings.subjects);
}
