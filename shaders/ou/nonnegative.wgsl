// The density nearest to a raw estimate f is max(f - c, 0), with c such that it integrates to 1 (Glad, Hjort and
// Ushakov 2003). Clipping and rescaling would not do: the positive part of a band-limited estimate has no finite integral.
// Uses ou/layout.wgsl, ou/grid.wgsl, lanes.wgsl

struct Projection {
  shift: f32,
  // 1, unless the grid holds less than the whole mass, which then is scaled up.
  factor: f32,
  ise: f32,
}

// The true law's mass in each cell of the grid.
@group(0) @binding(26) var<storage, read> true_masses: array<f32>;
@group(0) @binding(27) var<storage, read_write> projections: array<Projection>;

// `densities` holds the raw estimate on a fine grid that covers the data.
@compute @workgroup_size(W)
fn project(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let first = group.y * grid.points;
  var shift = 0.0;
  var mass = 1.0;
  // The mass is convex in c, so Newton's method rises to its root without overshooting.
  var passes = 0u;
  while (passes < 20u) {
    var sums = vec2f();
    for (var i = lane; i < grid.points; i += W) {
      let excess = densities[first + i] - shift;
      sums += select(vec2f(), vec2f(excess, 1.0), excess > 0.0);
    }
    mass = grid.step * sum_over_lanes(lane, sums.x);
    shift += max(mass - 1.0, 0.0) / (grid.step * sum_over_lanes(lane, sums.y));
    passes++;
  }

  var sum = 0.0;
  for (var i = lane; i < grid.points; i += W) {
    let density = max(densities[first + i] - shift, 0.0) / mass;
    sum += density * (grid.step * density - 2.0 * true_masses[i]);
  }
  let ise = settings.truth_norm + sum_over_lanes(lane, sum);
  if (lane == 0u) { projections[group.y] = Projection(shift, 1.0 / mass, ise); }
}
