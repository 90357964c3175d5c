# A double-well drift in place of -x / alpha, with random starts, and with sigma known or estimated.
name: ou-drift
seed: 2014
model: { type: ou, sigma: 0.2, drift: x - x^3, effect: "0.5 * normal(-0.4, 0.15) + 0.5 * normal(0.4, 0.15)" }
design: { subjects: 200, horizon: 5, step: 0.01, start: "uniform(-1, 1)" }
methods:
  adaptive: { type: deconvolution }
  auto: { type: auto }
  auto, sigma estimated: { type: auto, estimate: [sigma] }
