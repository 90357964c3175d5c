// Finds where the time or the states throw a switch in the rates, and how that moment moves with the parameters.
// Uses models/nlme/odes/step.wgsl
//
// src/formula/switches.ts chooses the switches in time so that, if none differs between two moments, none differs in
// between. So bisection finds the first, however brief a pulse is.

const HAS_STATE_SWITCHES = SWITCHES > TIME_SWITCHES;
const SWITCH_BISECTIONS = 40u;

// From the course's clock to the next switch in time, with the moments just before and just after that.
struct Piece {
  span: f32,
  ends_at_switch: bool,
  before: Wide,
  after: Wide,
}

// By its bits, because a branch that is not taken may have no value.
fn is_thrown(before: f32, after: f32) -> bool {
  return bitcast<u32>(before) != bitcast<u32>(after);
}

fn has_switched(course: ptr<function, Course>, clock: Wide) -> bool {
  let modes = time_modes_at(course, clock);
  var switched = false;
  for (var s = 0u; s < TIME_SWITCHES; s++) { switched |= is_thrown((*course).modes[s], modes[s]); }
  return switched;
}

fn next_piece(course: ptr<function, Course>, end: Wide) -> Piece {
  (*course).modes = time_modes_at(course, (*course).clock);
  var piece = Piece(0.0, has_switched(course, end), end, end);
  if (piece.ends_at_switch) {
    piece.before = (*course).clock;
    var bisections = 0u;
    while (bisections < SWITCH_BISECTIONS) {
      let middle = wide_sum(piece.before, wide(0.5 * time_between(piece.before, piece.after)));
      if (has_switched(course, middle)) { piece.after = middle; } else { piece.before = middle; }
      bisections++;
    }
  }
  piece.span = time_between((*course).clock, piece.before);
  return piece;
}

struct Crossing {
  // Whether a switch was thrown, and whether one may have been thrown and thrown back.
  is_sure: bool,
  is_likely: bool,
  // The derivatives of its moment.
  time: Dual,
}

// Where one switch throws others, it comes first in the list.
fn crossing_of(before: Switches, after: Switches, first: u32, end: u32) -> Crossing {
  var crossing = Crossing();
  for (var back = first; back < end; back++) {
    let s = end - 1u - (back - first);
    let thrown = is_thrown(before[s].mode, after[s].mode);
    crossing.is_sure |= thrown;
    if (thrown && abs(before[s].speed) > 1e-30) { crossing.time = dual_plus(Dual(), -1.0 / before[s].speed, before[s].gap); }
  }
  crossing.is_likely = crossing.is_sure;
  return crossing;
}

fn cross_time_switch(course: ptr<function, Course>, piece: Piece, orders: u32) {
  (*course).clock = piece.after;
  if (orders > VALUE) {
    let y = (*course).state;
    let crossing = crossing_of(switches_at(course, piece.before, y, State()), switches_at(course, piece.after, y, State()), 0u, TIME_SWITCHES);
    var defined = true;
    let earlier = slope_at(course, piece.before, y, State(), &defined, VALUE);
    (*course).modes = time_modes_at(course, piece.after);
    let later = slope_at(course, piece.after, y, State(), &defined, VALUE);
    move_event(course, state_plus(later, -1.0, earlier, VALUE), crossing.time, orders);
  }
}

// What the states do to the switches in a step to y. A switch is passed over if states of the size `noise` explain its
// gap at both ends, since a spent state may change its sign at every step.
fn state_crossing(course: ptr<function, Course>, place: StepPlace, first_slope: State, y: State, last_slope: State, noise: array<f32, N>) -> Crossing {
  let start = clock_in(course, place, 0.0);
  let before = switches_at(course, start, (*course).state, first_slope);
  var after = switches_at(course, clock_in(course, place, 1.0), y, last_slope);
  var nudge = State();
  nudge[0] = noise;
  let nudged = switches_at(course, start, (*course).state, nudge);
  let still = switches_at(course, start, (*course).state, State());
  var may_graze = false;
  for (var s = TIME_SWITCHES; s < SWITCHES; s++) {
    let gaps = vec2f(before[s].gap[0], after[s].gap[0]);
    let is_noise = all(abs(gaps) < vec2f(abs(nudged[s].speed - still[s].speed)));
    if (is_noise) { after[s].mode = before[s].mode; }
    // A peak may pass a threshold inside the step, if the tangents at both ends do.
    let reached = gaps + place.length * vec2f(before[s].speed, -after[s].speed);
    may_graze |= !is_noise && all(gaps * reached < vec2f());
  }
  var crossing = crossing_of(before, after, TIME_SWITCHES, SWITCHES);
  crossing.is_likely |= may_graze;
  return crossing;
}
