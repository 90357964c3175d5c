# `auto` against the talk's estimator and the kernel, over laws, sizes and noise levels.
name: ou-auto-sweep
seed: 2027
replicates: 100
model: { type: ou, alpha: 0.039 }
design: { horizon: 0.3, step: 0.00015 }
methods:
  auto: { type: auto }
  adaptive: { type: deconvolution, delta: 0.02 }
  kernel: { type: kernel }
sweep:
  model.effect:
    - normal(0, 0.2)
    - uniform(0, 1)
    - gamma(shape = 1, scale = 0.3)
    - lognormal(meanlog = -1, sdlog = 0.8)
    - 0.7 * normal(0, 0.4) + 0.3 * normal(0, 0.05)
    - 0.9 * normal(0, 0.1) + 0.1 * normal(0, 1)
    - 0.95 * normal(0, 0.2) + 0.05 * normal(2, 0.05)
    - (normal(0, 0.06) + normal(0.3, 0.06) + normal(0.6, 0.06) + normal(0.9, 0.06) + normal(1.2, 0.06)) / 5
  model.sigma: [0.0135, 0.06]
  design.subjects: [30, 240, 2000]
