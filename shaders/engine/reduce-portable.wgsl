// Reductions over a workgroup of any power of two. Every lane must call them, and every lane gets the result.

var<workgroup> partials: array<f32, W>;

fn reduce(lane: u32, value: f32, take_max: bool) -> f32 {
  partials[lane] = value;
  for (var half = W / 2u; half > 0u; half /= 2u) {
    workgroupBarrier();
    if (lane < half) {
      let other = partials[lane + half];
      partials[lane] = select(partials[lane] + other, max(partials[lane], other), take_max);
    }
  }
  return workgroupUniformLoad(&partials[0]);
}

fn sum_over_lanes(lane: u32, value: f32) -> f32 {
  return reduce(lane, value, false);
}

fn max_over_lanes(lane: u32, value: f32) -> f32 {
  return reduce(lane, value, true);
}
