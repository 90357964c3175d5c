// Dormand and Prince's (1980) Runge-Kutta pair of orders 5 and 4, on the states and their sensitivities together.
// Uses ode/state.wgsl

const STAGE_TIMES = array(0.2, 0.3, 0.8, 8.0 / 9.0, 1.0, 1.0);
const STAGE_WEIGHTS = array(
  array(0.2, 0.0, 0.0, 0.0, 0.0, 0.0),
  array(3.0 / 40.0, 9.0 / 40.0, 0.0, 0.0, 0.0, 0.0),
  array(44.0 / 45.0, -56.0 / 15.0, 32.0 / 9.0, 0.0, 0.0, 0.0),
  array(19372.0 / 6561.0, -25360.0 / 2187.0, 64448.0 / 6561.0, -212.0 / 729.0, 0.0, 0.0),
  array(9017.0 / 3168.0, -355.0 / 33.0, 46732.0 / 5247.0, 49.0 / 176.0, -5103.0 / 18656.0, 0.0),
  array(35.0 / 384.0, 0.0, 500.0 / 1113.0, 125.0 / 192.0, -2187.0 / 6784.0, 11.0 / 84.0),
);
// The fifth order's weights less the fourth's.
const ERROR_STAGE_WEIGHTS = array(71.0 / 57600.0, 0.0, -71.0 / 16695.0, 71.0 / 1920.0, -17253.0 / 339200.0, 22.0 / 525.0, -1.0 / 40.0);

// Sensitivities may err this many times as much as states.
const SLACK = 4.0;
// Errors are relative down to this share of a state's peak.
const STEP_FLOOR = 1e-5;
// What is left of a spent state is the solver's own noise, which must not keep cycles from settling.
const CYCLE_FLOOR = 1e-3;
// The error share of a step that has no value.
const FAILED = 1e30;

// The sizes below which errors are taken as absolute. They come from the solution itself, since units are unknown.
fn floors_of(course: ptr<function, Course>, of_peak: f32) -> array<f32, N> {
  var largest = 0.0;
  for (var i = 0u; i < N; i++) {
    (*course).peaks[i] = max((*course).peaks[i], abs((*course).state[0][i]));
    largest = max(largest, (*course).peaks[i]);
  }
  var floors = array<f32, N>();
  for (var i = 0u; i < N; i++) { floors[i] = of_peak * ((*course).peaks[i] + 1e-5 * largest) + 1e-30; }
  return floors;
}

// The largest entry of `error`, as a share of what TOLERANCE allows in a step from the course's state to y.
fn error_share(course: ptr<function, Course>, y: State, error: State, of_peak: f32, orders: u32) -> f32 {
  let floors = floors_of(course, of_peak);
  var share = 0.0;
  var total = 0.0;
  for (var i = 0u; i < N; i++) {
    let size = max(abs((*course).state[0][i]), abs(y[0][i])) + floors[i];
    share = max(share, abs(error[0][i]) / size);
    total += error[0][i];
    // A state at rest lets steps grow until its sensitivities are unstable, unless they too are watched.
    for (var d = 1u; d < orders; d++) {
      let scale = (*course).scales[d - 1u];
      share = max(share, scale * abs(error[d][i]) / (SLACK * (size + scale * abs(y[d][i]))));
    }
  }
  return select(FAILED, min(share * (1.0 / TOLERANCE), 1e20), is_finite(share + total));
}

fn solve_until(course: ptr<function, Course>, end: f32, inflow: State, orders: u32) {
  let span = end - (*course).time;
  var defined = true;
  var slopes = array<State, 7>();
  slopes[0] = slope_at(course, (*course).time, (*course).state, inflow, &defined, orders);
  var done = select(span, 0.0, defined & (*course).solved);
  var steps = 0u;
  while ((done < span) & (steps < MOST_STEPS)) {
    let is_last = 1.05 * (*course).step >= span - done;
    let h = select((*course).step, span - done, is_last);
    var y = State();
    var is_inside = true;
    for (var s = 0u; s < 6u; s++) {
      var rise = State();
      for (var k = 0u; k <= s; k++) { rise = state_plus(rise, STAGE_WEIGHTS[s][k], slopes[k], orders); }
      y = state_plus((*course).state, h, rise, orders);
      slopes[s + 1u] = slope_at(course, (*course).time + (done + STAGE_TIMES[s] * h), y, inflow, &is_inside, orders);
    }
    var error = State();
    for (var k = 0u; k < 7u; k++) { error = state_plus(error, ERROR_STAGE_WEIGHTS[k], slopes[k], orders); }
    // A stage that leaves a formula's domain is a sign of too long a step.
    let share = select(FAILED, error_share(course, y, state_plus(State(), h, error, orders), STEP_FLOOR, orders), is_inside);
    // No step across a switch in a formula has a small error beside a state that was empty, so a very short one passes.
    let shortest = 2e-6 * span;
    let next = max(h * clamp(0.85 / sqrt(sqrt(share + 1e-8)), 0.1, 5.0), shortest);
    // A step that was cut short to end the span says little about the next.
    (*course).step = select(next, max(next, min((*course).step, 5.0 * h)), is_last & (share <= 0.3));
    if ((share <= 1.0) | ((h <= shortest) & (share < FAILED))) {
      (*course).state = y;
      slopes[0] = slopes[6];
      done = select(done + h, span, is_last);
    }
    steps++;
  }
  (*course).solved &= defined & (done >= span);
}

fn unsteady_state(initial: State) -> State {
  return initial;
}

// Cycles approach the steady state geometrically, so the last two changes tell how far it still is.
fn settle(course: ptr<function, Course>, before: State, interval: f32, change: ptr<function, f32>, orders: u32) -> bool {
  let earlier = *change;
  *change = error_share(course, before, state_plus((*course).state, -1.0, before, orders), CYCLE_FLOOR, orders);
  return *change < 0.01 || *change < 1.0 - *change / earlier;
}
