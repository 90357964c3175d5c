# The figure of Dion (2014): 25 estimates over the true density, in curves.arrow.
name: ou-curves
seed: 2014
replicates: 25
model: { type: ou, sigma: 0.0135, alpha: 0.039 }
design: { subjects: 240, horizon: 0.3, step: 0.00015 }
methods:
  adaptive: { type: deconvolution }
  auto: { type: auto }
sweep:
  model.effect:
    - gamma(shape = 1.5, scale = 0.25)
    - 0.4 * gamma(shape = 3, scale = 0.08) + 0.6 * gamma(shape = 30, scale = 0.035)
keep: { curves: 25, criterion: 1, paths: 1 }
grid: { from: -0.25, to: 2, points: 226 }
