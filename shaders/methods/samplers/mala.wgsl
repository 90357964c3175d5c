// The Metropolis-adjusted Langevin algorithm, preconditioned by the prior:
// the candidate is N(u + gamma R grad log pi(u), 2 gamma R).
// Uses methods/samplers/metropolis.wgsl

// The best rate of acceptance (Roberts and Rosenthal 1998).
const MALA_RATE = 0.574;

// L' grad log pi, where R = L L'. In the coordinates L^-1 u the prior is standard and the step is isotropic.
fn whitened_slope(pi: Conditional, u: Effects, derivatives: Derivatives) -> Effects {
  return transposed_product(pi.prior.factor, slope_of(pi, u, derivatives));
}

// `slope` holds the whitened slope at the chain's state, before and after.
fn mala_step(pi: Conditional, chain: ptr<function, Chain>, slope: ptr<function, Effects>, gamma: f32, noise: Effects) -> f32 {
  let jump = plus(plus(Effects(), sqrt(2.0 * gamma), noise), gamma, *slope);
  let candidate = plus((*chain).u, 1.0, product(pi.prior.factor, jump));
  let derivatives = derivatives_at(pi, candidate);
  let slope_there = whitened_slope(pi, candidate, derivatives);

  // The noise that the way back would need.
  let back = plus(jump, gamma, slope_there);
  let proposal_surcharge = inner(back, back) / (2.0 * gamma) - inner(noise, noise);
  let accepted = metropolis(chain, candidate, derivatives.misfit, prior_surcharge(pi, *chain, candidate) + proposal_surcharge);
  if (accepted > 0.0) { *slope = slope_there; }
  return accepted;
}
