// A probe asks about one replicate's likelihood at one theta. The host's search, in src/methods/nlme/maximum/, sends
// lists of them, and workgroup y answers the y-th. Units are subjects here, with one chain each.
// Uses nlme/arrange.wgsl, nlme/conditional.wgsl

const WHITENED = true;

// Only the prior pulls on an effect at which f jumps, and a step across the jump would undo the others' gain.
fn slope_to_follow(slope: Effects) -> Effects {
  var followed = Effects();
  for (var p = 0u; p < P; p++) { followed[p] = f32(SMOOTH[p]) * slope[p]; }
  return followed;
}

struct Probe {
  // The replicate's place in the batch.
  place: u32,
  // Importance samples for each subject, a power of two, and which of several independent sets they are.
  draws: u32,
  round: u32,
  // The same for each pilot, or 0 for none.
  pilot: u32,
  // How many starts each subject's mode is sought from, besides its last mode.
  searches: u32,
  // Whether the search may move here, so that each subject's mode and score are noted.
  leads: bool,
  describes: bool,
  theta: Theta,
  prior: Prior,
}

@group(0) @binding(14) var<storage, read> probes: array<f32>;
// The sums of each probe and segment. Each entry point has its own list of them.
@group(0) @binding(15) var<storage, read_write> answers: array<f32>;

fn probe_at(index: u32) -> Probe {
  let first = index * PROBE_WORDS;
  var terms = Terms();
  for (var t = 0u; t < TERMS; t++) { terms[t] = probes[first + TERMS_AT + t]; }
  var factor = identity();
  for (var p = 1u; p < select(0u, P, PAIRS > 0u); p++) {
    for (var s = 0u; s <= p; s++) { factor[p][s] = probes[first + FACTOR_AT + triangle(p, s)]; }
  }
  return Probe(
    u32(probes[first + PLACE_AT]),
    u32(probes[first + DRAWS_AT]),
    u32(probes[first + ROUND_AT]),
    u32(probes[first + PILOT_AT]),
    u32(probes[first + SEARCHES_AT]),
    probes[first + LEADS_AT] > 0.0,
    probes[first + DESCRIBES_AT] > 0.0,
    theta_from(terms),
    Prior(factor, identity()),
  );
}

fn conditional_for(probe: Probe, tile: u32, lane: u32) -> Conditional {
  return conditional_of(unit_at(probe.place, tile, lane), probe.theta, probe.prior);
}

// Every lane must call this. It writes the sum of their values as one of a workgroup's `words` answers.
fn answer(group: vec3u, lane: u32, words: u32, index: u32, value: f32) {
  let sum = sum_over_lanes(lane, value);
  if (lane == 0u) { answers[(group.y * shape.segments + group.x) * words + index] = sum; }
}
