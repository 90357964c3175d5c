// Chooses the steps of any ODEs, for the states and their sensitivities together.
// Uses models/nlme/odes/explicit.wgsl, models/nlme/odes/implicit.wgsl, models/nlme/odes/switches.wgsl

// The relative error that a step may have.
override TOLERANCE: f32;
// Whether the rates take a root or a fractional power of a state, or of the time.
override HAS_ROOTS_OF_STATES: bool;
override HAS_ROOTS_OF_TIME: bool;
// Whether the cycles towards a steady state are extrapolated.
override LEAPS: bool;

// Cycles that settle faster than this need no leap.
const LEAST_LEAPING_RATIO = 0.3;
// Sensitivities may err this many times as much as states.
const SLACK = 4.0;
// Errors are relative down to this share of a state's peak.
const STEP_FLOOR = 1e-5;
// What is left of a spent state is the solver's own noise, which must not keep cycles from settling.
const CYCLE_FLOOR = 1e-3;
// Under this share of its peak, a state may be the solver's own noise.
const NOISE_FLOOR = 4.0 * TOLERANCE * STEP_FLOOR;
// The error share of a step that has no value.
const FAILED = 1e30;
// Stiffness is looked for only after so many steps.
const STEPS_BEFORE_STIFF = 64u;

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

// Long steps keep a spent state at the size of their error, of either sign, and a root would magnify that. It shows
// when the state changes its sign, or fails to fall as its slope says.
fn clear_spent(course: ptr<function, Course>, h: f32, slope: State, trial: ptr<function, OdeStep>) {
  let noise = floors_of(course, NOISE_FLOOR);
  for (var i = 0u; i < N; i++) {
    let before = abs((*course).state[0][i]);
    let direction = select(1.0, -1.0, (*course).state[0][i] < 0.0);
    let after = direction * (*trial).y[0][i];
    let is_stuck = direction * h * slope[0][i] < -2.0 * before && after > 0.3 * before;
    if (abs(after) < noise[i] && (after < 0.0 || is_stuck)) { (*trial).y[0][i] = 0.0; }
  }
}

// Solves from stop to stop.
fn solve_until(course: ptr<function, Course>, end: Wide, span: f32, inflow: State, orders: u32) {
  var piece = Piece(span, false, end, end);
  var stops = 0u;
  loop {
    if (TIME_SWITCHES > 0u) { piece = next_piece(course, end); }
    solve_piece(course, piece.span, inflow, orders);
    if (TIME_SWITCHES == 0u || !piece.ends_at_switch || !(*course).solved) { break; }
    cross_time_switch(course, piece, orders);
    stops++;
    (*course).solved &= stops < 10u * MOST_STEPS;
  }
}

fn solve_piece(course: ptr<function, Course>, span: f32, inflow: State, orders: u32) {
  var defined = true;
  var slope = slope_at(course, (*course).clock, (*course).state, inflow, &defined, orders);
  var done = select(span, 0.0, defined & (*course).solved);
  // The estimate of error is nearly blind to a power such as t^1.5 where that starts from 0.
  if (HAS_ROOTS_OF_TIME) { (*course).step = min((*course).step, 0.04 * span); }
  var steps = 0u;
  var is_stiff = false;
  // The states throw a switch within this time, which is halved until the switch is found.
  var doubt = LARGEST;
  while ((done < span) & (steps < MOST_STEPS)) {
    // No step from a singular start has a small error beside a state that was empty, so a very short one passes.
    let shortest = 2e-6 * min(span, done + 1e-3 * span);
    let wanted = select((*course).step, min((*course).step, max(0.5 * doubt, shortest)), HAS_STATE_SWITCHES);
    let is_last = 1.05 * wanted >= span - done;
    let h = select(wanted, span - done, is_last);
    let place = StepPlace(done, h, span);

    var trial = explicit_step(course, place, slope, inflow, orders);
    if (steps >= STEPS_BEFORE_STIFF) {
      let jacobian = rate_jacobian_at(course, place);
      is_stiff |= h * fastest_decay(jacobian) > 0.8 && span - done > 0.8 * h * f32(MOST_STEPS - steps);
      if (is_stiff) { trial = implicit_step(course, place, jacobian, inflow, orders); }
      if (is_stiff && !HAS_ROOTS_OF_STATES) { clear_spent(course, h, slope, &trial); }
    }
    if (HAS_ROOTS_OF_STATES) { clear_spent(course, h, slope, &trial); }
    var is_inside = trial.is_inside;
    let last_slope = slope_at(course, clock_in(course, place, 1.0), trial.y, inflow, &is_inside, orders);
    let error = state_plus(State(), h, state_plus(trial.error, trial.last_weight, last_slope, orders), orders);
    // A stage that leaves a formula's domain is a sign of too long a step.
    let share = select(FAILED, error_share(course, trial.y, error, STEP_FLOOR, orders), is_inside);
    let is_shortest = h <= 1.05 * shortest;
    var crossing = Crossing();
    if (HAS_STATE_SWITCHES) {
      let noise = floors_of(course, select(0.0, NOISE_FLOOR, doubt == LARGEST));
      crossing = state_crossing(course, place, slope, trial.y, last_slope, noise);
    }
    let is_too_far = crossing.is_likely & !is_shortest & (share < FAILED);

    let next = max(h * clamp(0.85 / sqrt(sqrt(share + 1e-8)), 0.1, 5.0), shortest);
    // A step that was cut short to end the span says little about the next.
    (*course).step = select(next, max(next, min((*course).step, 5.0 * h)), (is_last & (share <= 0.3)) | is_too_far);
    if (is_too_far) {
      doubt = h;
    } else if ((share <= 1.0) | (is_shortest & (share < FAILED))) {
      (*course).state = trial.y;
      if (HAS_STATE_SWITCHES && orders > VALUE && crossing.is_sure) {
        move_event(course, state_plus(last_slope, -1.0, slope, VALUE), crossing.time, orders);
        slope = slope_at(course, clock_in(course, place, 1.0), (*course).state, inflow, &defined, orders);
      } else {
        slope = last_slope;
      }
      done = select(done + h, span, is_last);
      doubt = select(doubt - h, LARGEST, crossing.is_sure | (doubt <= h));
    }
    steps++;
  }
  (*course).solved &= defined & (done >= span);
}

fn unsteady_state(initial: State) -> State {
  return initial;
}

// Cycles approach the steady state geometrically, so the last two changes tell how far it still is.
fn settle(course: ptr<function, Course>, before: State, interval: f32, settling: ptr<function, Settling>, orders: u32) -> bool {
  let earlier = (*settling).change;
  let difference = state_plus((*course).state, -1.0, before, orders);
  let change = error_share(course, before, difference, CYCLE_FLOOR, orders);
  (*settling).change = change;
  let is_settled = change < 0.01 || change < 1.0 - max(change / earlier, (*settling).slowest);
  if (LEAPS && !is_settled) { leap(course, difference, settling, orders); }
  return is_settled;
}

// Once the changes fall by a steady ratio r, those to come add up to r / (1 - r) times the last (Aitken 1926).
fn leap(course: ptr<function, Course>, difference: State, settling: ptr<function, Settling>, orders: u32) {
  var rise = Dual();
  for (var i = 0u; i < N; i++) { rise = dual_plus(rise, 1.0, amount_in(difference, i)); }
  let ratio = dual_quotient(rise, (*settling).rise);
  let rest = dual_quotient(ratio, dual_plus(dual_constant(1.0), -1.0, ratio));
  let r = select(0.0, ratio[0], abs(rise[0]) < abs((*settling).rise[0]));
  var is_steady = (r > LEAST_LEAPING_RATIO) & (abs(r - (*settling).ratio) < 0.2 * (1.0 - r));
  var ahead = (*course).state;
  for (var i = 0u; i < N; i++) {
    let more = dual_product(rest, amount_in(difference, i));
    for (var d = 0u; d < orders; d++) { ahead[d][i] += more[d]; }
    is_steady &= ahead[0][i] * (*course).state[0][i] >= 0.0;
  }
  (*settling).rise = rise;
  (*settling).ratio = r;
  if (is_steady) {
    (*course).state = ahead;
    (*settling).slowest = r;
    // The next cycle follows no other, so it has no ratio.
    (*settling).rise = Dual();
  }
}
