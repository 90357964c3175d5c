// Doses: boluses and infusions, whose amount, start and length may depend on the parameters.
// Uses ode/state.wgsl

struct Dose {
  index: f32,
  amount: Dual,
  lag: Dual,
  // 0 for a bolus.
  duration: Dual,
}

// Values of RATE: the model gives the rate, or the duration, or whichever it has.
const MODELLED_RATE = -1.0;
const MODELLED_DURATION = -2.0;
const AS_MODELLED = -3.0;

fn dose_at(course: ptr<function, Course>, row: Row, orders: u32) -> Dose {
  var defined = true;
  // A repeat has the covariates of its moment for the ODEs, but is dosed as its record says.
  var record = row;
  if (ROW_COLUMNS > 0u) { record = row_at((*course).first_row, u32(row[RECORD])); }
  // Its lag, bioavailability, duration and rate. The last two are 0 where the model has none.
  let modelled = dosing_of((*course).x, (*course).subject, record, row[CLOCK], State(), &defined, orders);
  var parts = array<Dual, 4>();
  for (var d = 0u; d < orders; d++) {
    for (var i = 0u; i < 4u; i++) { parts[i][d] = modelled[d][i]; }
  }
  var dose = Dose(row[TARGET], dual_plus(Dual(), row[AMOUNT], parts[1]), parts[0], Dual());
  if (HAS_INFUSIONS) {
    // As in NONMEM, bioavailability shortens an infusion whose rate is given, and slows one whose duration is.
    var rate = dual_constant(max(row[RATE], 0.0));
    dose.duration = dual_constant(row[DURATION]);
    if (row[RATE] == MODELLED_RATE || row[RATE] == AS_MODELLED) { rate = parts[3]; }
    if (row[RATE] == MODELLED_DURATION || row[RATE] == AS_MODELLED) { dose.duration = parts[2]; }
    if (rate[0] != 0.0) { dose.duration = dual_quotient(dose.amount, rate); }
  }
  (*course).solved &= defined & (dose.lag[0] >= 0.0) & (dose.duration[0] >= 0.0);
  return dose;
}

// When the slope jumps by `jump` at a time that depends on the parameters, the sensitivities jump too.
fn move_event(course: ptr<function, Course>, jump: State, time: Dual, orders: u32) {
  for (var d = 1u; d < orders; d++) {
    for (var i = 0u; i < N; i++) { (*course).state[d][i] -= jump[0][i] * time[d]; }
  }
}

fn give_bolus(course: ptr<function, Course>, dose: Dose, orders: u32) {
  let before = (*course).state;
  add_to_state(&(*course).state, dose.index, dose.amount, orders);
  if (HAS_LAGS && orders > VALUE) {
    var defined = true;
    let earlier = slope_at(course, (*course).time, before, State(), &defined, VALUE);
    let later = slope_at(course, (*course).time, (*course).state, State(), &defined, VALUE);
    move_event(course, state_plus(later, -1.0, earlier, VALUE), dose.lag, orders);
  }
}

// What the doses do from the course's time until `until`, when the next one starts or ends.
struct Supply {
  inflow: State,
  until: f32,
}

// Gives whatever part of a dose recorded at `recorded` has come due after `since`. Returns when the dose ends.
fn deliver(course: ptr<function, Course>, dose: Dose, recorded: f32, since: f32, supply: ptr<function, Supply>, orders: u32) -> f32 {
  let now = (*course).time;
  let start = recorded + dose.lag[0];
  let end = start + dose.duration[0];
  if (start > now) { (*supply).until = min((*supply).until, start); }
  if (!HAS_INFUSIONS || end == start) {
    if (since < start && start <= now) { give_bolus(course, dose, orders); }
    return end;
  }
  // Dividing by the length as it was rounded makes the whole amount arrive.
  var length = dose.duration;
  length[0] = end - start;
  var flow = State();
  add_to_state(&flow, dose.index, dual_quotient(dose.amount, length), orders);
  if (since < start && start <= now) { move_event(course, flow, dose.lag, orders); }
  if (since < end && end <= now) { move_event(course, flow, dual_plus(dual_plus(Dual(), -1.0, dose.lag), -1.0, length), orders); }
  if (start <= now && now < end) {
    (*supply).inflow = state_plus((*supply).inflow, 1.0, flow, orders);
    (*supply).until = min((*supply).until, end);
  }
  return end;
}
