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
  for (var row = source.first_row; row < source.first_row + source.rows; row++) {
    let f = predict(x, columns, source_row(row));
    let parts = variance_parts(theta, f.value);
    var y = f.value + sqrt(parts.x + parts.y) * draw_normals(&stream).x;
    if (LOG_SCALE) { y = exp(y); }
    responses[group.y * sizes.simulated_rows + row] = select(NO_RESPONSE, y, f.defined && is_finite(y));
  }
}
