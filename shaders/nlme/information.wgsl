// One draw's part in the observed information, by Louis's formula (1982):
//   I = E[-Hessian of log p(y, u)] - Var[gradient of log p(y, u)], given y.
// Uses nlme/moves.wgsl
//
// The formula holds for any of the moves in moves.wgsl. It is a difference, so its Monte Carlo error is least with the
// move that loses least information. Coefficients are measured in their parameter's scale, and sds relative to themselves.

const TERM_PAIRS = TERMS * (TERMS + 1u) / 2u;

// Sums over units.
const COMPLETE = 0u;
const MISSING = COMPLETE + TERM_PAIRS;
const SCORE = MISSING + TERM_PAIRS;
const INFORMATION_SUMS = SCORE + TERMS;

alias Information = array<f32, INFORMATION_SUMS>;
alias Score = array<f32, TERMS>;

fn parameter_of(term: u32) -> u32 {
  if (term < SD_TERMS) { return OWNER[term]; }
  return term - SD_TERMS;
}

// Adds weight × minus the Hessian at u to the sums, and returns the gradient. Parameter q takes the move P + q.
fn add_complete(pi: Conditional, u: Effects, moves: Moves, weight: f32, sums: ptr<function, Information>) -> Score {
  let derivatives = derivatives_at(pi, u);
  let response = response_to(moves, pi, u, derivatives);
  let leverage = leverages(pi, u);
  let inverse = pi.prior.inverse;
  let w = product(inverse, u);
  var score = Score();

  for (var t = 0u; t < PAIR_TERMS; t++) {
    let a = P + parameter_of(t);
    score[t] = leverage[t] * response.gradient[a];
    for (var s = 0u; s <= t; s++) {
      let b = P + parameter_of(s);
      var curvature = leverage[t] * leverage[s] * response.curvature[a][b];
      // A centred sd divides u, so it is not linear. Its move is -1 in u, where a carried one's is 0.
      if (t >= SD_TERMS) { curvature += moves[a].u[t - SD_TERMS] * leverage[s] * moves[b].u[t - SD_TERMS] * w[t - SD_TERMS]; }
      (*sums)[COMPLETE + triangle(t, s)] += weight * curvature;
    }
    if (t >= SD_TERMS) { score[t] += moves[a].u[t - SD_TERMS]; }
  }

  for (var c = 0u; c < PAIRS; c++) {
    let t = PAIR_TERMS + c;
    let p = FIRST_OF_PAIR[c];
    let q = SECOND_OF_PAIR[c];
    score[t] = w[p] * w[q] - inverse[p][q];
    // Minus the derivative of w with respect to this correlation.
    let fall = plus(plus(Effects(), w[q], inverse[p]), w[p], inverse[q]);
    for (var s = 0u; s < PAIR_TERMS; s++) {
      (*sums)[COMPLETE + triangle(t, s)] -= weight * leverage[s] * inner(moves[P + parameter_of(s)].u, fall);
    }
    for (var e = 0u; e <= c; e++) {
      let i = FIRST_OF_PAIR[e];
      let j = SECOND_OF_PAIR[e];
      let curvature = fall[i] * w[j] + fall[j] * w[i] - inverse[p][i] * inverse[q][j] - inverse[p][j] * inverse[q][i];
      (*sums)[COMPLETE + triangle(t, PAIR_TERMS + e)] += weight * curvature;
    }
  }

  for (var part = 0u; part < 2u * RESPONSES; part++) {
    let t = ERROR_TERMS + part;
    let i = part % 2u;
    let error = derivatives.errors[part / 2u];
    score[t] = error.gradient[i];
    var mixed = Parameters();
    for (var q = 0u; q < Q; q++) { mixed[q] = error.mixed_curvature[q][i]; }
    for (var s = 0u; s < PAIR_TERMS; s++) {
      (*sums)[COMPLETE + triangle(t, s)] += weight * leverage[s] * parameter_inner(moves[P + parameter_of(s)].x, mixed);
    }
    for (var j = 0u; j <= i; j++) { (*sums)[COMPLETE + triangle(t, t - i + j)] += weight * error.curvature[i + j]; }
  }
  return score;
}

// Adds weight × the symmetric part of a b' to the missing information.
fn add_missing(a: Score, b: Score, weight: f32, sums: ptr<function, Information>) {
  for (var t = 0u; t < TERMS; t++) {
    for (var s = 0u; s <= t; s++) { (*sums)[MISSING + triangle(t, s)] += 0.5 * weight * (a[t] * b[s] + a[s] * b[t]); }
  }
}
