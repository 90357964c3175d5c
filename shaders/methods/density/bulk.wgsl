// Which Z are far outliers. The median and the median distance from it say so, since no minority can move those far.
// Uses methods/density/horizon.wgsl

// The Z within `fence` of the median: their ends, number and sd.
struct Bulk {
  median: f32,
  fence: f32,
  low: f32,
  high: f32,
  count: f32,
  sd: f32,
}

@group(0) @binding(31) var<storage, read_write> bulks: array<Bulk>;

// In median distances, which are 0.67 sds of a normal law: where far outliers begin, and the largest sd without any.
const FENCE = 40.0f;
const LARGEST_SD = 6.0f;
// Z that differ by less than this share of their noise are tied.
const TIED = 1e-3;

fn is_in(bulk: Bulk, value: f32) -> bool {
  return abs(value - bulk.median) <= bulk.fence;
}

// The sd, or less where outliers inside the fence inflate it.
fn sd_without_outliers(bulk: Bulk) -> f32 {
  return min(bulk.sd, LARGEST_SD / FENCE * bulk.fence);
}

// The floats in increasing order.
fn float_at(place: u32) -> f32 {
  return bitcast<f32>(place ^ select(0xffffffffu, 0x80000000u, place >= 0x80000000u));
}

// How many Z lie less than `reach` above the centre, and more than `reach_below` under it.
fn count_between(lane: u32, slot: u32, centre: f32, reach_below: f32, reach: f32) -> f32 {
  var count = 0.0;
  for (var j = lane; j < sample.subjects; j += W) {
    let gap = z_of(slot, j) - centre;
    count += f32((gap < reach) && (gap > -reach_below));
  }
  return sum_over_lanes(lane, count);
}

// The Z of a rank from 1, or that of the distances from a centre. Bisecting the bits is exact at any scale.
fn ranked(lane: u32, slot: u32, rank: f32, centre: f32, by_distance: bool) -> f32 {
  var place = 0u;
  var bit = 0x80000000u;
  while (bit > 0u) {
    let guess = float_at(place | bit);
    place |= select(0u, bit, count_between(lane, slot, centre, select(LARGEST, guess, by_distance), guess) < rank);
    bit >>= 1u;
  }
  return float_at(place);
}

@compute @workgroup_size(W)
fn find_bulk(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let subjects = f32(sample.subjects);
  let noise = least_noise_sd(lane, group.y);
  let median = ranked(lane, group.y, ceil(0.5 * subjects), 0.0, false);
  // Values tied with the median would make the distance 0, so they do not count.
  let tied = count_between(lane, group.y, median, TIED * noise, TIED * noise);
  let distance = max(ranked(lane, group.y, tied + ceil(0.5 * (subjects - tied)), median, true), 0.5 * noise);
  var bulk = Bulk(median, FENCE * distance, median, median, 0.0, 0.0);

  var sums = vec3f();
  for (var j = lane; j < sample.subjects; j += W) {
    let value = z_of(group.y, j);
    if (is_in(bulk, value)) {
      let gap = (value - median) / distance;
      sums += vec3f(1.0, gap, gap * gap);
      bulk.low = min(bulk.low, value);
      bulk.high = max(bulk.high, value);
    }
  }
  for (var i = 0u; i < 3u; i++) { sums[i] = sum_over_lanes(lane, sums[i]); }
  bulk.low = min_over_lanes(lane, bulk.low);
  bulk.high = max_over_lanes(lane, bulk.high);
  bulk.count = sums.x;
  // A mean is within an sd of the median, so this difference does not cancel.
  let variance = (sums.z - sums.y * sums.y / sums.x) / max(sums.x - 1.0, 1.0);
  bulk.sd = select(noise, distance * sqrt(variance), tied < subjects);
  if (lane == 0u) { bulks[group.y] = bulk; }
}
