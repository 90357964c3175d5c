// Levenberg and Marquardt's step in all Q parameters, for fits that have no prior to steady them.
// Uses methods/conditional/conditional.wgsl, lanes.wgsl

// Solves (curvature + damping × its diagonal) step = gradient, by elimination in the lower triangle.
fn damped_step(curvature: Curvature, gradient: Parameters, damping: f32) -> Parameters {
  var matrix = curvature;
  var step = gradient;
  for (var q = 0u; q < Q; q++) { matrix[q][q] = matrix[q][q] * (1.0 + damping) + 1e-30; }
  for (var q = 0u; q < Q; q++) {
    for (var i = q + 1u; i < Q; i++) {
      let multiple = matrix[i][q] / matrix[q][q];
      step[i] -= multiple * step[q];
      for (var j = q + 1u; j <= i; j++) { matrix[i][j] -= multiple * matrix[j][q]; }
    }
  }
  for (var n = 1u; n <= Q; n++) {
    let q = Q - n;
    for (var i = q + 1u; i < Q; i++) { step[q] -= matrix[i][q] * step[i]; }
    step[q] /= matrix[q][q];
  }
  return step;
}

// The change in parameter q for a step of so many of its scales. A logarithm moves by at most 1.
fn change_for(theta: Theta, q: u32, step: f32) -> f32 {
  let longest = select(LARGEST, 1.0, TRANSFORMED[q]);
  return clamp(step * theta.scales[q], -longest, longest);
}
