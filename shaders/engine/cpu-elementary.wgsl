// WebAssembly has no elementary functions, so the CPU compiler inlines cpu_NAME for a call of NAME.
// Uses maths/complex.wgsl

// exp(x) = 2^n 2^r with |r| <= 1/2. Results under 2^-126.5 are 0, and those over 2^127.5 are infinite.
fn cpu_exp(x: f32) -> f32 {
  let t = clamp(x * 1.4426950408889634, -127.0, 128.0);
  // Adding 1.5 * 2^23 rounds to an integer, and the 127 more make its last bits the exponent field of 2^n.
  let shifted = t + 12583039.0;
  let r = t - (shifted - 12583039.0);
  let r2 = r * r;
  let fraction = (1.0 + r * 0.693146978) + r2 * ((0.24022242 + r * 0.0555073376) + r2 * (0.00967151798 + r * 0.00132647423));
  return fraction * bitcast<f32>(bitcast<u32>(shifted) << 23u);
}

// log(x) = n log 2 + 2 atanh(s), where x = 2^n m, m is within a factor sqrt(2) of 1, and s = (m - 1) / (m + 1).
// As in WGSL, the result is unspecified unless x is positive, normal and finite.
fn cpu_log(x: f32) -> f32 {
  let n = (bitcast<i32>(x) - 0x3f3504f3) >> 23u;
  let m = bitcast<f32>(bitcast<i32>(x) - (n << 23u));
  let s = (m - 1.0) / (m + 1.0);
  let s2 = s * s;
  return f32(n) * 0.6931471805599453 + s * (2.0 + s2 * (0.666667765 + s2 * (0.399775247 + s2 * 0.298722231)));
}

fn cpu_cos(x: f32) -> f32 {
  return phasor(x).x;
}

fn cpu_sin(x: f32) -> f32 {
  return phasor(x).y;
}
