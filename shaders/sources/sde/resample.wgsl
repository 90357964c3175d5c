// The Z of real data, or of a bootstrap sample of its subjects.
// Uses models/sde/reduced.wgsl, maths/random.wgsl

@group(0) @binding(10) var<uniform> key: vec4u;
// Of each slot.
@group(0) @binding(11) var<storage, read> replicates: array<u32>;
@group(0) @binding(21) var<storage, read> observed: array<f32>;

// The purposes of random streams.
const EFFECT = 0u;
const INNOVATION = 1u;
const START = 2u;
const RESAMPLING = 3u;

// Replicate 0 is the data themselves.
@compute @workgroup_size(W)
fn resample(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let subject = group.x * W + lane;
  if (subject >= sample.subjects) { return; }
  var stream = open_stream(key, RESAMPLING, replicates[group.y], subject, 0u);
  let source = select(draw_below(&stream, sample.subjects), subject, replicates[group.y] == 0u);
  for (var stop = 0u; stop < sample.stops; stop++) { z[z_row(group.y, stop) + subject] = observed[z_row(0u, stop) + source]; }
}
