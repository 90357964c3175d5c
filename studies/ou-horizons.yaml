# The four designs of Dion (2014), each with 2,000 observations. The estimator of Comte, Genon-Catalot and Samson (2013)
# needs a long horizon.
name: ou-horizons
seed: 2014
model: { type: ou, sigma: 0.0135, alpha: 0.039, effect: "gamma(shape = 1.5, scale = 0.25)" }
design: { subjects: 240 }
methods:
  adaptive: { type: deconvolution }
  oracle: { type: deconvolution, select: oracle }
  comte: { type: comte, delta: 0.3 }
  auto: { type: auto }
sweep:
  zip:
    design.horizon: [0.3, 10, 100, 300]
    design.step: [0.00015, 0.005, 0.05, 0.15]
