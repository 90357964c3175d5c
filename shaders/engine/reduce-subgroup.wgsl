// Reductions over a workgroup that is exactly one subgroup. reduce-portable.wgsl has the contract.

fn sum_over_lanes(lane: u32, value: f32) -> f32 {
  return subgroupAdd(value);
}

fn max_over_lanes(lane: u32, value: f32) -> f32 {
  return subgroupMax(value);
}
