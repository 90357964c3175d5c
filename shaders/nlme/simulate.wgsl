// Draws each replicate's subjects, their covariates and their responses, as far as the study asks.
// Uses nlme/dataset.wgsl, law.wgsl, finite.wgsl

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
  let replicate = replicates[group.y];

  var subject = Subject(index, SubjectColumns());
  if (sizes.bootstrap == 1u) {
    var stream = open_stream(key, RESAMPLING, replicate, index, 0u);
    subject.source = draw_below(&stream, sizes.subjects);
  }
  for (var c = 0u; c < SUBJECT_COLUMNS; c++) {
    let covariate = covariates[subject.source * SUBJECT_COLUMNS + c];
    subject.columns[c] = covariate.value;
    if (DRAWS_COVARIATES && covariate.law >= 0) {
      var stream = open_stream(key, COVARIATE, replicate, index, c);
      subject.columns[c] = draw_from_law(&stream, u32(covariate.law));
    }
  }
  subjects[group.y * sizes.subjects + index] = subject;
}

@compute @workgroup_size(W)
fn draw_responses(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let index = group.x * W + lane;
  if (index >= sizes.subjects) { return; }
  let columns = subjects[group.y * sizes.subjects + index].columns;
  let source = sources[index];
  let theta = given_theta();

  var stream = open_stream(key, RESPONSE, replicates[group.y], index, 0u);
  let u = product(prior_of(theta).factor, draw_noises(&stream)[0]);
  let x = parameters_at(theta, means_of(theta, centred_regressors(columns)), u);
  var course = start_course(x, theta.scales, columns, source.first_row);
  for (var j = 0u; j < source.rows; j++) {
    let row = row_at(source.first_row, j);
    let f = next_prediction(&course, j, row, VALUE);
    let y = response_about(theta, row, f.value, &stream);
    responses[group.y * sizes.simulated_rows + source.first_row + j] = select(NO_RESPONSE, y, f.defined && is_finite(y));
  }
}

fn row_at(first_row: u32, j: u32) -> Row {
  return source_row(first_row + j);
}

// Y and CENSORING, for each row of each subject of one replicate, in the order of `first_rows`.
@group(0) @binding(32) var<storage, read> first_rows: array<u32>;
@group(0) @binding(33) var<storage, read_write> observations: array<vec2f>;
@group(0) @binding(34) var<uniform> listed: u32;

@compute @workgroup_size(W)
fn list_observations(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let index = group.x * W + lane;
  if (index >= sizes.subjects) { return; }
  let source = sources[subjects[listed * sizes.subjects + index].source];
  for (var j = 0u; j < source.rows; j++) {
    let row = observed_row(listed, source.first_row + j);
    observations[first_rows[index] + j] = vec2f(row[Y], row[CENSORING]);
  }
}
