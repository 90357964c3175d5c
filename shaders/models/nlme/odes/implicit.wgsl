// A step for where a fast state is spent or at rest, and would hold explicit steps to its own time scale: the linearly
// implicit Euler method in 1, 2, 3 and 4 parts, extrapolated to order 4 (Deuflhard 1985).
// Uses models/nlme/odes/step.wgsl

// N rows of N.
alias StateMatrix = array<f32, N * N>;

// The derivatives of the rates with respect to the states.
override fn rate_jacobian_of(x: Parameters, subject: SubjectColumns, row: Row, clock: Wide, y: State, modes: Modes) -> StateMatrix;

// For each number of parts: its weight in order 4, and that less its weight in order 3.
const EXTRAPOLATION = array(vec2f(-1.0 / 6.0), vec2f(4.0, 2.0), vec2f(-13.5, -4.5), vec2f(32.0 / 3.0, 8.0 / 3.0));

fn rate_jacobian_at(course: ptr<function, Course>, place: StepPlace) -> StateMatrix {
  return rate_jacobian_of((*course).x, (*course).subject, (*course).current, clock_in(course, place, 0.0), (*course).state, (*course).modes);
}

fn fastest_decay(jacobian: StateMatrix) -> f32 {
  var fastest = 0.0;
  for (var i = 0u; i < N; i++) { fastest = max(fastest, -jacobian[i * N + i]); }
  return fastest;
}

// The LU factors of I - h J. A small pivot means that a state grows faster than the step can follow.
fn lu_factors(jacobian: StateMatrix, h: f32, is_inside: ptr<function, bool>) -> StateMatrix {
  var a = StateMatrix();
  for (var i = 0u; i < N; i++) {
    for (var j = 0u; j < N; j++) { a[i * N + j] = f32(i == j) - h * jacobian[i * N + j]; }
  }
  for (var k = 0u; k < N; k++) {
    *is_inside &= a[k * N + k] > 0.25;
    for (var i = k + 1u; i < N; i++) {
      a[i * N + k] *= 1.0 / a[k * N + k];
      for (var j = k + 1u; j < N; j++) { a[i * N + j] -= a[i * N + k] * a[k * N + j]; }
    }
  }
  return a;
}

// Sensitivities have the states' own Jacobian, so the same factors serve them.
fn lu_solve(factors: StateMatrix, slope: State, orders: u32) -> State {
  var x = slope;
  for (var d = 0u; d < orders; d++) {
    for (var i = 0u; i < N; i++) {
      for (var j = 0u; j < i; j++) { x[d][i] -= factors[i * N + j] * x[d][j]; }
    }
    for (var back = 1u; back <= N; back++) {
      let i = N - back;
      for (var j = i + 1u; j < N; j++) { x[d][i] -= factors[i * N + j] * x[d][j]; }
      x[d][i] /= factors[i * N + i];
    }
  }
  return x;
}

fn implicit_step(course: ptr<function, Course>, place: StepPlace, jacobian: StateMatrix, inflow: State, orders: u32) -> OdeStep {
  var change = State();
  var error = State();
  var is_inside = true;
  // These loops are not written with `for`, which the CPU compiler would unroll.
  var parts = 1u;
  while (parts <= 4u) {
    let h = place.length / f32(parts);
    let factors = lu_factors(jacobian, h, &is_inside);
    var rise = State();
    var part = 1u;
    while (part <= parts) {
      let y = state_plus((*course).state, 1.0, rise, orders);
      let slope = slope_at(course, clock_in(course, place, f32(part) / f32(parts)), y, inflow, &is_inside, orders);
      rise = state_plus(rise, h, lu_solve(factors, slope, orders), orders);
      part++;
    }
    var weights = vec2f();
    for (var k = 0u; k < 4u; k++) { weights = select(weights, EXTRAPOLATION[k], parts == k + 1u); }
    change = state_plus(change, weights.x, rise, orders);
    error = state_plus(error, weights.y / place.length, rise, orders);
    parts++;
  }
  return OdeStep(state_plus((*course).state, 1.0, change, orders), error, 0.0, is_inside);
}
