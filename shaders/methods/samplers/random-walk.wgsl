// The proposals of the classical SAEM (Kuhn and Lavielle 2005):
//   q(u' | u) = N(0, R), the prior,   or   q(u' | u) = N(u, step^2), in one effect or in all.
// Uses methods/samplers/metropolis.wgsl

// An independent draw from the prior, which then cancels from the ratio.
fn prior_step(pi: Conditional, chain: ptr<function, Chain>, noise: Effects) -> f32 {
  let candidate = product(pi.prior.factor, noise);
  return metropolis(chain, candidate, misfit_at(pi, candidate), 0.0);
}

// A symmetric jump.
fn walk_step(pi: Conditional, chain: ptr<function, Chain>, jump: Effects) -> f32 {
  let candidate = plus((*chain).u, 1.0, jump);
  return metropolis(chain, candidate, misfit_at(pi, candidate), prior_surcharge(pi, *chain, candidate));
}

// A jump in each component in turn. Returns which were accepted.
fn component_steps(pi: Conditional, chain: ptr<function, Chain>, jumps: Effects) -> Effects {
  var accepted = Effects();
  for (var p = 0u; p < proposals(P); p++) {
    var axis = Effects();
    for (var s = 0u; s < P; s++) { axis[s] = f32(s == p); }
    accepted = plus(accepted, walk_step(pi, chain, scaled(axis, jumps)), axis);
  }
  return accepted;
}
