// Random numbers. Every draw is a function of the study's key and of what the draw is for, so no result depends
// on batches, threads or other methods.
// Uses maths/complex.wgsl

// Threefry-4x32 with 13 rounds (Salmon, Moraes, Dror and Shaw 2011): 128 random bits for each counter.
fn threefry(key: vec4u, counter: vec4u) -> vec4u {
  const FIRST_ROTATION = array(10u, 11u, 13u, 23u, 6u, 17u, 25u, 18u);
  const SECOND_ROTATION = array(26u, 21u, 27u, 5u, 20u, 11u, 10u, 20u);
  let words = array(key.x, key.y, key.z, key.w, 0x1bd11bdau ^ key.x ^ key.y ^ key.z ^ key.w);
  var x = counter + key;
  for (var i = 0u; i < 13u; i++) {
    let sums = x.xz + x.yw;
    let mixed = vec2u(rotate(x.y, FIRST_ROTATION[i % 8u]), rotate(x.w, SECOND_ROTATION[i % 8u])) ^ sums;
    x = vec4u(sums.x, mixed.y, sums.y, mixed.x);
    if (i % 4u == 3u) {
      let n = i / 4u + 1u;
      x += vec4u(words[n % 5u], words[(n + 1u) % 5u], words[(n + 2u) % 5u], words[(n + 3u) % 5u] + n);
    }
  }
  return x.xwzy;
}

fn rotate(x: u32, bits: u32) -> u32 {
  return (x << bits) | (x >> (32u - bits));
}

// A sequence of draws: xoshiro128+ (Blackman and Vigna 2021), which costs a quarter as much a word as Threefry.
alias Stream = vec4u;

fn open_stream(key: vec4u, purpose: u32, replicate: u32, subject: u32, chain: u32) -> Stream {
  return threefry(key, vec4u(purpose, replicate, subject, chain));
}

fn next_bits(stream: ptr<function, Stream>) -> u32 {
  let s = *stream;
  let mixed = s.zw ^ s.xy;
  *stream = vec4u(s.xy ^ mixed.yx, mixed.x ^ (s.y << 9u), rotate(mixed.y, 11u));
  return s.x + s.w;
}

// On (0, 1]. Values near 0 keep 31 bits, which takes normal draws out to 6.6 standard deviations.
fn uniform_from(bits: u32) -> f32 {
  return (f32(i32(bits >> 1u)) + 0.5) * (1.0 / 2147483648.0);
}

// Two independent standard normals, by Box and Muller's transform.
fn normals_from(bits: vec2u) -> vec2f {
  // A GPU's log may be slightly positive at 1.
  let radius = sqrt(max(-2.0 * log(uniform_from(bits.x)), 0.0));
  let angle = f32(bitcast<i32>(bits.y)) * (PI / 2147483648.0);
  return radius * vec2f(cos(angle), sin(angle));
}

fn draw_uniform(stream: ptr<function, Stream>) -> f32 {
  return uniform_from(next_bits(stream));
}

// A whole number under `count`. The top bits are used, since the lowest of xoshiro128+ are weak.
fn draw_below(stream: ptr<function, Stream>, count: u32) -> u32 {
  let bucket = 0xffffffffu / count;
  var value = count;
  while (value >= count) { value = next_bits(stream) / bucket; }
  return value;
}

fn draw_normals(stream: ptr<function, Stream>) -> vec2f {
  return normals_from(vec2u(next_bits(stream), next_bits(stream)));
}

// Gamma(shape, 1), by Marsaglia and Tsang's rejection method (2000), which accepts over 95% of its tries.
fn draw_gamma(stream: ptr<function, Stream>, shape: f32) -> f32 {
  // Gamma(a) is Gamma(a + 1) U^(1/a), which covers shapes under 1.
  let boost = select(1.0, exp(log(draw_uniform(stream)) / shape), shape < 1.0);
  let d = select(shape, shape + 1.0, shape < 1.0) - 1.0 / 3.0;
  var v = 1.0;
  loop {
    let x = draw_normals(stream).x;
    let e = x / sqrt(9.0 * d);
    let root = max(1.0 + e, 1e-10);
    v = root * root * root;
    // log of the acceptance ratio, x^2/2 + d (1 - v + log v). Its first three orders in e cancel exactly.
    let series = -3.0 * e * e * e * e * (0.25 - e * (0.2 - e * (1.0 / 6.0 - e / 7.0)));
    let direct = 4.5 * e * e + 1.0 - v + 3.0 * log(root);
    if (log(draw_uniform(stream)) < d * select(direct, series, abs(e) < 0.1)) { break; }
  }
  return d * v * boost;
}
