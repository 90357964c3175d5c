// The choice of (m, s), by Goldenshluger and Lepski's criterion or by the oracle.
// Uses methods/deconvolution/quadrature.wgsl
//
//   Gamma(m, s) = max over rivals (m', s') of ( ||f_{m',s'} - f_{(m',s') ∧ (m,s)}||^2 - pen(m', s') )_+
//
// The distance depends on (m, s) only through the meet, (min k, max l). So `rivals` compares each pair once with
// the rivals above it, and `criterion` gathers the pairs that are meets of (m, s).

// Copies of a subject raise the variance, and so the penalty.
fn kappa_of(slot: u32) -> f32 {
  return rule.kappa * constants[slot].multiplicity;
}

@compute @workgroup_size(W)
fn norms(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let index = group.x * W + lane;
  if (index >= settings.pairs || panel_counts[group.y] == 0u) { return; }
  let pair = pairs[index];
  let window = window_to(group.y, pair.cutoff);
  var score = Score();
  let own = row_start(group.y, pair.stop);
  score.squared_norm = compare(window, own, own).x;
  if (settings.ignores_truth == 1u) {
    score.ise = scores[group.y * settings.pairs + index].ise;
  } else if (settings.rows > sample.stops) {
    let truth = row_start(group.y, sample.stops);
    let scale = constants[group.y].scale;
    var squared_bias = pair.squared_bias;
    if (scale != 1.0) { squared_bias = settings.truth_norm / scale - compare(window, truth, truth).x; }
    score.ise = compare(window, own, truth).y + squared_bias;
  }
  scores[group.y * settings.pairs + index] = score;
}

@compute @workgroup_size(W)
fn rivals(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let first_score = group.y * settings.pairs;
  let meet = pairs[group.x];
  let kappa = kappa_of(group.y);
  var excess = vec3f();
  if (panel_counts[group.y] > 0u) {
    let window = window_to(group.y, meet.cutoff);
    let meet_norm = scores[first_score + group.x].squared_norm;
    // The rivals at one stop have the same transform below the meet's cut-off, and so one inner product with it.
    for (var tile = meet.earliest_stop / W; tile * W < sample.stops; tile++) {
      let stop = tile * W + lane;
      if (stop >= sample.stops || stops[stop].reach < meet.cutoff) { continue; }
      let product = compare(window, tile_start(group.y, tile) + lane, row_start(group.y, meet.stop)).x;
      for (var index = stops[stop].first_pair; index != NONE; index = pairs[index].next_at_stop) {
        let k = pairs[index].k;
        let l = pairs[index].l;
        let distance = scores[first_score + index].squared_norm + meet_norm - 2.0 * product;
        let is_above = k >= meet.k && l <= meet.l && index != group.x;
        let counts = vec3(is_above, is_above && l == meet.l, is_above && k == meet.k);
        excess = max(excess, select(vec3f(), vec3f(distance - kappa * pairs[index].unit_penalty), counts));
      }
    }
  }
  for (var i = 0u; i < 3u; i++) { excess[i] = max_over_lanes(lane, excess[i]); }
  if (lane == 0u) {
    scores[first_score + group.x].excess = excess.x;
    scores[first_score + group.x].excess_same_s = excess.y;
    scores[first_score + group.x].excess_same_m = excess.z;
  }
}

@compute @workgroup_size(W)
fn criterion(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let index = group.x * W + lane;
  if (index >= settings.pairs) { return; }
  let first_score = group.y * settings.pairs;
  let pair = pairs[index];

  // Rivals with a larger m and a larger s meet this pair in itself.
  var gamma = scores[first_score + index].excess;
  // With a larger m and a smaller s they meet it in (k, l').
  for (var meet = pair.next_level; meet != NONE; meet = pairs[meet].next_level) {
    gamma = max(gamma, scores[first_score + meet].excess_same_s);
  }
  // With a smaller m and a larger s they meet it in (k', l). The remaining rivals are their own meet.
  if (pair.l > 0u) {
    for (var meet = index + 1u - pair.k; meet < index; meet++) {
      gamma = max(gamma, scores[first_score + meet].excess_same_m);
    }
  }
  scores[first_score + index].gamma = gamma;
}

// The first minimum, in the order of the collection.
@compute @workgroup_size(W)
fn choose(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
  let first_score = group.y * settings.pairs;
  let kappa = kappa_of(group.y);
  var least = LARGEST;
  var best = 0u;
  for (var index = lane; index < settings.pairs; index += W) {
    let score = scores[first_score + index];
    let loss = select(score.gamma + kappa * pairs[index].unit_penalty, score.ise, rule.oracle == 1u);
    if (loss < least) {
      least = loss;
      best = index;
    }
  }
  let holds_minimum = least == min_over_lanes(lane, least);
  let chosen = u32(min_over_lanes(lane, select(f32(settings.pairs - 1u), f32(best), holds_minimum)));
  if (lane == 0u) {
    choices[group.y] = Choice(select(NONE, chosen, panel_counts[group.y] > 0u), scores[first_score + chosen].ise);
  }
}
