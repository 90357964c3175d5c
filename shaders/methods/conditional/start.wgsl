// Finds rows that have no likelihood at the starting values, and starts each unit by the method's own `start_unit`.
// Uses methods/conditional/arrange.wgsl, methods/conditional/conditional.wgsl

// The kinds of fault, which src/methods/conditional/faults.ts puts into words.
const NO_FAULT = 0u;
const UNSIMULATED = 1u;
const NO_LOGARITHM = 2u;
const NO_VALUE = 3u;
const NO_VARIANCE = 4u;
const TOO_FAR = 5u;
const UNSOLVABLE = 6u;

// The first in a segment's data.
struct Fault {
  kind: u32,
  subject: u32,
  row: u32,
}

@group(0) @binding(13) var<storage, read_write> faults: array<Fault>;

@compute @workgroup_size(W)
fn start_units(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let theta = given_theta(group.y);
  let span = tiles_of(group.x);
  var fault = Fault(NO_FAULT, shape.subjects, 0u);
  for (var tile = span.x; tile < span.y; tile++) {
    let unit = unit_at(group.y, tile, lane);
    let pi = conditional_of(unit, theta, Prior());
    var course = course_at(pi, Effects());
    var misfit = 0.0;
    for (var j = 0u; j < unit.tile_rows; j++) {
      let row = row_at(unit.first_cell, j);
      let f = next_prediction(&course, j, row, VALUE);
      if (!is_observed(pi, row, f32(j))) { continue; }
      let kind = fault_at(theta, row, f, course.solved);
      misfit += row_misfit(theta, row, f);
      if (kind != NO_FAULT && fault.kind == NO_FAULT) { fault = Fault(kind, unit.subject, j); }
    }
    start_unit(pi, guarded(misfit));
  }
  let first = u32(min_over_lanes(lane, f32(fault.subject)));
  let reporter = u32(min_over_lanes(lane, f32(select(W, lane, fault.subject == first))));
  if (lane == reporter) { faults[group.y * shape.segments + group.x] = fault; }
}

fn fault_at(theta: Theta, row: Row, f: Prediction, solved: bool) -> u32 {
  let parts = variance_parts(error_of(theta, row), f.value);
  if (row[Y] == NO_RESPONSE) { return UNSIMULATED; }
  if (row[Y] == NOT_POSITIVE) { return NO_LOGARITHM; }
  if (!solved) { return UNSOLVABLE; }
  if (!f.defined || !is_finite(f.value)) { return NO_VALUE; }
  if (variance_at(row, parts) <= 1e-37) { return NO_VARIANCE; }
  return select(NO_FAULT, TOO_FAR, guarded(row_misfit(theta, row, f)) >= UNDEFINED);
}
