// Complex numbers as (real, imaginary).

const PI = 3.141592653589793;

fn times(a: vec2f, b: vec2f) -> vec2f {
  return vec2f(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

// exp(i angle), with an absolute error under 3e-7 + 1e-7 |angle|. WGSL promises its own sin and cos only to 2^-11,
// and only on [-pi, pi].
fn phasor(angle: f32) -> vec2f {
  return phasor_of_half_turns(angle * (1.0 / PI));
}

fn phasor_of_half_turns(half_turns: f32) -> vec2f {
  let nearest = round(half_turns);
  let r = half_turns - nearest;
  let r2 = r * r;
  // Minimax polynomials for cos(pi r) and sin(pi r) on |r| <= 1/2.
  let cosine = 1.0 + r2 * (-4.93479552 + r2 * (4.05845132 + r2 * (-1.33209366 + r2 * 0.220080169)));
  let sine = r * (3.14159264 + r2 * (-5.16770968 + r2 * (2.55006972 + r2 * (-0.598242067 + r2 * 0.0775602552))));
  // Adding 1.5 * 2^23 leaves an integer's parity in the last bit.
  let flip = bitcast<u32>(nearest + 12582912.0) << 31u;
  return bitcast<vec2f>(bitcast<vec2u>(vec2f(cosine, sine)) ^ vec2u(flip));
}
