// The density nearest to a raw estimate f is max(f - c, 0), with c such that it integrates to 1 (Glad, Hjort and
// Ushakov 2003). Clipping and rescaling would not do: the positive part of a band-limited estimate has no finite integral.
// Uses methods/deconvolution/density.wgsl, models/laws/cells.wgsl

struct Projection {
  shift: f32,
  // 1, unless the grid holds less than the whole mass, which then is scaled up. It is 0 where the grid did not fit.
  factor: f32,
  ise: f32,
  // The density is 0 outside these.
  low: f32,
  high: f32,
}

@group(0) @binding(27) var<storage, read_write> projections: array<Projection>;

// The fine grid goes RIPPLE_PHASE radians of the slowest ripple beyond the data, in steps of FINE_PHASE of the fastest.
// It covers a slot's own Z, and has no points where they would exceed the room that `grid.points` gives.
fn fine_grid(slot: u32) -> Grid {
  let chosen = choices[slot].pair;
  let earliest = bands[slot * settings.rows];
  let own = bands[slot * settings.rows + pairs[select(chosen, 0u, chosen == NONE)].stop];
  let margin = RIPPLE_PHASE / pairs[0].cutoff;
  let low = min(earliest.low, own.low) - margin;
  let width = max(earliest.high, own.high) + margin - low;
  let steps = ceil(width * settings.largest_cutoff / FINE_PHASE);
  let fits = chosen != NONE && steps < f32(grid.points);
  return Grid(low / own.scale, width / (steps * own.scale), select(0u, u32(steps) + 1u, fits), 0u);
}

@compute @workgroup_size(W)
fn fine_density(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  invert(lane, group.y, choices[group.y].pair, fine_grid(group.y), group.y * grid.points);
}

// max(f - shift, 0), where the raw estimate f stands in `densities` from `first` on.
struct Curve {
  first: u32,
  fine: Grid,
  shift: f32,
}

// Between the fine grid's points, f is the parabola through the nearest three. x is measured from the grid's middle.
fn heights(curve: Curve, x: vec4f) -> vec4f {
  var values = vec4f();
  for (var q = 0u; q < 4u; q++) {
    let position = clamp(x[q] / curve.fine.step + 0.5 * f32(curve.fine.points - 1u), 0.0, f32(curve.fine.points));
    let nearest = clamp(u32(position + 0.5), 1u, curve.fine.points - 2u);
    let t = position - f32(nearest);
    let at = curve.first + nearest;
    values[q] = dot(vec3f(densities[at - 1u], densities[at], densities[at + 1u]), vec3f(0.5 * t * (t - 1.0), 1.0 - t * t, 0.5 * t * (t + 1.0)));
  }
  return max(values - curve.shift, vec4f());
}

// One lane's part of its inner product with the true density.
fn excess_times_truth(lane: u32, first: u32, fine: Grid, shift: f32) -> f32 {
  if (fine.points == 0u) { return 0.0; }
  let radius = 0.5 * fine.step * f32(fine.points - 1u);
  return product_with_law(lane, Curve(first, fine, shift), Stretch(fine.start + radius, radius, 4.0 * fine.step));
}

// `densities` holds the raw estimate on the fine grid.
@compute @workgroup_size(W)
fn project(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let first = group.y * grid.points;
  let fine = fine_grid(group.y);
  var shift = 0.0;
  var mass = 1.0;
  // The mass is convex in c, so Newton's method rises to its root without overshooting.
  var passes = 0u;
  while (passes < 20u) {
    var sums = vec2f();
    for (var i = lane; i < fine.points; i += W) {
      let excess = densities[first + i] - shift;
      sums += select(vec2f(), vec2f(excess, 1.0), excess > 0.0);
    }
    mass = fine.step * sum_over_lanes(lane, sums.x);
    shift += max(mass - 1.0, 0.0) / (fine.step * sum_over_lanes(lane, sums.y));
    passes++;
  }

  var sum = -2.0 * excess_times_truth(lane, first, fine, shift) / mass;
  for (var i = lane; i < fine.points; i += W) {
    let density = max(densities[first + i] - shift, 0.0) / mass;
    sum += density * fine.step * density;
  }
  let ise = law.squared_norm + sum_over_lanes(lane, sum);
  let high = point_of(fine, fine.points - 1u);
  if (lane == 0u) { projections[group.y] = Projection(shift, select(0.0, 1.0 / mass, fine.points > 0u), ise, fine.start, high); }
}
