model:
  type: ou
  sigma: 0.05
  alpha: 1
  effect: gamma(shape = 25, scale = 0.04)
design: { subjects: 240, horizon: 10, step: 0.005 }
methods:
  adaptive: { type: deconvolution }
  oracle: { type: deconvolution, select: oracle }
