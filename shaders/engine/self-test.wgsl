// Work with known answers, for the faults that drivers are known to have.
// Uses maths/random.wgsl

struct Answers {
  random_word: u32,
  loop_passes: u32,
  lane_sum: f32,
}

@group(0) @binding(0) var<storage, read> passes: array<u32>;
@group(0) @binding(1) var<storage, read_write> answers: array<Answers>;

@compute @workgroup_size(W)
fn self_test(@builtin(local_invocation_index) lane: u32) {
  let lane_sum = sum_over_lanes(lane, f32(lane + 1u));
  let random_word = threefry(vec4u(lane), vec4u(lane)).x;
  // Some versions of Mesa silently end every loop after 65,535 passes.
  var count = 0u;
  for (var i = 0u; i < passes[0]; i++) { count += passes[1u + (i & 1u)]; }
  if (lane == 0u) { answers[0] = Answers(random_word, count, lane_sum); }
}
