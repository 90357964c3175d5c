# The constants of the kernel estimator's bandwidth rule. The defaults, 1 and 0.25, are within 0.2% of the least MISE,
# in geometric mean over these laws and sizes.
name: ou-kernel-calibration
seed: 2011
replicates: 200
model: { type: ou, sigma: 0.0135, alpha: 0.039 }
design: { horizon: 0.3, step: 0.00015 }
methods:
  kernel: { type: kernel }
sweep:
  model.effect:
    - gamma(shape = 1.5, scale = 0.25)
    - gamma(shape = 25, scale = 0.04)
    - 0.4 * gamma(shape = 3, scale = 0.08) + 0.6 * gamma(shape = 30, scale = 0.035)
    - 0.7 * normal(0, 0.4) + 0.3 * normal(0, 0.1)
    - uniform(0, 1)
  design.subjects: [50, 240, 1000]
  methods.kernel.kappa1: [0.5, 0.75, 1, 1.25, 2]
  methods.kernel.kappa2: [0.1, 0.25, 0.5, 1]
