// Copies each replicate's data into tiles, and starts every chain at its subject's mean.
// Uses nlme/treatment.wgsl, nlme/metropolis.wgsl, lanes.wgsl

@compute @workgroup_size(W)
fn arrange(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let span = tiles_of(group.x);
  for (var tile = span.x; tile < span.y; tile++) {
    let unit = unit_at(group.y, tile, lane);
    let subject = subjects[group.y * shape.subjects + unit.subject];
    let source = sources[subject.source];
    for (var c = 0u; c < SUBJECT_COLUMNS; c++) { store(unit.record, COLUMNS_AT + c, subject.columns[c]); }
    let tile_rows = u32(max_over_lanes(lane, f32(source.rows)));
    records[unit.record + TILE_ROWS_AT * W] = tile_rows;
    var exact = 0.0;
    for (var j = 0u; j < tile_rows; j++) {
      var row = as_fitted(observed_row(group.y, source.first_row + min(j, source.rows - 1u)));
      if (j >= source.rows) { row = as_filler(row); }
      exact += f32(select((j < source.rows), row[KIND] > 0.0 && row[CENSORING] == 0.0, HAS_KINDS));
      for (var c = 0u; c < ROW_LENGTH; c++) { cells[unit.first_cell + j * ROW_WORDS + c * W] = row[c]; }
    }
    store(unit.record, ROWS_AT, exact);
  }
}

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
    for (var field = EFFECTS_AT; field < RECORD_WORDS; field++) { store(unit.record, field, 0.0); }
    store(unit.record, STEP_AT, 0.1);
    let regressors = centred_regressors(conditional_of(unit, theta, Prior()).columns);
    for (var j = Q; j < COEFFICIENTS; j++) { store(unit.record, REGRESSORS_AT + j - Q, regressors[j]); }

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
