// A probe asks about one slot's likelihood at one theta. The host's search, in src/methods/maximum/, sends
// lists of them, and workgroup y answers the y-th. Units are subjects here, with one chain each.
// Uses methods/conditional/start.wgsl

// A record has the subject's last mode, the one just found, and its score in each mean.
const MODE_AT = STATE_AT;
const FOUND_AT = MODE_AT + P;
const PULL_AT = FOUND_AT + P;
const RECORD_WORDS = PULL_AT + P;

// The search for each mode starts at 0, where `arrange` has left it.
fn start_unit(pi: Conditional, misfit: f32) {}

// A probe as the host sends it, all in floats.
struct Request {
  slot: f32,
  // Importance samples for each subject, a power of two, and which of several independent sets they are.
  draws: f32,
  round: f32,
  // The same for each pilot, or 0 for none.
  pilot: f32,
  // How many starts each subject's mode is sought from, besides its last mode.
  searches: f32,
  // 1 where the search may move here, so that each subject's mode and score are noted.
  leads: f32,
  // 0 where only the likelihood is wanted, and not its derivatives.
  scores: f32,
  // 1 where each subject's own estimates are wanted.
  describes: f32,
  terms: Terms,
  // The lower triangle of F, where effects are correlated.
  factor: array<f32, select(1u, P * (P + 1u) / 2u, PAIRS > 0u)>,
}

struct Probe {
  slot: u32,
  draws: u32,
  round: u32,
  pilot: u32,
  searches: u32,
  leads: bool,
  scores: bool,
  describes: bool,
  theta: Theta,
  prior: Prior,
}

@group(0) @binding(14) var<storage, read> probes: array<Request>;
// The sums of each probe and segment. Each entry point has its own list of them.
@group(0) @binding(15) var<storage, read_write> answers: array<f32>;

fn probe_at(index: u32) -> Probe {
  let asked = probes[index];
  var factor = identity();
  for (var p = 1u; p < select(0u, P, PAIRS > 0u); p++) {
    for (var s = 0u; s <= p; s++) { factor[p][s] = asked.factor[triangle(p, s)]; }
  }
  let slot = u32(asked.slot);
  return Probe(
    slot, u32(asked.draws), u32(asked.round), u32(asked.pilot), u32(asked.searches),
    asked.leads > 0.0, asked.scores > 0.0, asked.describes > 0.0,
    theta_from(slot, asked.terms), Prior(factor, identity()),
  );
}

fn conditional_for(probe: Probe, tile: u32, lane: u32) -> Conditional {
  return conditional_of(unit_at(probe.slot, tile, lane), probe.theta, probe.prior);
}

// Every lane must call this. It writes the sum of their values as one of a workgroup's `words` answers.
fn answer(group: vec3u, lane: u32, words: u32, index: u32, value: f32) {
  let sum = sum_over_lanes(lane, value);
  if (lane == 0u) { answers[(group.y * shape.segments + group.x) * words + index] = sum; }
}
