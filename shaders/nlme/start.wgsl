// Starts every chain at its subject's mean, and finds rows that have no likelihood there.
// Uses nlme/arrange.wgsl, nlme/metropolis.wgsl

// The first fault in a segment's data at the starting values. Its kinds are listed in src/methods/nlme/faults.ts.
struct Fault {
  kind: u32,
  subject: u32,
  row: u32,
}

@group(0) @binding(13) var<storage, read_write> faults: array<Fault>;

@compute @workgroup_size(W)
fn start_chains(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let theta = given_theta();
  let span = tiles_of(group.x);
  var fault = Fault(0u, shape.subjects, 0u);
  for (var tile = span.x; tile < span.y; tile++) {
    let unit = unit_at(group.y, tile, lane);
    store(unit.record, STEP_AT, 0.1);

    let pi = conditional_of(unit, theta, Prior());
    let stream = open_stream(key, SAMPLER, replicates[group.y], unit.subject, unit.chain);
    var course = course_at(pi, Effects());
    var misfit = 0.0;
    for (var j = 0u; j < unit.tile_rows; j++) {
      let row = row_at(unit.first_cell, j);
      let f = next_prediction(&course, j, row, VALUE);
      if (!is_observed(pi, row, f32(j))) { continue; }
      let kind = fault_at(theta, row, f, course.solved);
      misfit += row_misfit(theta, row, f);
      if (kind > 0u && fault.kind == 0u) { fault = Fault(kind, unit.subject, j); }
    }
    store_chain(unit, chain_at(Effects(), guarded(misfit), stream));
  }
  let first = u32(min_over_lanes(lane, f32(fault.subject)));
  let reporter = u32(min_over_lanes(lane, f32(select(W, lane, fault.subject == first))));
  if (lane == reporter) { faults[group.y * shape.segments + group.x] = fault; }
}

fn fault_at(theta: Theta, row: Row, f: Prediction, solved: bool) -> u32 {
  let parts = variance_parts(error_of(theta, row), f.value);
  if (row[Y] == NO_RESPONSE) { return 1u; }
  if (row[Y] == NOT_POSITIVE) { return 2u; }
  if (!solved) { return 6u; }
  if (!f.defined || !is_finite(f.value)) { return 3u; }
  if (variance_at(row, parts) <= 1e-37) { return 4u; }
  return select(0u, 5u, guarded(row_misfit(theta, row, f)) >= UNDEFINED);
}
