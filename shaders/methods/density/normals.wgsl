// An estimate that is a list of normal laws, as those of `gaussian` and `auto` are.
// Uses methods/density/horizon.wgsl

struct Normal {
  weight: f32,
  mean: f32,
  sd: f32,
}

struct Estimate {
  mean: f32,
  sd: f32,
}

@group(0) @binding(34) var<storage, read_write> estimates: array<Estimate>;
// The method declares NORMALS_ROOM. Each slot has room for that many, and uses the first so many.
@group(0) @binding(35) var<storage, read_write> normals: array<Normal>;
@group(0) @binding(38) var<storage, read_write> normal_counts: array<u32>;

fn normal_of(slot: u32, k: u32) -> Normal {
  return normals[slot * NORMALS_ROOM + k];
}

// sqrt(a^2 + b^2), without overflow.
fn sd_of_sum(a: f32, b: f32) -> f32 {
  let larger = max(a, b);
  let ratio = min(a, b) / larger;
  return larger * sqrt(1.0 + ratio * ratio);
}

struct Curve {
  sd: f32,
}

fn heights(curve: Curve, x: vec4f) -> vec4f {
  return normal_densities(x, curve.sd);
}

fn bump_count(slot: u32) -> u32 {
  return normal_counts[slot];
}

fn bump_of(slot: u32, k: u32) -> Bump {
  let own = normal_of(slot, k);
  return Bump(select(0.0, own.weight, own.sd > 0.0), own.mean, 0.0, own.sd, Curve(own.sd));
}

fn squared_norm(lane: u32, slot: u32) -> f32 {
  var sum = 0.0;
  for (var a = 0u; a < normal_counts[slot]; a++) {
    let own = normal_of(slot, a);
    if (own.weight < 1e-8) { continue; }
    for (var b = lane; b < normal_counts[slot]; b += W) {
      let other = normal_of(slot, b);
      sum += own.weight * other.weight * normal_density(own.mean - other.mean, sd_of_sum(own.sd, other.sd));
    }
  }
  return sum;
}

@compute @workgroup_size(W)
fn summarise(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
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
  if (lane == 0u) { estimates[group.y] = Estimate(mean, unit * sqrt(variance)); }
}

@compute @workgroup_size(W)
fn evaluate(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let point = group.x * W + lane;
  if (point >= grid.points) { return; }
  var sum = 0.0;
  for (var k = 0u; k < normal_counts[group.y]; k++) {
    let own = normal_of(group.y, k);
    sum += own.weight * normal_density(grid_point(point) - own.mean, own.sd);
  }
  densities[group.y * grid.points + point] = sum;
}
