# The penalty's constant and the collection's step, about the talk's 0.3 and 0.08. The kappas are methods, not a sweep,
# so that they share their transforms.
name: ou-calibration
seed: 2014
replicates: 500
model: { type: ou, sigma: 0.0135, alpha: 0.039 }
design: { subjects: 240, horizon: 0.3, step: 0.00015 }
methods:
  kappa 0.03, delta 0.02: { type: deconvolution, kappa: 0.03, delta: 0.02 }
  kappa 0.1, delta 0.02: { type: deconvolution, kappa: 0.1, delta: 0.02 }
  kappa 0.3, delta 0.02: { type: deconvolution, kappa: 0.3, delta: 0.02 }
  kappa 1, delta 0.02: { type: deconvolution, kappa: 1, delta: 0.02 }
  kappa 0.03, delta 0.08: { type: deconvolution, kappa: 0.03, delta: 0.08 }
  kappa 0.1, delta 0.08: { type: deconvolution, kappa: 0.1, delta: 0.08 }
  kappa 0.3, delta 0.08: { type: deconvolution, kappa: 0.3, delta: 0.08 }
  kappa 1, delta 0.08: { type: deconvolution, kappa: 1, delta: 0.08 }
  kappa 0.03, delta 0.16: { type: deconvolution, kappa: 0.03, delta: 0.16 }
  kappa 0.1, delta 0.16: { type: deconvolution, kappa: 0.1, delta: 0.16 }
  kappa 0.3, delta 0.16: { type: deconvolution, kappa: 0.3, delta: 0.16 }
  kappa 1, delta 0.16: { type: deconvolution, kappa: 1, delta: 0.16 }
sweep:
  model.effect:
    - gamma(shape = 1.5, scale = 0.25)
    - 0.4 * gamma(shape = 3, scale = 0.08) + 0.6 * gamma(shape = 30, scale = 0.035)
    - normal(mean = 0.278, sd = 0.041)
