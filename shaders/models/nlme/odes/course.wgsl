// A subject's predictions under ODEs, row by row in order of time. The solver is exact.wgsl or adaptive.wgsl.
// Uses models/nlme/odes/doses.wgsl, lanes.wgsl

// Whether any dose is at steady state, any such dose adds to those before, and any is an infusion without end.
override HAS_STEADY_STATE: bool;
override ADDS_STEADY_STATES: bool;
override HAS_CONSTANT_INFUSIONS: bool;
// Whether a covariate holds up to its row, and not from it on.
override CARRIES_BACKWARD: bool;
// The states after a reset.
override fn initial_state(x: Parameters, subject: SubjectColumns, row: Row, clock: Wide, y: State, defined: ptr<function, bool>, orders: u32) -> State;
// f at a row, and its gradient.
override fn predict(x: Parameters, subject: SubjectColumns, row: Row, clock: Wide, y: State) -> Prediction;

// The most doses at steady state that are under way at once.
const MOST_ECHOES = 50.0;

// A subject's first row resets it.
fn start_course(x: Parameters, scales: Parameters, subject: SubjectColumns, first_row: u32) -> Course {
  return Course(x, scales, subject, first_row, spectrum_of(x, subject, Row()), State(), Wide(), Modes(), Row(), 0u, LARGEST, array<f32, N>(), true);
}

fn next_prediction(course: ptr<function, Course>, j: u32, row: Row, orders: u32) -> Prediction {
  let is_steady = HAS_STEADY_STATE && row[INTERVAL] > 0.0;
  if (CARRIES_BACKWARD) {
    for (var c = 0u; c < ROW_COLUMNS; c++) { (*course).current[c] = row[c]; }
  }
  if (row[RESETS] > 0.0) {
    var defined = true;
    (*course).state = initial_state((*course).x, (*course).subject, row, clock_of(row), State(), &defined, orders);
    if (is_steady) { (*course).state = unsteady_state((*course).state); }
    (*course).solved &= defined;
    (*course).current = row;
    (*course).oldest = j;
  }

  if (HAS_LAGS || HAS_INFUSIONS || HAS_STEADY_STATE) {
    follow_doses(course, j, row, is_steady, orders);
  } else {
    (*course).clock = clock_of((*course).current);
    if (row[GAP] > 0.0) { solve_until(course, clock_of(row), row[GAP], State(), orders); }
    if (row[AMOUNT] > 0.0) { give_bolus(course, dose_at(course, row, orders), orders); }
  }
  (*course).current = row;
  var f = predict((*course).x, (*course).subject, row, clock_of(row), (*course).state);
  f.defined &= (*course).solved;
  return f;
}

// The way to a row: from the row before or, in a cycle of a steady state, from an earlier copy of its own dose.
struct Leg {
  start: Wide,
  end: Wide,
  span: f32,
  is_cycle: bool,
}

fn cycle_before(row: Row, interval: f32) -> Leg {
  return Leg(wide_difference(clock_of(row), wide(interval)), clock_of(row), interval, true);
}

// Takes the course to row j's time. At steady state it goes over the interval before that time again and again.
fn follow_doses(course: ptr<function, Course>, j: u32, row: Row, is_steady: bool, orders: u32) {
  var leg = Leg(clock_of((*course).current), clock_of(row), row[GAP], false);
  if (is_steady && row[RESETS] > 0.0) { leg = cycle_before(row, row[INTERVAL]); }
  // What a steady state that does not reset is added to, and what takes the ODEs' own input out of it.
  var earlier = State();
  var offset = State();
  var cycles = 0u;
  var settling = Settling(1.0, Dual(), 0.0, 0.0);
  loop {
    let before = (*course).state;
    follow_leg(course, j, leg, offset, orders);
    if (!is_steady || !(*course).solved) { break; }
    if (ADDS_STEADY_STATES && !leg.is_cycle) {
      earlier = (*course).state;
      (*course).state = State();
      (*course).current = row;
      var defined = true;
      offset = state_plus(State(), -1.0, slope_at(course, leg.end, State(), State(), &defined, orders), orders);
      leg = cycle_before(row, row[INTERVAL]);
      continue;
    }
    if (settle(course, before, leg.span, &settling, orders)) { break; }
    // Any interval will do for a constant infusion, so it follows the solver's own step.
    if (HAS_CONSTANT_INFUSIONS && row[AMOUNT] == 0.0 && row[RATE] != 0.0) { leg = cycle_before(row, max(leg.span, 4.0 * (*course).step)); }
    cycles++;
    (*course).solved &= cycles < MOST_STEPS;
  }
  if (ADDS_STEADY_STATES) { (*course).state = state_plus((*course).state, 1.0, earlier, orders); }
}

// Stops wherever a dose starts or ends.
fn follow_leg(course: ptr<function, Course>, j: u32, leg: Leg, inflow: State, orders: u32) {
  (*course).clock = leg.start;
  var now = 0.0;
  var since = 0.0;
  var is_first = true;
  loop {
    var supply = Supply(leg.span, now, inflow, leg.span);
    look_over_doses(course, j, leg, since, is_first, &supply, orders);
    if (now >= leg.span || !(*course).solved) { break; }
    let end = select(wide_sum(leg.start, wide(supply.until)), leg.end, supply.until >= leg.span);
    solve_until(course, end, supply.until - now, supply.inflow, orders);
    (*course).clock = end;
    since = now;
    now = supply.until;
    is_first = false;
  }
}

// Those of the rows before j or, in a cycle, that of row j. At a first look, the last may be due at that very moment.
fn look_over_doses(course: ptr<function, Course>, j: u32, leg: Leg, since: f32, is_first: bool, supply: ptr<function, Supply>, orders: u32) {
  let end_row = j + u32(leg.is_cycle);
  for (var k = select((*course).oldest, j, leg.is_cycle); k < end_row; k++) {
    let row = row_at((*course).first_row, k);
    var last_end = -LARGEST;
    let is_constant = HAS_CONSTANT_INFUSIONS && leg.is_cycle && row[AMOUNT] == 0.0;
    if (is_constant) { add_to_state(&(*supply).inflow, row[TARGET], dose_at(course, row, orders).rate, orders); }
    if (row[AMOUNT] > 0.0) {
      let dose = dose_at(course, row, orders);
      var ages = vec2f(time_between(clock_of(row), leg.start), time_between(clock_of(row), leg.end));
      if (leg.is_cycle) { ages = vec2f(); }
      var after = select(since, -LARGEST, is_first && k + 1u == end_row);
      var echo = 0.0;
      loop {
        let earlier_by = vec2f(rounded(echo * row[INTERVAL]), rounded((echo + f32(leg.is_cycle)) * row[INTERVAL]));
        let end = deliver(course, dose, vec2f(rounded(ages.x + earlier_by.x), ages.y + earlier_by.y), after, supply, orders);
        last_end = max(last_end, end);
        if (!HAS_STEADY_STATE || row[INTERVAL] == 0.0 || end <= since || !(*course).solved) { break; }
        after = since;
        echo += 1.0;
        (*course).solved &= echo < MOST_ECHOES;
      }
    }
    if (!leg.is_cycle && k == (*course).oldest && last_end <= (*supply).now) { (*course).oldest++; }
  }
}
