// Doses: boluses and infusions, whose amount, start and length may depend on the parameters.
// Uses models/nlme/odes/state.wgsl

struct Dose {
  index: f32,
  amount: Dual,
  lag: Dual,
  // 0 for a bolus.
  duration: Dual,
  // 0 unless the record or the model gives it.
  rate: Dual,
}

// Whether any dose may start late, and whether any may take time.
override HAS_LAGS: bool;
override HAS_INFUSIONS: bool;
// A dose's lag, bioavailability, duration and rate. The last two are 0 where the model has none.
override fn dosing_of(x: Parameters, subject: SubjectColumns, row: Row, clock: Wide, y: State, defined: ptr<function, bool>, orders: u32) -> array<array<f32, 4>, ORDERS>;

fn dose_at(course: ptr<function, Course>, row: Row, orders: u32) -> Dose {
  var defined = true;
  // A repeat has the covariates of its moment for the ODEs, but is dosed as its record says.
  var record = row;
  if (ROW_COLUMNS > 0u) { record = row_at((*course).first_row, u32(row[RECORD])); }
  let modelled = dosing_of((*course).x, (*course).subject, record, clock_of(row), State(), &defined, orders);
  var parts = array<Dual, 4>();
  for (var d = 0u; d < orders; d++) {
    for (var i = 0u; i < 4u; i++) { parts[i][d] = modelled[d][i]; }
  }
  var dose = Dose(row[TARGET], dual_plus(Dual(), row[AMOUNT], parts[1]), parts[0], Dual(), Dual());
  if (HAS_INFUSIONS) {
    // As in NONMEM, bioavailability shortens an infusion whose rate is given, and slows one whose duration is.
    dose.rate = dual_constant(max(row[RATE], 0.0));
    dose.duration = dual_constant(row[DURATION]);
    if (row[RATE] == MODELLED_RATE || row[RATE] == AS_MODELLED) { dose.rate = parts[3]; }
    if (row[RATE] == MODELLED_DURATION || row[RATE] == AS_MODELLED) { dose.duration = parts[2]; }
    if (dose.rate[0] != 0.0) { dose.duration = dual_quotient(dose.amount, dose.rate); }
  }
  (*course).solved &= defined & (dose.lag[0] >= 0.0) & (dose.duration[0] >= 0.0);
  return dose;
}

fn give_bolus(course: ptr<function, Course>, dose: Dose, orders: u32) {
  let before = (*course).state;
  add_to_state(&(*course).state, dose.index, dose.amount, orders);
  if (HAS_LAGS && orders > VALUE) {
    var defined = true;
    (*course).modes = time_modes_at(course, (*course).clock);
    let earlier = slope_at(course, (*course).clock, before, State(), &defined, VALUE);
    let later = slope_at(course, (*course).clock, (*course).state, State(), &defined, VALUE);
    move_event(course, state_plus(later, -1.0, earlier, VALUE), dose.lag, orders);
  }
}

// A look at the doses, on the way from one row to the next. Times count from the start of that leg.
struct Supply {
  span: f32,
  now: f32,
  // What the doses do from now until the next one starts or ends.
  inflow: State,
  until: f32,
}

// When a dose reaches an age, given its ages at the two ends of the leg. The age at the end decides whether that is
// in this leg, since the next starts from the very same number, and so rounding cannot repeat an event or lose it.
fn time_at_age(age: f32, ages: vec2f, span: f32) -> f32 {
  return select(LARGEST, min(age - ages.x, span), age <= ages.y);
}

// Gives whatever part of a dose has come due after `since`. Returns when the dose ends.
fn deliver(course: ptr<function, Course>, dose: Dose, ages: vec2f, since: f32, supply: ptr<function, Supply>, orders: u32) -> f32 {
  let now = (*supply).now;
  let last_age = rounded(dose.lag[0] + dose.duration[0]);
  let start = time_at_age(dose.lag[0], ages, (*supply).span);
  let end = time_at_age(last_age, ages, (*supply).span);
  if (start > now) { (*supply).until = min((*supply).until, start); }
  if (!HAS_INFUSIONS || last_age == dose.lag[0]) {
    if (since < start && start <= now) { give_bolus(course, dose, orders); }
    return end;
  }
  // Dividing by the length as it was rounded makes the whole amount arrive.
  var length = dose.duration;
  length[0] = last_age - dose.lag[0];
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
