// The M-step for the sds and correlations of the random effects: Omega_k = Omega + gamma_k (mean of eta eta' - Omega).
// Uses methods/saem/population.wgsl

// Whether the correlated effects form complete blocks with no fixed term, so that this closed form holds.
override BLOCK_DIAGONAL: bool;

struct Covariance {
  // The factor by which each sd changes.
  widening: Effects,
  correlations: Correlations,
}

// The least share of an effect's variance that the other effects must leave unexplained.
const LEAST_PIVOT = 1e-4;

// `least` is the smallest factor by which a variance may change.
fn next_covariance(theta: Theta, sums: ptr<function, Statistics>, gain: f32, least: f32) -> Covariance {
  // Second moments are of u, about the current means and in the current sds, so nothing cancels in float32.
  let present = correlation_matrix(theta.correlations);
  var change = Matrix();
  for (var p = 0u; p < P; p++) {
    for (var s = 0u; s <= p; s++) {
      change[p][s] = gain * ((*sums)[MOMENTS + triangle(p, s)] / f32(shape.subjects * shape.chains) - present[p][s]);
      change[s][p] = change[p][s];
    }
  }

  var variances = Effects();
  var correlations = theta.correlations;
  if (BLOCK_DIAGONAL) {
    for (var p = 0u; p < P; p++) { variances[p] = select(1.0, max(1.0 + change[p][p], least), FREE[SD_TERMS + p]); }
    for (var c = 0u; c < PAIRS; c++) {
      let p = FIRST_OF_PAIR[c];
      let s = SECOND_OF_PAIR[c];
      correlations[c] = (present[p][s] + change[p][s]) / sqrt(variances[p] * variances[s]);
    }
  } else {
    let step = scoring_step(theta, present, change);
    for (var p = 0u; p < P; p++) { variances[p] = select(1.0, max(1.0 + 2.0 * step.widening[p], least), FREE[SD_TERMS + p]); }
    for (var c = 0u; c < PAIRS; c++) { correlations[c] += step.correlations[c]; }
  }

  var next = Covariance(Effects(), definite(theta.correlations, correlations));
  for (var p = 0u; p < P; p++) { next.widening[p] = sqrt(variances[p]); }
  return next;
}

// Where zeros or fixed terms break the blocks, the maximum has no closed form. This is Fisher's scoring step, by
// Gauss-Seidel sweeps: each term changes R along e_p v' + v e_p', where v is column p of R for an sd and e_s for a
// correlation. It returns changes: relative for sds, and absolute for correlations.
fn scoring_step(theta: Theta, present: Matrix, change: Matrix) -> Covariance {
  let inverse = prior_of(theta).inverse;
  // The step is linear, so a large one is cut short.
  var largest = 1.0;
  for (var p = 0u; p < P; p++) { largest = max(largest, change[p][p]); }
  // R^-1 change R^-1, less what the step explains so far.
  var residual = Matrix();
  for (var p = 0u; p < P; p++) { residual[p] = plus(Effects(), 1.0 / largest, product(inverse, product(change, inverse[p]))); }

  var step = Covariance();
  var sweeps = 0u;
  while (sweeps < SOLVER_SWEEPS) {
    for (var p = 0u; p < P; p++) {
      if (FREE[SD_TERMS + p]) { step.widening[p] += relax(&residual, inverse, p, present[p], identity()[p]); }
    }
    for (var c = 0u; c < PAIRS; c++) {
      let s = SECOND_OF_PAIR[c];
      if (FREE[PAIR_TERMS + c]) { step.correlations[c] += relax(&residual, inverse, FIRST_OF_PAIR[c], identity()[s], inverse[s]); }
    }
    sweeps++;
  }
  return step;
}

// The best step along e_p v' + v e_p', which is then taken out of the residual. `solved` is R^-1 v.
fn relax(residual: ptr<function, Matrix>, inverse: Matrix, p: u32, v: Effects, solved: Effects) -> f32 {
  let step = inner((*residual)[p], v) / (inner(v, solved) * inverse[p][p] + solved[p] * solved[p]);
  for (var i = 0u; i < P; i++) {
    (*residual)[i] = plus(plus((*residual)[i], -step * inverse[p][i], solved), -step * solved[i], inverse[p]);
  }
  return step;
}

// Goes back towards the present correlations until the matrix is safely positive definite.
fn definite(present: Correlations, proposed: Correlations) -> Correlations {
  var correlations = proposed;
  var tries = 0u;
  while (PAIRS > 0u) {
    let factor = cholesky(correlation_matrix(correlations));
    var smallest = 1.0;
    for (var p = 0u; p < P; p++) { smallest = min(smallest, factor[p][p] * factor[p][p]); }
    if (smallest >= LEAST_PIVOT) { break; }
    if (tries == 12u) { return present; }
    for (var c = 0u; c < PAIRS; c++) { correlations[c] = 0.5 * (correlations[c] + present[c]); }
    tries++;
  }
  return correlations;
}
