// The log of P(z - width < Z < z) for a standard normal Z, where the middle of that interval is at most 0.
// Uses formula/functions.wgsl

struct NormalInterval {
  log_mass: f32,
  // Its derivative in z, minus its second, and its derivative in log(width).
  slope: f32,
  bend: f32,
  widening: f32,
}

fn normal_interval(z: f32, width: f32) -> NormalInterval {
  let middle = z - 0.5 * width;
  // Two probabilities this near would cancel, so the density stands in.
  if (width * (1.0 - middle) < 0.05) {
    return NormalInterval(log(0.39894228 * width) - 0.5 * middle * middle, -middle, 1.0, 1.0 + 0.5 * width * middle);
  }
  // Ratios of densities and Mills's ratios stay accurate where the probabilities underflow.
  let density_ratio = exp(width * min(middle, 0.0));
  let share = 1.0 - density_ratio * inverse_mills_ratio(z) / inverse_mills_ratio(z - width);
  let near = inverse_mills_ratio(z) / share;
  let slope = near * (1.0 - density_ratio);
  let widening = width * near * density_ratio;
  let bend = select(clamp(slope * (z + slope) + widening, 0.0, 1.0), 1.0, z < -30.0);
  return NormalInterval(log_pnorm(z) + logarithm(share), slope, bend, widening);
}
