// A subject's predictions under ODEs, row by row in order of time. The solver is exact.wgsl or adaptive.wgsl.
// Uses ode/doses.wgsl, lanes.wgsl

// The most doses at steady state that are under way at once.
const MOST_ECHOES = 50.0;

// A subject's first row resets it.
fn start_course(x: Parameters, scales: Parameters, subject: SubjectColumns, first_row: u32) -> Course {
  return Course(x, scales, subject, first_row, State(), 0.0, Row(), 0u, LARGEST, array<f32, N>(), true);
}

fn next_prediction(course: ptr<function, Course>, j: u32, row: Row, orders: u32) -> Prediction {
  let is_steady = HAS_STEADY_STATE && row[INTERVAL] > 0.0;
  if (CARRIES_BACKWARD) { (*course).current = row; }
  if (row[RESETS] > 0.0) {
    var defined = true;
    (*course).state = initial_state((*course).x, (*course).subject, row, row[CLOCK], State(), &defined, orders);
    if (is_steady) { (*course).state = unsteady_state((*course).state); }
    (*course).solved &= defined;
    (*course).time = row[TIME];
    (*course).current = row;
    (*course).oldest = j;
  }

  if (HAS_LAGS || HAS_INFUSIONS || HAS_STEADY_STATE) {
    follow_doses(course, j, row, is_steady, orders);
  } else {
    if (row[TIME] > (*course).time) { solve_until(course, row[TIME], State(), orders); }
    (*course).time = row[TIME];
    if (row[AMOUNT] > 0.0) { give_bolus(course, dose_at(course, row, orders), orders); }
  }
  (*course).current = row;
  var f = predict((*course).x, (*course).subject, row, row[CLOCK], (*course).state);
  f.defined &= (*course).solved;
  return f;
}

// Takes the course to row j's time, stopping wherever a dose starts or ends. At steady state it goes over the
// interval before that time again and again, with earlier copies of the row's own dose.
fn follow_doses(course: ptr<function, Course>, j: u32, row: Row, is_steady: bool, orders: u32) {
  var cycles = 0u;
  var change = 1.0;
  loop {
    let before = (*course).state;
    if (is_steady) { (*course).time = row[TIME] - row[INTERVAL]; }
    var since = (*course).time;
    var is_first = true;
    loop {
      let supply = supply_from(course, j + u32(is_steady), since, is_first, is_steady, orders);
      if ((*course).time >= row[TIME] || !(*course).solved) { break; }
      let end = min(supply.until, row[TIME]);
      solve_until(course, end, supply.inflow, orders);
      since = (*course).time;
      (*course).time = end;
      is_first = false;
    }
    if (!is_steady || !(*course).solved) { break; }
    if (settle(course, before, row[INTERVAL], &change, orders)) { break; }
    cycles++;
    (*course).solved &= cycles < MOST_STEPS;
  }
}

// Looks over the doses of the rows before `end_row`. At a first look, the last of them may be due at that very moment.
fn supply_from(course: ptr<function, Course>, end_row: u32, since: f32, is_first: bool, is_cycle: bool, orders: u32) -> Supply {
  var supply = Supply(State(), LARGEST);
  for (var k = (*course).oldest; k < end_row; k++) {
    let row = row_at((*course).first_row, k);
    var last_end = -LARGEST;
    if (row[AMOUNT] > 0.0) {
      let dose = dose_at(course, row, orders);
      var after = select(since, -LARGEST, is_first && k + 1u == end_row);
      var echo = f32(is_cycle);
      loop {
        let end = deliver(course, dose, row[TIME] - echo * row[INTERVAL], after, &supply, orders);
        last_end = max(last_end, end);
        if (!HAS_STEADY_STATE || row[INTERVAL] == 0.0 || end <= since || !(*course).solved) { break; }
        after = since;
        echo += 1.0;
        (*course).solved &= echo < MOST_ECHOES;
      }
    }
    if (!is_cycle && k == (*course).oldest && last_end <= (*course).time) { (*course).oldest++; }
  }
  return supply;
}
