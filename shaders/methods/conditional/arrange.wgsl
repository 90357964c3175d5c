// Copies each replicate's data into tiles, and clears the rest of each unit's record.
// Uses methods/conditional/treatment.wgsl, methods/conditional/units.wgsl, lanes.wgsl

@compute @workgroup_size(W)
fn arrange(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let span = tiles_of(group.x);
  for (var tile = span.x; tile < span.y; tile++) {
    let unit = unit_at(group.y, tile, lane);
    let subject = subjects[group.y * shape.subjects + unit.subject];
    let original = originals[subject.original];
    for (var c = 0u; c < SUBJECT_COLUMNS; c++) { store(unit.record, COLUMNS_AT + c, subject.columns[c]); }
    let regressors = centred_regressors(group.y, subject.columns);
    for (var j = Q; j < COEFFICIENTS; j++) { store(unit.record, REGRESSORS_AT + j - Q, regressors[j]); }
    for (var field = STATE_AT; field < RECORD_WORDS; field++) { store(unit.record, field, 0.0); }
    let tile_rows = u32(max_over_lanes(lane, f32(original.rows)));
    records[unit.record + TILE_ROWS_AT * W] = tile_rows;
    var exact = 0.0;
    for (var j = 0u; j < tile_rows; j++) {
      var row = as_fitted(shifted(group.y, observed_row(group.y, original.first_row + min(j, original.rows - 1u))));
      if (j >= original.rows) { row = as_filler(row); }
      exact += f32(select((j < original.rows), row[KIND] > 0.0 && row[CENSORING] == 0.0, HAS_KINDS));
      for (var c = 0u; c < ROW_LENGTH; c++) { cells[unit.first_cell + j * ROW_WORDS + c * W] = row[c]; }
    }
    store(unit.record, ROWS_AT, exact);
  }
}

// Responses are stored less a centre, of which a model may take up all or none.
fn shifted(slot: u32, stored: Row) -> Row {
  var row = stored;
  for (var r = 0u; r < RESPONSES; r++) { row[Y] += select(0.0, slots[slot].response_shifts[r], is_response(row, r)); }
  return row;
}
