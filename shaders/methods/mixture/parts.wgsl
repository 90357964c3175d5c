// Parts the subjects for `auto`, into the bulk and the far outliers, and standardises each part.
// Uses methods/density/bulk.wgsl

// So many `points` from `first`, which are Z less the mean, over the sd.
struct Part {
  first: u32,
  count: u32,
  mean: f32,
  sd: f32,
  // No component of the part's mixtures is narrower.
  finest: f32,
  // The points that EM takes: the subjects themselves, or fewer that stand for them.
  first_proxy: u32,
  proxies: u32,
}

// A subject's standardised Z, its noise variance on that scale, and what it counts for, which is 1 on average.
struct Point {
  z: f32,
  noise: f32,
  weight: f32,
}

const PARTS = 2u;
// Bins are this wide at most, in sds of the narrowest normal law that a subject can be given.
const WIDEST_BIN = 0.7;
const FEWEST_IN_A_BIN = 4u;
// A Z that lies beyond the fence by fewer sds of its own noise is no outlier.
const NOISE_ALLOWANCE = 5.0;
const INNER_FENCES = 4u;
const WEIGHING_PASSES = 12u;

@group(0) @binding(39) var<storage, read_write> parts: array<Part>;
// Each slot has three rows, with one field of its points in each, and three more for their proxies.
@group(0) @binding(41) var<storage, read_write> points: array<f32>;

var<workgroup> far_counts: array<u32, W>;

fn part_of(first: u32, count: u32, finest: f32) -> Part {
  return Part(first, count, 0.0, 1.0, finest, first, count);
}

fn proxies_of(part: Part) -> Part {
  return part_of(part.first_proxy, part.proxies, 0.0);
}

fn point_at(part: Part, i: u32) -> Point {
  let at = part.first + i;
  return Point(points[at], points[at + sample.z_stride], points[at + 2u * sample.z_stride]);
}

fn set_point(part: Part, i: u32, point: Point) {
  let at = part.first + i;
  points[at] = point.z;
  points[at + sample.z_stride] = point.noise;
  points[at + 2u * sample.z_stride] = point.weight;
}

fn is_beyond(fence: f32, slot: u32, subject: u32) -> bool {
  return abs(z_of(slot, subject) - bulks[slot].median) > fence + NOISE_ALLOWANCE * noise_sd_of(slot, subject);
}

fn count_beyond(lane: u32, fence: f32, slot: u32) -> u32 {
  var count = 0u;
  for (var j = lane; j < sample.subjects; j += W) { count += u32(is_beyond(fence, slot, j)); }
  return count;
}

// EM starts from the sd of a part, and so suffers from outliers nearer than the kernel does. Where they inflate
// it, the fence moves in by factors of sqrt(2), to the innermost place that an empty stretch follows.
fn inner_fence(lane: u32, slot: u32) -> f32 {
  let bulk = bulks[slot];
  var fence = bulk.fence;
  var found = fence;
  var outside = sum_over_lanes(lane, f32(count_beyond(lane, fence, slot)));
  for (var step = 0u; step < INNER_FENCES; step++) {
    fence *= sqrt(0.5);
    let count = sum_over_lanes(lane, f32(count_beyond(lane, fence, slot)));
    found = select(found, fence, count == outside && bulk.sd > sd_without_outliers(bulk));
    outside = count;
  }
  return found;
}

// Writes each subject's Z and noise sd, with the far ones last. Returns how many those are.
fn gather(lane: u32, slot: u32, all: Part) -> u32 {
  let fence = inner_fence(lane, slot);
  far_counts[lane] = count_beyond(lane, fence, slot);
  workgroupBarrier();
  var far_before = 0u;
  var far = 0u;
  for (var other = 0u; other < W; other++) {
    far_before += select(0u, far_counts[other], other < lane);
    far += far_counts[other];
  }
  var near_place = lane * (sample.subjects / W) + min(lane, sample.subjects % W) - far_before;
  var far_place = sample.subjects - far + far_before;
  for (var j = lane; j < sample.subjects; j += W) {
    let is_outlier = is_beyond(fence, slot, j);
    set_point(all, select(near_place, far_place, is_outlier), Point(z_of(slot, j), noise_sd_of(slot, j), 1.0));
    near_place += u32(!is_outlier);
    far_place += u32(is_outlier);
  }
  storageBarrier();
  return far;
}

// Finds a gathered part's mean and sd. A noisy Z says less of the effects, so it weighs 1 / (their variance + its noise)^2.
fn standardised(lane: u32, gathered: Part, least_sd: f32) -> Part {
  var part = gathered;
  var unit = least_sd;
  var least_noise = LARGEST;
  for (var i = lane; i < part.count; i += W) {
    unit = max(unit, abs(point_at(part, i).z));
    least_noise = min(least_noise, point_at(part, i).noise);
  }
  unit = max_over_lanes(lane, unit);
  least_noise = max(min_over_lanes(lane, least_noise) / unit, 1e-15);

  var mean = 0.0;
  var spread = 0.0;
  var variance = 1.0;
  var total = 0.0;
  // The first pass only finds a centre.
  for (var turn = 0u; turn < select(2u, WEIGHING_PASSES, has_own_noise()); turn++) {
    var sums = vec4f();
    for (var i = lane; i < part.count; i += W) {
      let point = point_at(part, i);
      let noise = clamp(point.noise / unit, 1e-15, 1e15);
      let precision_share = (variance + least_noise * least_noise) / (variance + noise * noise);
      let weight = precision_share * precision_share;
      let gap = point.z / unit - mean;
      sums += weight * vec4f(1.0, gap, gap * gap, noise * noise);
      set_point(part, i, Point(point.z, point.noise, weight));
    }
    for (var i = 0u; i < 4u; i++) { sums[i] = sum_over_lanes(lane, sums[i]); }
    total = max(sums.x, 1e-30);
    sums /= total;
    mean += sums.y;
    spread = max(sums.z - sums.y * sums.y, 0.0);
    variance = max(spread - sums.w, 0.0);
  }
  part.mean = unit * mean;
  part.sd = max(unit * sqrt(spread), least_sd);
  for (var i = lane; i < part.count; i += W) {
    let point = point_at(part, i);
    let noise = min(point.noise / part.sd, 1e8);
    set_point(part, i, Point((point.z - part.mean) / part.sd, noise * noise, point.weight * f32(part.count) / total));
  }
  return part;
}

// Where subjects have equal noise, two points with the number, mean and variance of a narrow bin of them stand for it.
// The sums of EM then hardly change, and their cost no longer grows with the subjects.
fn binned(lane: u32, standard: Part) -> Part {
  var part = standard;
  storageBarrier();
  var reach = 0.0;
  for (var i = lane; i < part.count; i += W) { reach = max(reach, abs(point_at(part, i).z)); }
  reach = max_over_lanes(lane, reach);
  // Where the noise is slight, the pull on a component's variance keeps it from being narrower than this.
  let noise = point_at(part, 0u).noise;
  let width = WIDEST_BIN * sqrt(noise + 1.0 / f32(part.count));
  let bins = u32(2.0 * reach / width) + 1u;
  if (has_own_noise() || FEWEST_IN_A_BIN * bins > part.count) { return part; }

  part.first_proxy = part.first + 3u * sample.z_stride;
  part.proxies = 2u * bins;
  let gathered = proxies_of(part);
  for (var bin = lane; bin < bins; bin += W) { set_point(gathered, bin, Point()); }
  // Each lane adds to bins of its own, in the subjects' order.
  for (var i = 0u; i < part.count; i++) {
    let place = (point_at(part, i).z + reach) / width;
    let bin = min(u32(place), bins - 1u);
    if (bin % W != lane) { continue; }
    let offset = place - f32(bin);
    let sums = point_at(gathered, bin);
    set_point(gathered, bin, Point(sums.z + offset, sums.noise + offset * offset, sums.weight + 1.0));
  }
  for (var bin = lane; bin < bins; bin += W) {
    let sums = point_at(gathered, bin);
    let mean = sums.z / max(sums.weight, 1.0);
    let sd = sqrt(max(sums.noise / max(sums.weight, 1.0) - mean * mean, 0.0));
    set_point(gathered, bin, Point((f32(bin) + mean - sd) * width - reach, noise, 0.5 * sums.weight));
    set_point(gathered, bins + bin, Point((f32(bin) + mean + sd) * width - reach, noise, 0.5 * sums.weight));
  }
  return part;
}

@compute @workgroup_size(W)
fn part_subjects(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let first = 6u * group.y * sample.z_stride;
  let far = agreed(lane, gather(lane, group.y, part_of(first, sample.subjects, 0.0)));
  let near = sample.subjects - far;
  let bulk = binned(lane, standardised(lane, part_of(first, near, finest_sd(group.y)), 1e-3 * least_noise_sd(lane, group.y)));
  // A few outliers cannot tell their own spread, so a lone one is as wide as the bulk.
  var outliers = part_of(first + near, far, max(bulk.finest, bulk.sd / sqrt(max(f32(far), 1.0))));
  if (far > 0u) { outliers = standardised(lane, outliers, outliers.finest); }
  if (lane == 0u) {
    parts[PARTS * group.y] = bulk;
    parts[PARTS * group.y + 1u] = outliers;
  }
}
