// A step of Dormand and Prince's (1980) Runge-Kutta pair of orders 5 and 4. States that have a closed form follow
// that, which is stable at any length. Their error is still watched, or a step could pass over what they do to the rest.
// Uses models/nlme/odes/step.wgsl

const STAGE_TIMES = array(0.0, 0.2, 0.3, 0.8, 8.0 / 9.0, 1.0);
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

fn explicit_step(course: ptr<function, Course>, place: StepPlace, first_slope: State, inflow: State, orders: u32) -> OdeStep {
  var slopes = array<State, 6>();
  slopes[0] = first_slope;
  var y = State();
  var error = State();
  var is_inside = true;
  let spectrum = spectrum_now(course);
  for (var s = 0u; s < 6u; s++) {
    if (s > 0u) { slopes[s] = slope_at(course, clock_in(course, place, STAGE_TIMES[s]), y, inflow, &is_inside, orders); }
    var rise = State();
    for (var k = 0u; k <= s; k++) { rise = state_plus(rise, STAGE_WEIGHTS[s][k], slopes[k], orders); }
    y = state_plus((*course).state, place.length, rise, orders);
    if (COMPARTMENTS > 0u && spectrum.is_usable) {
      y = evolved(spectrum, (*course).state, inflow, STAGE_TIMES[min(s + 1u, 5u)] * place.length, y, orders).state;
    }
  }
  for (var k = 0u; k < 6u; k++) { error = state_plus(error, ERROR_STAGE_WEIGHTS[k], slopes[k], orders); }
  return OdeStep(y, error, ERROR_STAGE_WEIGHTS[6], is_inside);
}
