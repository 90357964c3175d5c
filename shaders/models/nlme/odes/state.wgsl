// The N states of a subject's ODEs, with their sensitivities.
// Uses models/nlme/odes/compartments.wgsl, maths/finite.wgsl
//
// Every function takes `orders`, which is VALUE or ORDERS, and touches no index past it.

// For each state, whether any dose enters it.
override IS_DOSED: array<bool, N>;
// The number of switches in the rates, and of those that follow from the time alone, which come first.
override SWITCHES: u32;
override TIME_SWITCHES: u32;
// The most steps from one dose or row to the next, and the most cycles to a steady state.
override MOST_STEPS: u32;
// dy/dt without infusions. Like the other formulas, it clears `defined` where it leaves a function's domain.
override fn rates_of(x: Parameters, subject: SubjectColumns, row: Row, clock: Wide, y: State, modes: Modes, defined: ptr<function, bool>, orders: u32) -> State;
// Where each switch stands, given dy/dt as `slope`.
override fn switches_of(x: Parameters, subject: SubjectColumns, row: Row, clock: Wide, y: State, slope: State) -> Switches;

alias Modes = array<f32, max(SWITCHES, 1u)>;
alias Switches = array<Switch, max(SWITCHES, 1u)>;

struct Switch {
  // Changes where the switch is thrown.
  mode: f32,
  // A quantity that is 0 there, and its derivative in time. Both are 0 for a stop at which no rate jumps.
  gap: Dual,
  speed: f32,
}

// A subject's solution so far.
struct Course {
  x: Parameters,
  scales: Parameters,
  subject: SubjectColumns,
  first_row: u32,
  // Of its compartments, where those do not depend on the row.
  spectrum: Spectrum,
  state: State,
  clock: Wide,
  // Rates take the switches in time from here, so that a step which ends at one does not see its far side.
  modes: Modes,
  // The covariates that hold now, with the time of the row before.
  current: Row,
  // The first row whose dose is not yet all given.
  oldest: u32,
  // For the adaptive solver: its next step, and the largest size of each state.
  step: f32,
  peaks: array<f32, N>,
  // False once a solve has failed, or a formula has left its domain.
  solved: bool,
}

// What the cycles towards a steady state have shown so far.
struct Settling {
  // The last cycle's change, as a share of the tolerance, and the rise in the sum of the states.
  change: f32,
  rise: Dual,
  // That rise over the one before, and the same where it last led to a leap.
  ratio: f32,
  slowest: f32,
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

fn time_between(start: Wide, end: Wide) -> f32 {
  return wide_difference(end, start).x;
}

fn spectrum_now(course: ptr<function, Course>) -> Spectrum {
  if (VARIES_BY_ROW) { return spectrum_of((*course).x, (*course).subject, (*course).current); }
  return (*course).spectrum;
}

// dy/dt, with infusions at the rates `inflow`.
fn slope_at(course: ptr<function, Course>, clock: Wide, y: State, inflow: State, defined: ptr<function, bool>, orders: u32) -> State {
  let rates = rates_of((*course).x, (*course).subject, (*course).current, clock, y, (*course).modes, defined, orders);
  return state_plus(rates, 1.0, inflow, orders);
}

fn switches_at(course: ptr<function, Course>, clock: Wide, y: State, slope: State) -> Switches {
  return switches_of((*course).x, (*course).subject, (*course).current, clock, y, slope);
}

fn time_modes_at(course: ptr<function, Course>, clock: Wide) -> Modes {
  let switches = switches_at(course, clock, State(), State());
  var modes = Modes();
  for (var s = 0u; s < TIME_SWITCHES; s++) { modes[s] = switches[s].mode; }
  return modes;
}

// When the slope jumps by `jump` at a time that depends on the parameters, the sensitivities jump too.
fn move_event(course: ptr<function, Course>, jump: State, time: Dual, orders: u32) {
  for (var d = 1u; d < orders; d++) {
    for (var i = 0u; i < N; i++) { (*course).state[d][i] -= jump[0][i] * time[d]; }
  }
}
