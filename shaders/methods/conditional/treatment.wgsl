// What becomes of a row of the data before a method fits it.
// Uses sources/nlme/data-sets.wgsl, models/nlme/outcome.wgsl

// Whether the method leaves censored rows out, and whether it halves the limit of those below one.
override OMITS_CENSORED: bool;
override HALVES_CENSORED: bool;

// Marks a response that has no logarithm.
const NOT_POSITIVE = -2.0e38;

// A method may leave censored rows out, or take them for exact at the limit or at half of it.
fn as_fitted(observed: Row) -> Row {
  var row = observed;
  if (!FITS_CENSORING && row[CENSORING] != 0.0) {
    if (OMITS_CENSORED) { row[KIND] = 0.0; }
    if (HALVES_CENSORED && row[CENSORING] > 0.0) { row[Y] *= 0.5; }
    row[CENSORING] = 0.0;
  }
  if (HAS_INTERVALS && is_logged(row)) {
    let ratio = 1.0 - row[CENSORING] * row[INTERVAL_WIDTH] / row[Y];
    // A lower limit of 0 says nothing on this scale.
    row[INTERVAL_WIDTH] = select(0.0, abs(logarithm(ratio)), row[INTERVAL_WIDTH] > 0.0 && ratio > 1e-6);
  }
  if (is_logged(row) && row[Y] != NO_RESPONSE) { row[Y] = select(NOT_POSITIVE, log(row[Y]), row[Y] > 0.0); }
  return row;
}

// Filler rows repeat the last real one, but neither observe nor dose.
fn as_filler(last: Row) -> Row {
  var row = last;
  row[KIND] = 0.0;
  for (var field = GAP; field <= INTERVAL; field++) { row[field] = 0.0; }
  return row;
}
