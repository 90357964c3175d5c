// The independence sampler that proposes from Laplace's approximation (Karimi, Lavielle and Moulines 2017).
// Uses nlme/metropolis.wgsl, nlme/mode.wgsl

fn laplace_step(pi: Conditional, chain: ptr<function, Chain>, laplace: Laplace, noise: Effects) -> f32 {
  let candidate = plus(laplace.mode, 1.0, solve_upper(laplace.factor, noise));
  let proposal_surcharge = laplace_distance(laplace, (*chain).u) - inner(noise, noise);
  return metropolis(chain, candidate, misfit_at(pi, candidate), prior_surcharge(pi, *chain, candidate) + proposal_surcharge);
}
