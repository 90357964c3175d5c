// Work with known answers, for the faults that drivers are known to have and for what the kernels assume where WGSL
// promises nothing. It works on numbers that no compiler can see.
// Uses maths/finite.wgsl, maths/random.wgsl, maths/wide.wgsl, lanes.wgsl

struct Given {
  passes: u32,
  zero: f32,
  other_zero: f32,
  one: f32,
  // 2^-30, which is lost when it is added to 1.
  tiny: f32,
  // 1 + 2^-13, whose square needs 27 bits.
  above_one: f32,
  // Its square overflows.
  huge: f32,
  nan_bits: u32,
  subnormal_bits: u32,
}

// What one lane finds. The last four are 1 where all is well.
struct Answers {
  random_word: u32,
  loop_passes: u32,
  lane_sum: f32,
  lane_maximum: f32,
  agreed_count: u32,
  keeps_rounding_errors: u32,
  sees_non_finite: u32,
  passes_through_infinity: u32,
  handles_subnormals: u32,
}

@group(0) @binding(0) var<storage, read> given: Given;
@group(0) @binding(1) var<storage, read> steps: array<u32>;
@group(0) @binding(2) var<storage, read_write> answers: array<Answers>;

// Drivers reassociate, but must not do so across `rounded`.
fn keeps_rounding_errors() -> bool {
  let sum = wide_sum(wide(given.one), wide(given.tiny));
  let square = wide_product(wide(given.above_one), wide(given.above_one));
  return sum.y == given.tiny && square.y == 16.0 * given.tiny;
}

// A sampler rejects a candidate whose misfit has become NaN or infinite anywhere on the way.
fn sees_non_finite() -> bool {
  let overflow = given.huge * given.huge;
  let nan = bitcast<f32>(given.nan_bits);
  let seen = is_finite(overflow) || is_finite(given.zero / given.other_zero) || is_finite(given.one - given.tiny * nan);
  return is_finite(given.huge) && !seen;
}

// As 1 / (1 + ED50 / dose) does at a dose of 0.
fn passes_through_infinity() -> bool {
  return given.one / (given.one + given.huge / given.zero) == 0.0;
}

fn is_negligible(x: f32) -> bool {
  return is_finite(x) && abs(x) < 1.17549435e-38;
}

// A device may keep subnormal numbers or flush them to 0. One that counts as positive must keep its bits, from which
// a formula's logarithm is taken.
fn handles_subnormals() -> bool {
  let subnormal = bitcast<f32>(given.subnormal_bits);
  let positive = select(given.one, subnormal, subnormal > 0.0);
  return is_negligible(subnormal) && is_negligible(exp(-100.0 * given.one)) && bitcast<u32>(positive) != 0u;
}

@compute @workgroup_size(W)
fn self_test(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  // Lanes that leave a loop at different times must meet again for a reduction, in a workgroup of any number.
  var own = 0u;
  for (var i = 0u; i <= lane + group.x; i++) { own += steps[i & 1u]; }
  let lane_sum = sum_over_lanes(lane, f32(own));
  let lane_maximum = max_over_lanes(lane, f32(own));
  let count = agreed(lane, own);
  // Some versions of Mesa silently end every loop after 65,535 passes.
  var loop_passes = 0u;
  for (var i = 0u; i < select(0u, given.passes, group.x == 0u); i++) { loop_passes += steps[i & 1u]; }
  answers[group.x * W + lane] = Answers(
    threefry(vec4u(lane), vec4u(lane)).x,
    loop_passes,
    lane_sum,
    lane_maximum,
    count,
    u32(keeps_rounding_errors()),
    u32(sees_non_finite()),
    u32(passes_through_infinity()),
    u32(handles_subnormals()),
  );
}
