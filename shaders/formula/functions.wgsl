// The functions of users' formulas that WGSL lacks, or does not define everywhere that R does.
// Uses maths/wide.wgsl, maths/finite.wgsl

const SMALLEST_NORMAL = 1.17549435e-38;

// WGSL's log has an absolute error near 1, and no promised value where x is subnormal or infinite.
fn logarithm(x: f32) -> f32 {
  let is_subnormal = x < SMALLEST_NORMAL;
  let far = log(select(x, f32(bitcast<i32>(x)), is_subnormal)) - select(0.0, 103.27893, is_subnormal);
  let d = x - 1.0;
  let near = d * (1.0 + d * (-0.5 + d * (1.0 / 3.0 + d * (-0.25 + d * 0.2))));
  return select(x, select(far, near, abs(d) < 0.04), is_finite(x));
}

// 0^y is 0 for y > 0, as the Hill equation needs at a dose of 0. A negative x is allowed where y is whole.
fn power(x: f32, y: f32) -> f32 {
  let size = select(exp(y * log_or_zero(abs(x))), 0.0, x == 0.0 && y != 0.0);
  return select(size, -size, x < 0.0 && floor(0.5 * y) != 0.5 * y);
}

// These two let derivatives take their limits at 0, where they are multiplied by 0.
fn log_or_zero(x: f32) -> f32 {
  return logarithm(select(1.0, x, x > 0.0));
}

fn reciprocal_or_zero(x: f32) -> f32 {
  let is_normal = abs(x) >= SMALLEST_NORMAL;
  return select(0.0, 1.0 / select(1.0, x, is_normal), is_normal);
}

fn expit(x: f32) -> f32 {
  let small = exp(-abs(x));
  return select(small, 1.0, x > 0.0) / (1.0 + small);
}

// expit(x) - expit(-x), which would cancel near 0.
fn tanh_of_half(x: f32) -> f32 {
  let x2 = x * x;
  return select(2.0 * expit(x) - 1.0, x * (0.5 + x2 * (-1.0 / 24.0 + x2 * (1.0 / 240.0 - x2 * (17.0 / 40320.0)))), x2 < 0.16);
}

// P(Z > |x|) exp(x^2 / 2) for a standard normal Z, from the Chebyshev fit to erfc of Press and others (1992), whose
// relative error is under 1.2e-7.
fn scaled_tail(x: f32) -> f32 {
  const FIT = array(
    0.17087277, -0.82215223, 1.48851587, -1.13520398, 0.27886807, -0.18628806, 0.09678418, 0.37409196, 1.00002368,
    -1.26551223,
  );
  let t = 1.0 / (1.0 + 0.35355339 * abs(x));
  var exponent = 0.0;
  for (var i = 0u; i < 10u; i++) { exponent = exponent * t + FIT[i]; }
  return 0.5 * t * exp(exponent);
}

fn pnorm(x: f32) -> f32 {
  let tail = scaled_tail(x) * exp(-0.5 * x * x);
  return select(tail, 1.0 - tail, x > 0.0);
}

// These two stay accurate where pnorm underflows.
fn log_pnorm(x: f32) -> f32 {
  return log(select(scaled_tail(x), pnorm(x), x > 0.0)) - select(0.5 * x * x, 0.0, x > 0.0);
}

// dnorm(x) / pnorm(x)
fn inverse_mills_ratio(x: f32) -> f32 {
  return 0.39894228 * select(1.0, exp(-0.5 * x * x), x > 0.0) / select(scaled_tail(x), pnorm(x), x > 0.0);
}
