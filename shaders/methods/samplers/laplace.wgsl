// The independence sampler that proposes from Laplace's approximation (Karimi, Lavielle and Moulines 2017):
//   q(u' | u) = N(mode, Gamma),   Gamma = (J' W J + R^-1)^-1.
// Uses methods/samplers/metropolis.wgsl, methods/conditional/mode.wgsl

fn laplace_step(pi: Conditional, chain: ptr<function, Chain>, laplace: Laplace, noise: Effects) -> f32 {
  let candidate = plus(laplace.mode, 1.0, solve_upper(laplace.factor, noise));
  let proposal_surcharge = laplace_distance(laplace, (*chain).u) - inner(noise, noise);
  return metropolis(chain, candidate, misfit_at(pi, candidate), prior_surcharge(pi, *chain, candidate) + proposal_surcharge);
}
