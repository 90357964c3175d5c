// The nonlinear mixed-effects model. Subject i has parameters x_i = C_i beta + scale * u_i on their transformed
// scale, with u_i ~ N(0, R), and responses y_ij ~ N(f(x_i, row j), a^2 + b^2 f^2).
// Uses nlme/matrix.wgsl, nlme/row.wgsl, functions.wgsl
//
// src/methods/nlme/generate.ts writes `predict`, `uncentred`, `natural`, `regressors_of` and the constants in capitals. Of the Q
// parameters, the first P have a random effect. Effects are kept standardised, so no step depends on the data's units.

alias Parameters = array<f32, Q>;
// Each parameter's intercept, and then the coefficients of covariates. OWNER gives the parameter of each.
alias Coefficients = array<f32, COEFFICIENTS>;
// The correlations of the listed pairs, (FIRST_OF_PAIR, SECOND_OF_PAIR). All others are 0.
alias Correlations = array<f32, max(PAIRS, 1u)>;
alias SubjectColumns = array<f32, max(SUBJECT_COLUMNS, 1u)>;

struct Prediction {
  value: f32,
  // False where the formula leaves the domain of a function.
  defined: bool,
  gradient: Parameters,
}

// The population's parameters.
struct Theta {
  coefficients: Coefficients,
  // The sd of each random effect. For the other parameters, a fixed unit of length.
  scales: Parameters,
  correlations: Correlations,
  // (a, b) for each response. A part that its model lacks is 0.
  errors: array<vec2f, RESPONSES>,
}

// Where each kind of term starts in a flat list of them.
const SD_TERMS = COEFFICIENTS;
const PAIR_TERMS = SD_TERMS + P;
const ERROR_TERMS = PAIR_TERMS + PAIRS;
const TERMS = ERROR_TERMS + 2u * RESPONSES;
alias Terms = array<f32, TERMS>;

// What a prediction is asked for: its value alone, or also its derivative with respect to each parameter.
const VALUE = 1u;
const ORDERS = Q + 1u;

// The model's terms, and then: a unit for each parameter followed by the centre of each covariate, the bounds of each
// parameter, and what is added to each stored response.
const UNITS_AT = TERMS;
const BOUNDS_AT = UNITS_AT + COEFFICIENTS;
const RESPONSE_SHIFTS_AT = BOUNDS_AT + 2u * Q;
@group(0) @binding(0) var<storage, read> given: array<f32>;
@group(0) @binding(1) var<uniform> key: vec4u;
@group(0) @binding(2) var<storage, read> replicates: array<u32>;

// The purposes of random streams.
const RESAMPLING = 0u;
const COVARIATE = 1u;
const RESPONSE = 2u;
const SAMPLER = 3u;
const INFERENCE = 4u;
const PREDICTIVE = 5u;

fn theta_from(terms: Terms) -> Theta {
  var theta = Theta();
  for (var j = 0u; j < COEFFICIENTS; j++) { theta.coefficients[j] = terms[j]; }
  for (var p = 0u; p < P; p++) { theta.scales[p] = terms[SD_TERMS + p]; }
  for (var q = P; q < Q; q++) { theta.scales[q] = given[UNITS_AT + q]; }
  for (var c = 0u; c < PAIRS; c++) { theta.correlations[c] = terms[PAIR_TERMS + c]; }
  for (var i = 0u; i < 2u * RESPONSES; i++) { theta.errors[i / 2u][i % 2u] = terms[ERROR_TERMS + i]; }
  return theta;
}

fn given_theta() -> Theta {
  var terms = Terms();
  for (var t = 0u; t < TERMS; t++) { terms[t] = given[t]; }
  return theta_from(terms);
}

// The least and the greatest value of parameter q's intercept.
fn bounds_of(q: u32) -> vec2f {
  return vec2f(given[BOUNDS_AT + 2u * q], given[BOUNDS_AT + 2u * q + 1u]);
}

// A subject's row of C.
fn centred_regressors(columns: SubjectColumns) -> Coefficients {
  var regressors = regressors_of(columns);
  for (var j = Q; j < COEFFICIENTS; j++) { regressors[j] -= given[UNITS_AT + j]; }
  return regressors;
}

fn parameter_inner(a: Parameters, b: Parameters) -> f32 {
  var sum = 0.0;
  for (var q = 0u; q < Q; q++) { sum += a[q] * b[q]; }
  return sum;
}

fn means_of(theta: Theta, regressors: Coefficients) -> Parameters {
  var means = Parameters();
  for (var j = 0u; j < COEFFICIENTS; j++) { means[OWNER[j]] += regressors[j] * theta.coefficients[j]; }
  return means;
}

fn parameters_at(theta: Theta, means: Parameters, u: Effects) -> Parameters {
  var x = means;
  for (var p = 0u; p < P; p++) { x[p] += theta.scales[p] * u[p]; }
  return x;
}

fn correlation_matrix(correlations: Correlations) -> Matrix {
  var matrix = identity();
  for (var c = 0u; c < PAIRS; c++) {
    matrix[FIRST_OF_PAIR[c]][SECOND_OF_PAIR[c]] = correlations[c];
    matrix[SECOND_OF_PAIR[c]][FIRST_OF_PAIR[c]] = correlations[c];
  }
  return matrix;
}

// The law of u: R's Cholesky factor, and its inverse.
struct Prior {
  factor: Matrix,
  inverse: Matrix,
}

fn prior_of(theta: Theta) -> Prior {
  let factor = cholesky(correlation_matrix(theta.correlations));
  var inverse = identity();
  for (var p = 0u; p < P; p++) { inverse[p] = solve(factor, inverse[p]); }
  return Prior(factor, inverse);
}

// u' R^-1 u
fn prior_distance(prior: Prior, u: Effects) -> f32 {
  return inner(u, product(prior.inverse, u));
}

fn error_of(theta: Theta, row: Row) -> vec2f {
  var error = theta.errors[0];
  for (var r = 1u; r < RESPONSES; r++) { error = select(error, theta.errors[r], is_response(row, r)); }
  return error;
}

// The additive and the proportional part of the error's variance.
fn variance_parts(error: vec2f, f: f32) -> vec2f {
  let sd = vec2f(select(0.0, error.x, HAS_ADDITIVE), select(0.0, error.y * f, HAS_PROPORTIONAL));
  return sd * sd;
}

// Whether the row's response has exponential error, and so is fitted on the log scale.
fn is_logged(row: Row) -> bool {
  var logged = LOG_SCALE[0];
  for (var r = 1u; r < RESPONSES; r++) { logged = select(logged, LOG_SCALE[r], is_response(row, r)); }
  return logged;
}

// A draw of the row's response, on its natural scale.
fn response_about(theta: Theta, row: Row, f: f32, stream: ptr<function, Stream>) -> f32 {
  let parts = variance_parts(error_of(theta, row), f);
  let y = f + sqrt(parts.x + parts.y) * draw_normals(stream).x;
  return select(y, exp(y), is_logged(row));
}
