// The integrated squared error of an estimate f of the true density: ||f||^2 - 2 <f, truth> + ||truth||^2.
// The method's own shader says what f is, as methods/density/horizon.wgsl describes.
// Uses models/laws/cells.wgsl

@group(0) @binding(44) var<storage, read_write> squared_errors: array<f32>;

@compute @workgroup_size(W)
fn squared_error(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  var sum = squared_norm(lane, group.y);
  for (var k = 0u; k < bump_count(group.y); k++) {
    let bump = bump_of(group.y, k);
    if (bump.weight < 1e-8) { continue; }
    let stretch = Stretch(bump.centre, bump.radius + NORMAL_REACH * bump.sd, NORMAL_PIECE * bump.sd);
    sum -= 2.0 * bump.weight * product_with_law(lane, bump.curve, stretch);
  }
  let ise = law.squared_norm + sum_over_lanes(lane, sum);
  if (lane == 0u) { squared_errors[group.y] = ise; }
}
