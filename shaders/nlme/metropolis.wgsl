// A Markov chain on one subject's effects. Each sampler is a function that takes one step and returns 1 if it moved.
// Uses nlme/conditional.wgsl

const WHITENED = false;

fn slope_to_follow(slope: Effects) -> Effects {
  return slope;
}

struct Chain {
  u: Effects,
  misfit: f32,
  stream: Stream,
  // Since it was loaded: its candidates whose ODEs could not be solved, and all its candidates.
  candidates: vec2f,
}

fn chain_at(u: Effects, misfit: f32, stream: Stream) -> Chain {
  return Chain(u, misfit, stream, vec2f());
}

fn load_chain(unit: Unit) -> Chain {
  var stream = Stream();
  for (var i = 0u; i < 4u; i++) { stream[i] = records[unit.record + (STREAM_AT + i) * W]; }
  return chain_at(load_effects(unit.record, EFFECTS_AT), load(unit.record, MISFIT_AT), stream);
}

fn store_chain(unit: Unit, chain: Chain) {
  store_effects(unit.record, EFFECTS_AT, chain.u);
  store(unit.record, MISFIT_AT, chain.misfit);
  for (var i = 0u; i < 4u; i++) { records[unit.record + (STREAM_AT + i) * W] = chain.stream[i]; }
}

// A count for a loop over proposals. Where one likelihood is much code, compilers must not see it, or they would unroll
// the loop and take many times as long.
fn proposals(count: u32) -> u32 {
  return select(count, min(count, count + shape.tiles), HAS_ODES || P > 5u);
}

// Accepts or rejects a candidate. `surcharge` is -2 log of the ratio's other factors: the prior's and the proposal's.
fn metropolis(chain: ptr<function, Chain>, candidate: Effects, misfit: f32, surcharge: f32) -> f32 {
  let log_ratio = 0.5 * ((*chain).misfit - misfit - surcharge);
  let accepted = (draw_uniform(&(*chain).stream) <= exp(min(log_ratio, 0.0))) & is_finite(log_ratio);
  for (var p = 0u; p < P; p++) { (*chain).u[p] = select((*chain).u[p], candidate[p], accepted); }
  (*chain).misfit = select((*chain).misfit, misfit, accepted);
  (*chain).candidates += vec2f(f32(misfit == NO_SOLUTION), 1.0);
  return select(0.0, 1.0, accepted);
}

// -2 log of the prior's factor in the ratio.
fn prior_surcharge(pi: Conditional, chain: Chain, candidate: Effects) -> f32 {
  return prior_distance(pi.prior, candidate) - prior_distance(pi.prior, chain.u);
}
