// The Gaussian kernel estimator on Z at the horizon, with Goldenshluger and Lepski's bandwidth:
//   V(h) = 1 / (2 sqrt(pi) N h),  A(h) = max over h' of ( ||K_h * f_h' - f_h'||^2 - kappa1 V(h') )_+,
// and h is the first minimum of A + kappa2 V among sd(Z) 2^(-j/4).
// Uses ou/horizon.wgsl

const BANDWIDTHS = 25u;
// exp(-(h u)^2 / 2) is negligible beyond this h u.
const KERNEL_REACH = 5.5;

// The smallest bandwidth that the table has room for bounds the collection, which matters only for a handful of subjects.
fn bandwidth(sd: f32, j: u32) -> f32 {
  let finest = KERNEL_REACH / (spectrum.step * f32(settings.table_capacity - MARGIN - 2u));
  return max(sd, finest * 64.0) * exp(-0.25 * log(2.0) * f32(j));
}

fn nodes_for(h: f32) -> u32 {
  return u32(KERNEL_REACH / (h * spectrum.step)) + 1u;
}

fn table_of(replicate: u32) -> u32 {
  return replicate * settings.table_capacity + MARGIN;
}

fn sd_of_z(lane: u32, replicate: u32) -> f32 {
  return sqrt(moments_of_z(lane, replicate).y / f32(settings.subjects - 1u));
}

@compute @workgroup_size(W)
fn kernel_transform(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let entries = min(nodes_for(bandwidth(sd_of_z(lane, group.y), BANDWIDTHS - 1u)), settings.table_capacity - MARGIN);
  tabulate(lane, z_row(group.y, 0u), Band(0.0, 0.0, 0.0, spectrum.step, table_of(group.y), 1.0), entries);
}

@compute @workgroup_size(W)
fn choose_bandwidth(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let sd = sd_of_z(lane, group.y);
  let table = table_of(group.y);
  let unit_variance = 1.0 / (2.0 * sqrt(PI) * f32(settings.subjects));

  var excess = array<f32, BANDWIDTHS>();
  var rival = 0u;
  while (rival < BANDWIDTHS) {
    let h = bandwidth(sd, rival);
    var distances = array<f32, BANDWIDTHS>();
    for (var node = lane; node < nodes_for(h); node += W) {
      let u = f32(node) * spectrum.step;
      let power = node_weight(node) * dot(tables[table + node], tables[table + node]) * exp(-h * h * u * u);
      for (var j = 0u; j < BANDWIDTHS; j++) {
        let lost = 1.0 - exp(-0.5 * bandwidth(sd, j) * bandwidth(sd, j) * u * u);
        distances[j] += power * lost * lost;
      }
    }
    for (var j = 0u; j < BANDWIDTHS; j++) {
      excess[j] = max(excess[j], sum_over_lanes(lane, distances[j]) - options.kappa1 * unit_variance / h);
    }
    rival++;
  }

  var least = LARGEST;
  var h = 0.0;
  for (var j = 0u; j < BANDWIDTHS; j++) {
    let loss = excess[j] + options.kappa2 * unit_variance / bandwidth(sd, j);
    h = select(h, bandwidth(sd, j), loss < least);
    least = min(least, loss);
  }

  var sum = 0.0;
  for (var node = lane; node < min(nodes_for(h), settings.table_capacity - MARGIN); node += W) {
    let u = f32(node) * spectrum.step;
    let g = tables[table + node] * exp(-0.5 * h * h * u * u);
    var truth = vec2f();
    if (node < spectrum.true_nodes) { truth = true_transform[node]; }
    sum += node_weight(node) * dot(g, g - 2.0 * truth);
  }
  let ise = settings.truth_norm + sum_over_lanes(lane, sum);
  if (lane == 0u) { estimates[group.y] = Estimate(ise, h, sd); }
}

@compute @workgroup_size(W)
fn kernel_density(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let point = group.x * W + lane;
  if (point >= grid.points) { return; }
  let h = estimates[group.y].tuning;
  var sum = 0.0;
  for (var j = 0u; j < settings.subjects; j++) { sum += normal_density(grid_point(point) - z[z_row(group.y, 0u) + j], h * h); }
  densities[group.y * grid.points + point] = sum / f32(settings.subjects);
}
