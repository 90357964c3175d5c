// Draws each replicate's subjects, their covariates and their responses, as far as the study asks.
// Uses sources/nlme/data-sets.wgsl, models/nlme/outcome.wgsl, models/laws/law.wgsl

// Whether any column is drawn from a law.
override DRAWS_COVARIATES: bool;
// For each effect, the first component of its standardised law, counted from 1, or 0 where that is normal.
override SHAPE_OF: array<u32, max(P, 1u)>;

// A subject's value in one column, or else the first component of the law to draw it from.
struct Covariate {
  value: f32,
  law: i32,
}

@group(0) @binding(8) var<storage, read> covariates: array<Covariate>;

@compute @workgroup_size(W)
fn draw_subjects(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let index = group.x * W + lane;
  if (index >= sizes.subjects) { return; }

  var subject = Subject(index, SubjectColumns());
  if (sizes.bootstrap == 1u) {
    var stream = stream_for(group.y, RESAMPLING, index, 0u);
    subject.original = draw_below(&stream, sizes.subjects);
  }
  for (var c = 0u; c < SUBJECT_COLUMNS; c++) {
    let covariate = covariates[subject.original * SUBJECT_COLUMNS + c];
    subject.columns[c] = covariate.value;
    if (DRAWS_COVARIATES && covariate.law >= 0) {
      var stream = stream_for(group.y, COVARIATE, index, c);
      subject.columns[c] = draw_from_law(&stream, u32(covariate.law));
    }
  }
  subjects[group.y * sizes.subjects + index] = subject;
}

fn draw_parameters(slot: u32, subject: u32, theta: Theta, columns: SubjectColumns, stream: ptr<function, Stream>) -> Parameters {
  var u = product(prior_of(theta).factor, draw_noises(stream)[0]);
  for (var p = 0u; p < P; p++) {
    if (SHAPE_OF[p] == 0u) { continue; }
    var own = stream_for(slot, SHAPE, subject, p);
    u[p] = draw_from_law(&own, max(SHAPE_OF[p], 1u) - 1u);
  }
  return parameters_at(theta, means_of(theta, centred_regressors(slot, columns)), u);
}

@compute @workgroup_size(W)
fn draw_responses(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let index = group.x * W + lane;
  if (index >= sizes.subjects) { return; }
  let columns = subjects[group.y * sizes.subjects + index].columns;
  let original = originals[index];
  let theta = given_theta(group.y);

  var stream = stream_for(group.y, RESPONSE, index, 0u);
  let x = draw_parameters(group.y, index, theta, columns, &stream);
  var course = start_course(x, theta.scales, columns, original.first_row);
  for (var j = 0u; j < original.rows; j++) {
    let row = row_at(original.first_row, j);
    let f = next_prediction(&course, j, row, VALUE);
    let y = draw_response(theta, row, f.value, &stream);
    responses[group.y * sizes.simulated_rows + original.first_row + j] = select(NO_RESPONSE, y, f.defined && is_finite(y));
  }
}

fn row_at(first_row: u32, j: u32) -> Row {
  return original_row(first_row + j);
}

// Y and CENSORING, for each row of each subject of one replicate, in the order of `first_rows`.
@group(0) @binding(32) var<storage, read> first_rows: array<u32>;
@group(0) @binding(33) var<storage, read_write> observations: array<vec2f>;
@group(0) @binding(34) var<uniform> listed: u32;

@compute @workgroup_size(W)
fn list_observations(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let index = group.x * W + lane;
  if (index >= sizes.subjects) { return; }
  let original = originals[subjects[listed * sizes.subjects + index].original];
  for (var j = 0u; j < original.rows; j++) {
    let row = observed_row(listed, original.first_row + j);
    observations[first_rows[index] + j] = vec2f(row[Y], row[CENSORING]);
  }
}

// The same replicate's prediction for each row, and then each subject's random parameters on their natural scales.
@group(0) @binding(35) var<storage, read_write> truths: array<f32>;

@compute @workgroup_size(W)
fn list_truths(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let index = group.x * W + lane;
  if (index >= sizes.subjects) { return; }
  let columns = subjects[listed * sizes.subjects + index].columns;
  let original = originals[index];
  let theta = given_theta(listed);
  var stream = stream_for(listed, RESPONSE, index, 0u);
  let x = draw_parameters(listed, index, theta, columns, &stream);
  let values = natural(uncentred(x));
  for (var p = 0u; p < P; p++) { truths[sizes.simulated_rows + index * P + p] = values[p]; }
  var course = start_course(x, theta.scales, columns, original.first_row);
  for (var j = 0u; j < original.rows; j++) {
    let row = row_at(original.first_row, j);
    let f = next_prediction(&course, j, row, VALUE);
    truths[original.first_row + j] = select(NO_RESPONSE, on_natural_scale(row, f.value), f.defined);
  }
}
