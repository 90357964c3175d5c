// One subject's likelihood and score by importance sampling: L = mean over draws v of pi(v) / q(v).
// Uses methods/maximum/marginal.wgsl, methods/maximum/importance.wgsl, methods/maximum/score.wgsl

// Two pilots, where the probe has any, adapt the proposal. Two independent halves then tell the Monte Carlo error.
fn integral_of(pi: Conditional, probe: Probe) -> Integral {
  let laplace = best_mode(pi, probe, 1e-4);
  var informed = identity();
  for (var p = 0u; p < P; p++) { informed[p] = plus(informed[p], -1.0, solve(laplace.gentle_factor, informed[p])); }
  var proposal = proposal_at(laplace.mode, laplace.gentle_factor);
  let mirror = mirror_of(informed);
  var sum = Integral();
  var moments = Moments();
  moments.weight = 1e-30;
  var halves = array<vec2f, 2>();
  for (var stage = select(2u, 0u, probe.pilot > 0u); stage < 4u; stage++) {
    let is_pilot = stage < 2u;
    let count = select(probe.draws / 2u, probe.pilot, is_pilot);
    let shift = random_shift(stream_for(probe.slot, INFERENCE, pi.unit.subject, 4u * probe.round + stage + 1u));
    var tally = Tally(1e-30, 1e-30, 0.0, 0.0, Effects(), Matrix());
    for (var i = 0u; i < count + count / select(4u, 2u, probe.pilot > 0u); i++) {
      let draw = importance_draw(proposal, shift, mirror, count, probe.pilot > 0u, i);
      let is_scored = probe.scores && !is_pilot;
      var derivatives = Derivatives();
      if (is_scored) { derivatives = derivatives_at(pi, draw.v); } else { derivatives.misfit = misfit_at(pi, draw.v); }
      let log_density = 0.5 * (laplace.objective - derivatives.misfit - inner(draw.v, draw.v));
      let weight = exp(clamp(log_density, -80.0, 20.0)) / draw.density;
      add_draw(&tally, draw, weight, is_pilot);
      // A draw with no weight may have gradients that overflow.
      if (!is_scored || log_density < -60.0) { continue; }
      add_sample(&moments, weight, sample_at(pi, draw.v, laplace.mode, informed, derivatives));
      add_exposures(&sum, weight, derivatives);
      if (probe.describes) { add_description(pi, laplace.mode, draw.v, weight, &sum.description); }
    }
    if (is_pilot) { proposal = adapted(proposal, tally); }
    halves = array(halves[1], vec2f(tally.conditional, tally.normal));
  }
  let both = halves[0] + halves[1];
  let shares = halves[0] / both;
  sum.mode = laplace.mode;
  sum.laplace = laplace.objective + log_determinant(laplace.factor);
  sum.correction = log(both.x / both.y * exp(0.5 * (log_determinant(laplace.factor) - log_determinant(proposal.factor))));
  sum.error = 2.0 * (shares.x - shares.y);
  let score = score_from(pi, laplace.mode, moments);
  sum.factor = score.factor;
  for (var q = 0u; q < Q; q++) { sum.means[q] = score.means[q]; }
  for (var k = 0u; k < 2u * RESPONSES; k++) { sum.errors[k] = score.means[ERROR_SLOPES + k]; }
  for (var k = 0u; k < P + 2u * RESPONSES; k++) { sum.exposures[k] /= moments.weight; }
  return sum;
}
