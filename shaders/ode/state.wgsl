// The N states of a subject's ODEs, with their sensitivities.
// Uses nlme/model.wgsl, finite.wgsl
//
// A quantity is carried as its value at index 0 and its derivative with respect to parameter q at index q + 1. Every
// function takes `orders`, which is VALUE or ORDERS, and touches no index past it.
// src/methods/nlme/course-code.ts writes `initial_state`, `rates_of`, `coefficients_of`, `dosing_of` and `predict`.

alias Dual = array<f32, ORDERS>;
alias State = array<array<f32, N>, ORDERS>;

// A subject's solution so far.
struct Course {
  x: Parameters,
  scales: Parameters,
  subject: SubjectColumns,
  first_row: u32,
  state: State,
  time: f32,
  // The row whose covariates hold now.
  current: Row,
  // The first row whose dose is not yet all given.
  oldest: u32,
  // For the adaptive solver: its next step, and the largest size of each state.
  step: f32,
  peaks: array<f32, N>,
  // False once a solve has failed, or a formula has left its domain.
  solved: bool,
}

// a + factor b
fn state_plus(a: State, factor: f32, b: State, orders: u32) -> State {
  var sum = a;
  for (var d = 0u; d < orders; d++) {
    for (var i = 0u; i < N; i++) { sum[d][i] += factor * b[d][i]; }
  }
  return sum;
}

fn add_to_state(state: ptr<function, State>, index: f32, change: Dual, orders: u32) {
  for (var d = 0u; d < orders; d++) {
    for (var i = 0u; i < N; i++) {
      if (IS_DOSED[i]) { (*state)[d][i] += select(0.0, change[d], index == f32(i)); }
    }
  }
}

fn dual_constant(value: f32) -> Dual {
  var dual = Dual();
  dual[0] = value;
  return dual;
}

fn dual_plus(a: Dual, factor: f32, b: Dual) -> Dual {
  var sum = a;
  for (var d = 0u; d < ORDERS; d++) { sum[d] += factor * b[d]; }
  return sum;
}

fn dual_quotient(a: Dual, b: Dual) -> Dual {
  var quotient = dual_constant(a[0] / b[0]);
  for (var d = 1u; d < ORDERS; d++) { quotient[d] = (a[d] - quotient[0] * b[d]) / b[0]; }
  return quotient;
}

// The time as formulas see it.
fn clock_at(course: ptr<function, Course>, time: f32) -> f32 {
  return (*course).current[CLOCK] + (time - (*course).current[TIME]);
}

// dy/dt, with infusions at the rates `inflow`.
fn slope_at(course: ptr<function, Course>, time: f32, y: State, inflow: State, defined: ptr<function, bool>, orders: u32) -> State {
  let rates = rates_of((*course).x, (*course).subject, (*course).current, clock_at(course, time), y, defined, orders);
  return state_plus(rates, 1.0, inflow, orders);
}
