// Helpers for work that the W lanes of a workgroup share. The engine supplies W, sum_over_lanes and max_over_lanes.

const LARGEST = 3.0e38;

fn min_over_lanes(lane: u32, value: f32) -> f32 {
  return -max_over_lanes(lane, -value);
}

var<workgroup> agreed_count: u32;

// A count on which all lanes agree, in the form that WGSL requires of a loop with a barrier inside.
fn agreed(lane: u32, count: u32) -> u32 {
  if (lane == 0u) { agreed_count = count; }
  return workgroupUniformLoad(&agreed_count);
}
