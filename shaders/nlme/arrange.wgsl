// Copies each replicate's data into tiles, and starts every chain at its subject's mean.
// Uses nlme/dataset.wgsl, nlme/metropolis.wgsl, lanes.wgsl

// Marks a response that has no logarithm.
const NOT_POSITIVE = -2.0e38;

@compute @workgroup_size(W)
fn arrange(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let span = tiles_of(group.x);
  for (var tile = span.x; tile < span.y; tile++) {
    let unit = unit_at(group.y, tile, lane);
    let subject = subjects[group.y * shape.subjects + unit.subject];
    let source = sources[subject.source];
    store(unit.record, ROWS_AT, f32(source.rows));
    for (var c = 0u; c < SUBJECT_COLUMNS; c++) { store(unit.record, COLUMNS_AT + c, subject.columns[c]); }
    for (var j = 0u; j < unit.tile_rows; j++) {
      let row = source.first_row + min(j, source.rows - 1u);
      let columns = source_row(row);
      let first = unit.first_cell + j * ROW_WORDS;
      for (var c = 0u; c < ROW_COLUMNS; c++) { cells[first + c * W] = columns[c]; }
      var y = response_at(group.y, row);
      if (LOG_SCALE && y != NO_RESPONSE) { y = select(NOT_POSITIVE, log(y), y > 0.0); }
      cells[first + ROW_COLUMNS * W] = y;
    }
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
    store_chain(unit, Chain(Effects(), misfit_at(pi, Effects()), stream));
    for (var j = 0u; j < unit.tile_rows; j++) {
      let kind = fault_at(pi, row_of(unit, j));
      if (kind > 0u && fault.kind == 0u) { fault = Fault(kind, unit.subject, j); }
    }
  }
  let first = u32(min_over_lanes(lane, f32(fault.subject)));
  let reporter = u32(min_over_lanes(lane, f32(select(W, lane, fault.subject == first))));
  if (lane == reporter) { faults[group.y * shape.segments + group.x] = fault; }
}

fn fault_at(pi: Conditional, row: Row) -> u32 {
  let f = predict(pi.means, pi.columns, row.columns);
  let parts = variance_parts(pi.theta, f.value);
  if (row.response == NO_RESPONSE) { return 1u; }
  if (row.response == NOT_POSITIVE) { return 2u; }
  if (!f.defined || !is_finite(f.value)) { return 3u; }
  if (parts.x + parts.y <= 1e-37) { return 4u; }
  return select(0u, 5u, guarded(row_misfit(pi.theta, f, row.response)) >= UNDEFINED);
}
