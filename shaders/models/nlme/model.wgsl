// The nonlinear mixed-effects model. On their transformed scale, subject i has the parameters
//   x_i = C_i beta + scale * u_i,   u_i ~ N(0, R),
// where C_i holds its covariates and R is a matrix of correlations. The formula f(x_i, row j) predicts each of its rows,
// and outcome.wgsl says how a response varies about that. The effects u are standardised, so no step depends on units.
// Uses models/nlme/matrix.wgsl, models/nlme/row.wgsl, formula/functions.wgsl

// The number of parameters, and of those with a random effect, which come first.
override Q: u32;
override P: u32;
// The length of beta: each parameter's intercept, and then the coefficients of covariates.
override COEFFICIENTS: u32;
// The parameter that each coefficient belongs to.
override OWNER: array<u32, COEFFICIENTS>;
// The number of correlations in R that need not be 0, and the row and the column of each.
override PAIRS: u32;
override FIRST_OF_PAIR: array<u32, max(PAIRS, 1u)>;
override SECOND_OF_PAIR: array<u32, max(PAIRS, 1u)>;
// The number of the data's columns that have one value for each subject.
override SUBJECT_COLUMNS: u32;
// For each term, whether it is estimated.
override FREE: array<bool, TERMS>;
// For each parameter, whether it has a scale other than its natural one.
override TRANSFORMED: array<bool, Q>;
// Whether predictions come from odes/course.wgsl, and not from direct.wgsl.
override HAS_ODES: bool;

// A subject's row of C, before it is centred.
override fn regressors_of(subject: SubjectColumns) -> Coefficients;
// The host may move origins and mix parameters, for float32's sake. This undoes the mixing.
override fn uncentred(x: Parameters) -> Parameters;
// Takes each parameter from its transformed scale to its natural one.
override fn natural(x: Parameters) -> Parameters;

alias Parameters = array<f32, Q>;
alias Coefficients = array<f32, COEFFICIENTS>;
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

// One scenario's replicate, with that scenario's numbers. A batch is a list of these, and `slot` is a place in it.
struct Slot {
  key: vec4u,
  replicate: u32,
  // The values that simulate, or that a fit starts from.
  terms: Terms,
  // A unit of length for each parameter, and then the centre of each covariate.
  units: Coefficients,
  // The least and the greatest value of each intercept.
  lower: Parameters,
  upper: Parameters,
  // What is added to each stored response.
  response_shifts: array<f32, RESPONSES>,
}

@group(0) @binding(0) var<storage, read> slots: array<Slot>;

// The purposes of random streams.
const RESAMPLING = 0u;
const COVARIATE = 1u;
const RESPONSE = 2u;
const SAMPLER = 3u;
const INFERENCE = 4u;
const PREDICTIVE = 5u;
const SHAPE = 6u;

fn stream_for(slot: u32, purpose: u32, subject: u32, part: u32) -> Stream {
  return open_stream(slots[slot].key, purpose, slots[slot].replicate, subject, part);
}

fn theta_from(slot: u32, terms: Terms) -> Theta {
  var theta = Theta();
  for (var j = 0u; j < COEFFICIENTS; j++) { theta.coefficients[j] = terms[j]; }
  for (var p = 0u; p < P; p++) { theta.scales[p] = terms[SD_TERMS + p]; }
  for (var q = P; q < Q; q++) { theta.scales[q] = slots[slot].units[q]; }
  for (var c = 0u; c < PAIRS; c++) { theta.correlations[c] = terms[PAIR_TERMS + c]; }
  for (var i = 0u; i < 2u * RESPONSES; i++) { theta.errors[i / 2u][i % 2u] = terms[ERROR_TERMS + i]; }
  return theta;
}

fn given_theta(slot: u32) -> Theta {
  return theta_from(slot, slots[slot].terms);
}

// A subject's row of C.
fn centred_regressors(slot: u32, columns: SubjectColumns) -> Coefficients {
  var regressors = regressors_of(columns);
  for (var j = Q; j < COEFFICIENTS; j++) { regressors[j] -= slots[slot].units[j]; }
  return regressors;
}

fn parameter_inner(a: Parameters, b: Parameters) -> f32 {
  var sum = 0.0;
  for (var q = 0u; q < Q; q++) { sum += a[q] * b[q]; }
  return sum;
}

// C_i beta
fn means_of(theta: Theta, regressors: Coefficients) -> Parameters {
  var means = Parameters();
  for (var j = 0u; j < COEFFICIENTS; j++) { means[OWNER[j]] += regressors[j] * theta.coefficients[j]; }
  return means;
}

// x_i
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
