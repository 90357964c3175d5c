// Exact simulation of Z in the model dX = (phi - X / alpha) dt + sigma dW.
// Uses sources/sde/resample.wgsl, models/laws/law.wgsl
//
// After n steps Z = phi + sqrt(v) S(n) / n, where S is the running sum of the path's standardised innovations and
// v is the noise variance of one step. So the path need not be stepped: S is drawn by bisection, as a Brownian
// bridge, only where a stop needs it. Each draw is keyed by its step, so every collection sees the same path.

// S(step) given its neighbours at two depths: it is normal about the line between them.
struct BridgePoint {
  step: u32,
  depth: u32,
  left_depth: u32,
  right_depth: u32,
  right_weight: f32,
  sd: f32,
  // The stop at this step, or NONE, and sqrt(v) / step.
  stop: u32,
  z_scale: f32,
}

@group(0) @binding(12) var<storage, read> bridge: array<BridgePoint>;
@group(0) @binding(19) var<uniform> bridge_points: u32;

// A path has up to 2^24 steps, as many as a float32 can count.
const DEEPEST_BISECTION = 24u;

// Entry 0 holds S(0) = 0, and each other the latest point at one depth of the bisection.
// A lane takes four subjects, because Threefry gives four words.
alias Sums = array<vec4f, DEEPEST_BISECTION + 2u>;

fn draw_four(purpose: u32, first_component: u32, replicate: u32, quartet: u32) -> vec4f {
  var values = vec4f();
  for (var j = 0u; j < 4u; j++) {
    var stream = open_stream(key, purpose, replicate, 4u * quartet + j, 0u);
    values[j] = draw_from_law(&stream, first_component);
  }
  return values;
}

fn draw_point(point: BridgePoint, sums: ptr<function, Sums>, replicate: u32, quartet: u32) -> vec4f {
  let bits = threefry(key, vec4u(INNOVATION, replicate, quartet, point.step));
  let left = (*sums)[point.left_depth];
  let line = left + point.right_weight * ((*sums)[point.right_depth] - left);
  let sum = line + point.sd * vec4f(normals_from(bits.xy), normals_from(bits.zw));
  (*sums)[point.depth] = sum;
  return sum;
}

@compute @workgroup_size(W)
fn simulate(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let quartet = group.x * W + lane;
  if (4u * quartet >= sample.subjects) { return; }
  let replicate = replicates[group.y];
  let phi = draw_four(EFFECT, 0u, replicate, quartet);
  var sums = Sums();
  for (var i = 0u; i < bridge_points; i++) {
    let point = bridge[i];
    let sum = draw_point(point, &sums, replicate, quartet);
    if (point.stop != NONE) {
      let first = z_row(group.y, point.stop) + 4u * quartet;
      for (var j = 0u; j < 4u; j++) { z[first + j] = phi[j] + point.z_scale * sum[j]; }
    }
  }
}
