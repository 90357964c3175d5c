// The Gaussian kernel estimator on Z at the horizon, f_h(x) = mean_j K_h(x - Z_j), with Goldenshluger and
// Lepski's bandwidth:
//   V(h) = 1 / (2 sqrt(pi) N h),  A(h) = max over h' of ( ||K_h * f_h' - f_h'||^2 - kappa1 V(h') )_+,
// and h is the first minimum of A + kappa2 V among sd(Z) 2^(-j/4).
// Uses methods/density/bulk.wgsl, methods/density/phasors.wgsl
//
// Far outliers are in the estimate, but have no say in h. Norms are sums at equal steps of u: the trapezoid rule, which
// is exact while 2 pi / step exceeds the spread of the bulk and the kernel's tails. Lengths are in units of the largest h.

// Bandwidths fall by quarter octaves, and the kernel's squared transform is negligible beyond this h u.
const BANDWIDTHS = 25u;
const KERNEL_REACH = 4.2f;
// In largest bandwidths: the most that the bulk of Z may span, and what the kernel's tails add.
const WIDEST_BULK = 200.0f;
const KERNEL_TAILS = 11.0f;

struct Options {
  kappa1: f32,
  kappa2: f32,
  // The room in one slot's table.
  table_capacity: u32,
}

// The bandwidth, and its share of the largest.
struct Estimate {
  h: f32,
  share: f32,
}

@group(0) @binding(32) var<uniform> options: Options;
@group(0) @binding(34) var<storage, read_write> estimates: array<Estimate>;
// The transform of the bulk's part of the chosen estimate, with each node's weight.
@group(0) @binding(37) var<storage, read_write> smoothed: array<vec2f>;

// How one slot is tabulated.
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

fn spectrum_of(slot: u32) -> Spectrum {
  let bulk = bulks[slot];
  let finest = finest_sd(slot);
  let unit = max(max(sd_without_outliers(bulk), (bulk.high - bulk.low) / WIDEST_BULK), finest);
  let step = 2.0 * PI / ((bulk.high - bulk.low) / unit + KERNEL_TAILS);
  let last = u32(max(-4.0 / log(2.0) * log(max(finest / unit, 1e-6)), 0.0));
  let bandwidths = min(last, BANDWIDTHS - 1u) + 1u;
  let nodes = min(u32(KERNEL_REACH / (bandwidth(bandwidths - 1u) * step)) + 1u, options.table_capacity - MARGIN);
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

fn table_of(slot: u32) -> u32 {
  return slot * options.table_capacity + MARGIN;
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
  let bulk_share = count / f32(sample.subjects);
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
  if (lane == 0u) { estimates[group.y] = Estimate(h * spectrum.unit, h); }
}

// The bulk's part of the estimate, from so many nodes of its transform. With no nodes, it is one outlier's kernel.
struct Curve {
  table: u32,
  nodes: u32,
  spectrum: Spectrum,
  h: f32,
}

// By Horner's rule.
fn heights(curve: Curve, x: vec4f) -> vec4f {
  if (curve.nodes == 0u) { return normal_densities(x, curve.h); }
  var turns = array<vec2f, 4>();
  var sums = array<vec2f, 4>();
  for (var q = 0u; q < 4u; q++) { turns[q] = phasor(-x[q] / curve.spectrum.unit * curve.spectrum.step); }
  for (var node = curve.nodes; node > 0u; node--) {
    for (var q = 0u; q < 4u; q++) { sums[q] = times(sums[q], turns[q]) + smoothed[curve.table + node - 1u]; }
  }
  return vec4f(sums[0].x, sums[1].x, sums[2].x, sums[3].x) / curve.spectrum.unit;
}

fn bulk_curve(slot: u32) -> Curve {
  let spectrum = spectrum_of(slot);
  return Curve(table_of(slot), nodes_to(spectrum, estimates[slot].share, NORMAL_REACH), spectrum, estimates[slot].h);
}

// The bulk, and where there are far outliers each subject after it.
fn bump_count(slot: u32) -> u32 {
  return select(1u + sample.subjects, 1u, bulks[slot].count == f32(sample.subjects));
}

fn bump_of(slot: u32, k: u32) -> Bump {
  let bulk = bulks[slot];
  let h = estimates[slot].h;
  if (k == 0u) { return Bump(1.0, 0.5 * (bulk.low + bulk.high), 0.5 * (bulk.high - bulk.low), h, bulk_curve(slot)); }
  let centre = z_of(slot, k - 1u);
  return Bump(f32(!is_in(bulk, centre)) / f32(sample.subjects), centre, 0.0, h, Curve(0u, 0u, Spectrum(), h));
}

fn squared_norm(lane: u32, slot: u32) -> f32 {
  let curve = bulk_curve(slot);
  var sum = 0.0;
  for (var node = lane; node < curve.nodes; node += W) {
    sum += dot(smoothed[curve.table + node], smoothed[curve.table + node]) / node_weight(curve.spectrum, node);
  }
  sum /= curve.spectrum.unit;
  for (var k = 1u; k < bump_count(slot); k++) {
    let far = bump_of(slot, k);
    if (far.weight == 0.0) { continue; }
    var products = 0.0;
    for (var j = lane; j < sample.subjects; j += W) {
      let other = z_of(slot, j);
      products += select(1.0, 2.0, is_in(bulks[slot], other)) * normal_density(other - far.centre, sqrt(2.0) * far.sd);
    }
    sum += far.weight * far.weight * products;
  }
  return sum;
}

@compute @workgroup_size(W)
fn evaluate(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let point = group.x * W + lane;
  if (point >= grid.points) { return; }
  let h = estimates[group.y].h;
  var sum = 0.0;
  for (var j = 0u; j < sample.subjects; j++) { sum += normal_density(grid_point(point) - z_of(group.y, j), h); }
  densities[group.y * grid.points + point] = sum / f32(sample.subjects);
}
