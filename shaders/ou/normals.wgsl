// An estimate that is a list of normal laws, as those of `gaussian` and `auto` are.
// Uses ou/horizon.wgsl

struct Normal {
  weight: f32,
  mean: f32,
  sd: f32,
}

// Each replicate has room for NORMALS_ROOM, and uses the first so many.
@group(0) @binding(35) var<storage, read_write> normals: array<Normal>;
@group(0) @binding(38) var<storage, read_write> normal_counts: array<u32>;

fn normal_of(replicate: u32, k: u32) -> Normal {
  return normals[replicate * NORMALS_ROOM + k];
}

// sqrt(a^2 + b^2), without overflow.
fn sd_of_sum(a: f32, b: f32) -> f32 {
  let larger = max(a, b);
  let ratio = min(a, b) / larger;
  return larger * sqrt(1.0 + ratio * ratio);
}

// One lane's part of ||f||^2 - 2 <f, truth>.
fn normals_error(lane: u32, replicate: u32) -> f32 {
  var sum = 0.0;
  for (var a = 0u; a < normal_counts[replicate]; a++) {
    let own = normal_of(replicate, a);
    if (own.weight < 1e-8) { continue; }
    var products = -2.0 * product_with_truth(lane, own.mean, own.sd);
    for (var b = lane; b < normal_counts[replicate]; b += W) {
      let other = normal_of(replicate, b);
      products += other.weight * normal_density(own.mean - other.mean, sd_of_sum(own.sd, other.sd));
    }
    sum += own.weight * products;
  }
  return sum;
}

// The ISE, mean and sd.
@compute @workgroup_size(W)
fn score_normals(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  var mean = 0.0;
  var unit = 1e-37;
  for (var k = 0u; k < normal_counts[group.y]; k++) {
    let own = normal_of(group.y, k);
    mean += own.weight * own.mean;
    unit = max(unit, max(abs(own.mean), own.sd));
  }
  var variance = 0.0;
  for (var k = 0u; k < normal_counts[group.y]; k++) {
    let own = normal_of(group.y, k);
    let spread = vec2f(own.sd, own.mean - mean) / unit;
    variance += own.weight * dot(spread, spread);
  }
  var error = 0.0;
  if (settings.truth_cells > 0u && variance > 0.0) { error = normals_error(lane, group.y); }
  let ise = settings.truth_norm + sum_over_lanes(lane, error);
  if (lane == 0u) { estimates[group.y] = Estimate(ise, mean, unit * sqrt(variance)); }
}

@compute @workgroup_size(W)
fn normals_density(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let point = group.x * W + lane;
  if (point >= grid.points) { return; }
  var sum = 0.0;
  for (var k = 0u; k < normal_counts[group.y]; k++) {
    let own = normal_of(group.y, k);
    sum += own.weight * normal_density(grid_point(point) - own.mean, own.sd);
  }
  densities[group.y * grid.points + point] = sum;
}
