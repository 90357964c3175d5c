// A compiler may assume that there is no NaN, and fold `x != x` away, so this tests the exponent's bits.
fn is_finite(x: f32) -> bool {
  return (bitcast<u32>(x) & 0x7f800000u) != 0x7f800000u;
}
