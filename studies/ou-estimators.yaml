# Every estimator on the talk's design, for five laws.
name: ou-estimators
seed: 2014
replicates: 1000
model: { type: ou, sigma: 0.0135, alpha: 0.039 }
design: { subjects: 240, horizon: 0.3, step: 0.00015 }
methods:
  auto: { type: auto }
  adaptive: { type: deconvolution }
  nonnegative: { type: deconvolution, nonnegative: true }
  oracle: { type: deconvolution, select: oracle }
  kernel: { type: kernel }
  gaussian: { type: gaussian }
  comte: { type: comte }
sweep:
  model.effect:
    - gamma(shape = 1.5, scale = 0.25)
    - 0.4 * gamma(shape = 3, scale = 0.08) + 0.6 * gamma(shape = 30, scale = 0.035)
    - normal(mean = 0.278, sd = 0.041)
    - gamma(shape = 25, scale = 0.04)
    - 0.3 * normal(mean = 0, sd = 0.02) + 0.7 * normal(mean = 1, sd = 0.02)
