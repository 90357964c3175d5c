// Numbers of 48 bits, as the sum of a float32 and its rounding error (Dekker 1971). Times need them: in float32,
// seconds since 1970 are 128 apart.
// Uses maths/complex.wgsl

alias Wide = vec2f;

// Numbers that agree to this share differ only by rounding, and count as equal.
const WIDE_TIE = 6e-14;

// Drivers reassociate sums, and so cancel the corrections below, but they do not see through this.
fn rounded(x: f32) -> f32 {
  return max(x, -3.0e38);
}

fn wide(x: f32) -> Wide {
  return Wide(x, 0.0);
}

fn wide_from_parts(large: f32, small: f32) -> Wide {
  let sum = rounded(large + rounded(small));
  return Wide(sum, rounded(small) - rounded(sum - large));
}

fn wide_sum(a: Wide, b: Wide) -> Wide {
  let sum = rounded(a.x + b.x);
  let from_b = rounded(sum - a.x);
  let result = wide_from_parts(sum, rounded(a.x - rounded(sum - from_b)) + rounded(b.x - from_b) + (a.y + b.y));
  return select(result, Wide(), abs(result.x) < WIDE_TIE * abs(a.x));
}

fn wide_difference(a: Wide, b: Wide) -> Wide {
  return wide_sum(a, -b);
}

// Two parts of 12 bits, whose products are exact.
fn halves_of(x: f32) -> vec2f {
  let upper = bitcast<f32>(bitcast<u32>(x) & 0xfffff000u);
  return vec2f(upper, rounded(x - upper));
}

fn wide_product(a: Wide, b: Wide) -> Wide {
  let product = rounded(a.x * b.x);
  let p = halves_of(a.x);
  let q = halves_of(b.x);
  let error = rounded(rounded(rounded(p.x * q.x - product) + p.x * q.y) + p.y * q.x) + p.y * q.y;
  return wide_from_parts(product, error + (a.x * b.y + a.y * b.x));
}

fn wide_quotient(a: Wide, b: Wide) -> Wide {
  let quotient = rounded(a.x / b.x);
  let product = wide_product(b, wide(quotient));
  return wide_from_parts(quotient, (rounded(a.x - product.x) + (a.y - product.y)) / b.x);
}

fn wide_floor(a: Wide) -> f32 {
  let whole = floor(a.x);
  return whole - f32(whole == a.x && a.y < -0.5 * WIDE_TIE * abs(a.x));
}

// Takes off the whole turns first, so that a large angle loses nothing.
fn wide_phasor(angle: Wide) -> vec2f {
  let half_turns = wide_product(angle, Wide(0.31830987334251404, 1.2841276486597053e-8));
  return phasor_of_half_turns(rounded(half_turns.x - 2.0 * round(0.5 * half_turns.x)) + half_turns.y);
}
