// A subject's score by Fisher's identity: the conditional mean of the gradient of log p(y | v) in theta.
// Uses methods/conditional/conditional.wgsl
//
// With d the gradient of log pi, Stein's identities say that E[d] = 0 and Cov(d, v) = -I. Regressing on d therefore
// removes all the Monte Carlo error of a linear model, and most of any other's, however much or little the data say
// about an effect. They need a continuous density, so they leave out effects that are not SMOOTH.

// What is averaged: the gradient in each parameter, that in each log sd of the errors, v less the mode, and d.
const ERROR_SLOPES = Q;
const GAPS = ERROR_SLOPES + 2u * RESPONSES;
const CONTROLS = GAPS + P;
const SAMPLE = CONTROLS + P;
alias Sample = array<f32, SAMPLE>;

// Weighted sums over draws.
struct Moments {
  weight: f32,
  sample: Sample,
  by_control: array<Effects, SAMPLE>,
  slopes_by_gap: Matrix,
}

// `informed` is I - Gamma, the share of the prior's variance that the data remove.
fn sample_at(pi: Conditional, v: Effects, mode: Effects, informed: Matrix, derivatives: Derivatives) -> Sample {
  let gap = plus(v, -1.0, mode);
  let d = slope_of(pi, v, derivatives);
  // Where f jumps no gradient sees it, so the parameter is held still and the prior moves instead.
  let prior_slope = solve_upper(pi.prior.factor, v);
  var sample = Sample();
  for (var q = 0u; q < Q; q++) { sample[q] = derivatives.gradient[q]; }
  // This has mean 0, and cancels the part of the squared residuals that is quadratic in v.
  var quadratic = 0.0;
  for (var p = 0u; p < P; p++) {
    sample[GAPS + p] = gap[p];
    if (SMOOTH[p]) {
      sample[CONTROLS + p] = d[p];
      quadratic += inner(informed[p], gap) * d[p] + informed[p][p];
    } else {
      sample[p] = prior_slope[p];
    }
  }
  var rows = 1e-30;
  for (var r = 0u; r < RESPONSES; r++) { rows += dot(error_exposures(derivatives.errors[r]), vec2f(1.0)); }
  for (var r = 0u; r < RESPONSES; r++) {
    let slopes = derivatives.errors[r].gradient + error_exposures(derivatives.errors[r]) * (quadratic / rows);
    for (var i = 0u; i < 2u; i++) { sample[ERROR_SLOPES + 2u * r + i] = slopes[i]; }
  }
  return sample;
}

fn part_of(sample: Sample, first: u32) -> Effects {
  var part = Effects();
  for (var p = 0u; p < P; p++) { part[p] = sample[first + p]; }
  return part;
}

fn add_sample(moments: ptr<function, Moments>, weight: f32, sample: Sample) {
  (*moments).weight += weight;
  for (var i = 0u; i < SAMPLE; i++) {
    let weighted = weight * sample[i];
    (*moments).sample[i] += weighted;
    (*moments).by_control[i] = plus((*moments).by_control[i], weighted, part_of(sample, CONTROLS));
  }
  for (var p = 0u; p < P; p++) {
    (*moments).slopes_by_gap[p] = plus((*moments).slopes_by_gap[p], weight * sample[p], part_of(sample, GAPS));
  }
}

struct Score {
  means: Sample,
  // E[gradient in parameter p × v], which is the score in row p of the factor F.
  factor: Matrix,
}

fn score_from(pi: Conditional, mode: Effects, moments: Moments) -> Score {
  let share = 1.0 / moments.weight;
  var means = Sample();
  for (var i = 0u; i < SAMPLE; i++) { means[i] = share * moments.sample[i]; }
  let control = part_of(means, CONTROLS);
  var covariances = array<Effects, SAMPLE>();
  for (var i = 0u; i < SAMPLE; i++) { covariances[i] = plus(plus(Effects(), share, moments.by_control[i]), -means[i], control); }
  var spread = Matrix();
  for (var p = 0u; p < P; p++) {
    spread[p] = covariances[CONTROLS + p];
    // Var(d) is at least I, so this matters only where one draw has nearly all the weight.
    spread[p][p] = max(spread[p][p], 0.05 + 1e-3 * control[p] * control[p]);
  }
  let root = cholesky(spread);

  var score = Score();
  let surplus = solve(root, control);
  for (var i = 0u; i < CONTROLS; i++) { score.means[i] = means[i] - inner(covariances[i], surplus); }
  for (var p = 0u; p < P; p++) {
    let regression = solve(root, covariances[p]);
    for (var s = 0u; s <= p; s++) {
      var mismatch = covariances[GAPS + s];
      mismatch[s] += f32(SMOOTH[s]);
      let covariance = share * moments.slopes_by_gap[p][s] - means[p] * means[GAPS + s] - inner(regression, mismatch);
      score.factor[p][s] = covariance + score.means[p] * (mode[s] + score.means[GAPS + s]);
    }
    if (!SMOOTH[p]) { score.factor[p][p] -= 1.0 / pi.prior.factor[p][p]; }
  }
  return score;
}
