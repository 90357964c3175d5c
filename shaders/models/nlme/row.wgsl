// One row of a subject's data: the columns that formulas use, and then the fields below.

// The number of the data's columns that vary within a subject.
override ROW_COLUMNS: u32;
// How many of a row's values are stored. The rest are 0.
override ROW_LENGTH: u32;
// The number of kinds of response.
override RESPONSES: u32;

const Y = ROW_COLUMNS;
// Which response is observed, from 1, or 0 for none.
const KIND = Y + 1u;
// 1 where the response is known only to lie below Y, and -1 above.
const CENSORING = Y + 2u;
// The time as the data have it, and what float32 leaves of that.
const CLOCK = Y + 3u;
const CLOCK_REST = Y + 4u;
// The time since the row before, or 0 at a reset.
const GAP = Y + 5u;
// 1 where the states start afresh.
const RESETS = Y + 6u;
// A dose, and the state that it enters, from 0.
const AMOUNT = Y + 7u;
const TARGET = Y + 8u;
// An infusion has a rate or a duration. A negative rate says that the model gives one.
const RATE = Y + 9u;
const DURATION = Y + 10u;
// At steady state, the time between the doses that came before. Otherwise 0. Without RESETS, the steady state adds to
// what is there. Without AMOUNT, it is that of a constant infusion at RATE.
const INTERVAL = Y + 11u;
// The row of the dose that this one repeats, or else its own.
const RECORD = Y + 12u;
// How far beyond Y a censored response can lie, or 0 where there is no such limit.
const INTERVAL_WIDTH = Y + 13u;

// Values of RATE: the model gives the rate, or the duration, or whichever it has.
const MODELLED_RATE = -1.0;
const MODELLED_DURATION = -2.0;
const AS_MODELLED = -3.0;

alias Row = array<f32, INTERVAL_WIDTH + 1u>;

// Without a stored KIND, every row is an observation of the one response.
const HAS_KINDS = ROW_LENGTH > KIND;
const HAS_INTERVALS = ROW_LENGTH > INTERVAL_WIDTH;

fn clock_of(row: Row) -> vec2f {
  return vec2f(row[CLOCK], row[CLOCK_REST]);
}

fn is_response(row: Row, response: u32) -> bool {
  return RESPONSES == 1u || row[KIND] == f32(response + 1u);
}
