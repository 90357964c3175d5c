// Laplace's approximation N(mode, Gamma) to the conditional law, with Gamma = (J' W J + R^-1)^-1.
// Uses methods/conditional/conditional.wgsl

struct Laplace {
  mode: Effects,
  // The Cholesky factor of Gamma^-1.
  factor: Matrix,
  // The same from the gentle curvature, which is the safer one to draw from.
  gentle_factor: Matrix,
  // -2 log pi at the mode, as misfit + prior_distance.
  objective: f32,
}

// Only the prior pulls on an effect at which f jumps, and a step across the jump would undo the others' gain.
fn slope_to_follow(slope: Effects) -> Effects {
  var followed = slope;
  for (var p = 0u; p < P; p++) { followed[p] *= f32(SMOOTH[p] || !WHITENED); }
  return followed;
}

fn laplace_at(pi: Conditional, mode: Effects, derivatives: Derivatives, objective: f32) -> Laplace {
  let factor = precision_factor(pi, derivatives.curvature);
  if (WHITENED && FITS_CENSORING) { return Laplace(mode, factor, precision_factor(pi, derivatives.gentle_curvature), objective); }
  return Laplace(mode, factor, factor, objective);
}

// What any point with a likelihood improves on.
fn no_laplace(start: Effects) -> Laplace {
  return Laplace(start, identity(), identity(), 2.0 * UNDEFINED);
}

// Gauss-Newton steps, each kept only if it improves on the best point so far, and shortened if not. It stops once
// a step would gain less than `tolerance` in the objective.
fn approximate(pi: Conditional, start: Effects, most_passes: u32, tolerance: f32) -> Laplace {
  var best = no_laplace(start);
  var direction = Effects();
  var stride = 1.0;
  var gain = 0.0;
  var passes = 0u;
  while (passes < most_passes) {
    passes++;
    let trial = plus(best.mode, stride, direction);
    let derivatives = derivatives_at(pi, trial);
    let objective = guarded(derivatives.misfit + prior_distance(pi.prior, trial));
    if (objective < best.objective) {
      best = laplace_at(pi, trial, derivatives, objective);
      let slope = slope_to_follow(slope_of(pi, trial, derivatives));
      direction = solve(best.factor, slope);
      gain = inner(slope, direction);
      stride = min(2.0 * stride, 1.0);
    } else {
      stride *= 0.25;
    }
    if (stride * gain < tolerance) { break; }
  }
  // The information shows aliased terms only at the very mode, so the last step is taken, though too short to check.
  if (WHITENED && gain < tolerance) { best.mode = plus(best.mode, 1.0, direction); }
  return best;
}

// (u - mode)' Gamma^-1 (u - mode)
fn laplace_distance(laplace: Laplace, u: Effects) -> f32 {
  let whitened = transposed_product(laplace.factor, plus(u, -1.0, laplace.mode));
  return inner(whitened, whitened);
}

// The conditional mode, to the precision that float32 allows.
fn approximate_fully(pi: Conditional, start: Effects) -> Laplace {
  return approximate(pi, start, 100u, 1e-5);
}
