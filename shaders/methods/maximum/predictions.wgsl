// What a fitted model says of one replicate's own rows, for plots of fits and residuals and for a predictive check.
// Uses methods/maximum/probe.wgsl

@group(0) @binding(29) var<uniform> described_rows: u32;
// Where each subject's rows start, and then where the last one's end.
@group(0) @binding(30) var<storage, read> first_rows: array<u32>;
// A value for each row, in each layer.
@group(0) @binding(31) var<storage, read_write> layers: array<f32>;

// The layers: the prediction with no effects, that at the mode, the standardised residual there, and then responses
// simulated from the estimates.
const TYPICAL = 0u;
const INDIVIDUAL = 1u;
const RESIDUAL = 2u;
const FITTED_LAYERS = 3u;
// A row whose prediction is undefined.
const NO_PREDICTION = -3.0e38;

@compute @workgroup_size(W)
fn describe(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let layer = group.y;
  let probe = probe_at(0u);
  let theta = probe.theta;
  let span = tiles_of(group.x);
  for (var tile = span.x; tile < span.y; tile++) {
    let pi = conditional_for(probe, tile, lane);
    if (pi.unit.weight == 0.0) { continue; }
    var stream = stream_for(probe.slot, PREDICTIVE, pi.unit.subject, layer);
    var u = plus(Effects(), f32(layer != TYPICAL), load_effects(pi.unit.record, MODE_AT));
    if (layer >= FITTED_LAYERS) { u = draw_noises(&stream)[0]; }

    var course = course_at(pi, u);
    let first = first_rows[pi.unit.subject];
    for (var j = 0u; j < first_rows[pi.unit.subject + 1u] - first; j++) {
      let row = row_at(pi.unit.first_cell, j);
      let f = next_prediction(&course, j, row, VALUE);
      var value = on_natural_scale(row, f.value);
      if (layer == RESIDUAL) { value = (row[Y] - f.value) / error_sd(theta, row, f.value); }
      if (layer >= FITTED_LAYERS) { value = draw_response(theta, row, f.value, &stream); }
      layers[layer * described_rows + first + j] = select(NO_PREDICTION, value, f.defined && is_finite(value));
    }
  }
}
