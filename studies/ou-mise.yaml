# The MISE table of Dion (2014). The talk does not name its two laws, so these are our guess.
name: ou-mise
seed: 2014
replicates: 100
model:
  type: ou
  sigma: 0.0135
  alpha: 0.039
  effect: gamma(shape = 1.5, scale = 0.25)
design: { subjects: 240, horizon: 0.3, step: 0.00015 }
methods:
  adaptive: { type: deconvolution, kappa: 0.3, delta: 0.08 }
  oracle: { type: deconvolution, select: oracle }
sweep:
  model.effect:
    - gamma(shape = 1.5, scale = 0.25)
    - 0.4 * gamma(shape = 3, scale = 0.08) + 0.6 * gamma(shape = 30, scale = 0.035)
keep: { curves: 25 }
grid: { from: 0, to: 2, points: 201 }
