// A Markov chain on one subject's effects. A candidate u' from the proposal q is accepted with the probability
//   min(1, pi(u') q(u | u') / (pi(u) q(u' | u))).
// Each sampler is a function that takes one such step, and returns 1 if it moved.
// Uses methods/conditional/start.wgsl

// Which sampler the method uses. With neither, it is MALA.
override SAMPLER_IS_WALK: bool;
override SAMPLER_IS_LAPLACE: bool;

// A chain's record: its state, the mode that it knows of, and the size of its steps. The method's own words follow.
const EFFECTS_AT = STATE_AT;
const MISFIT_AT = EFFECTS_AT + P;
const STREAM_AT = MISFIT_AT + 1u;
const MODE_AT = STREAM_AT + 4u;
const STEP_AT = MODE_AT + P;
const CHAIN_WORDS = STEP_AT + 1u;

struct Chain {
  u: Effects,
  misfit: f32,
  stream: Stream,
  // Since it was loaded: its candidates whose ODEs could not be solved, and all its candidates.
  candidates: vec2f,
}

// A chain starts at its subject's mean.
fn start_unit(pi: Conditional, misfit: f32) {
  store(pi.unit.record, STEP_AT, 0.1);
  store_chain(pi.unit, Chain(Effects(), misfit, stream_for(pi.unit.slot, SAMPLER, pi.unit.subject, pi.unit.chain), vec2f()));
}

fn load_chain(unit: Unit) -> Chain {
  var stream = Stream();
  for (var i = 0u; i < 4u; i++) { stream[i] = records[unit.record + (STREAM_AT + i) * W]; }
  return Chain(load_effects(unit.record, EFFECTS_AT), load(unit.record, MISFIT_AT), stream, vec2f());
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
