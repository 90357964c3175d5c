// Ways to change the population's means, and how the complete-data log-likelihood responds to each.
// Uses methods/conditional/conditional.wgsl
//
// EM may hold any version of the missing data fixed while it moves theta, and converges fast only if that version
// says little about theta (Meng and van Dyk 1997). There are three here:
// - centred: x stays, so u moves against the mean. This is classical SAEM, and slow where an sd is small.
// - carried: u stays, so x moves with the mean. This is fast just where that is slow.
// - offset, for a parameter with no random effect: the effects move so as to keep the predictions, as far as they can.

// The change in x and in u as one mean rises by its scale.
struct Move {
  x: Parameters,
  u: Effects,
}

// The centred move of each random effect, and then the carried or offset move of each parameter.
const MOVES = P + Q;
alias Moves = array<Move, MOVES>;

fn is_carried(index: u32) -> bool {
  return index >= P && index < 2u * P;
}

// For each parameter with no random effect, the change in u that best offsets it.
alias Offsets = array<Effects, max(Q - P, 1u)>;

fn moves_with(offsets: Offsets) -> Moves {
  var moves = Moves();
  for (var p = 0u; p < P; p++) { moves[p].u[p] = -1.0; }
  for (var q = 0u; q < Q; q++) { moves[P + q].x[q] = 1.0; }
  for (var q = P; q < Q; q++) {
    moves[P + q].u = offsets[q - P];
    for (var p = 0u; p < P; p++) { moves[P + q].x[p] = offsets[q - P][p]; }
  }
  return moves;
}

// How the mode responds in the linearised model. Gradients do not see a jump, so an effect that is not SMOOTH stays.
fn offsets_at(pi: Conditional, derivatives: Derivatives) -> Offsets {
  let factor = precision_factor(pi, derivatives.curvature);
  var offsets = Offsets();
  for (var q = P; q < Q; q++) {
    var coupling = Effects();
    for (var p = 0u; p < P; p++) { coupling[p] = -derivatives.curvature[q][p]; }
    let response = solve(factor, coupling);
    for (var p = 0u; p < P; p++) { offsets[q - P][p] = select(0.0, response[p], SMOOTH[p]); }
  }
  return offsets;
}

// First derivatives of log p(y, u) along each move, and minus its second derivatives.
struct Response {
  gradient: array<f32, MOVES>,
  curvature: array<array<f32, MOVES>, MOVES>,
}

fn response_to(moves: Moves, pi: Conditional, u: Effects, derivatives: Derivatives) -> Response {
  var response = Response();
  for (var a = 0u; a < MOVES; a++) {
    let prior_pull = product(pi.prior.inverse, moves[a].u);
    var data_pull = Parameters();
    for (var q = 0u; q < Q; q++) { data_pull[q] = parameter_inner(derivatives.curvature[q], moves[a].x); }
    response.gradient[a] = parameter_inner(derivatives.gradient, moves[a].x) - inner(prior_pull, u);
    for (var b = 0u; b <= a; b++) {
      response.curvature[a][b] = parameter_inner(data_pull, moves[b].x) + inner(prior_pull, moves[b].u);
      response.curvature[b][a] = response.curvature[a][b];
    }
  }
  return response;
}

// How far a subject's parameter goes when a term rises by one scale: the regressor of a coefficient, or u for an sd.
fn leverages(pi: Conditional, u: Effects) -> array<f32, PAIR_TERMS> {
  var leverage = array<f32, PAIR_TERMS>();
  for (var j = 0u; j < COEFFICIENTS; j++) { leverage[j] = pi.regressors[j]; }
  for (var p = 0u; p < P; p++) { leverage[SD_TERMS + p] = u[p]; }
  return leverage;
}
