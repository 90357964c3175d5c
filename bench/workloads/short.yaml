model:
  type: ou
  sigma: 0.0135
  alpha: 0.039
  effect: gamma(shape = 25, scale = 0.04)
design: { subjects: 240, horizon: 0.3, step: 0.00015 }
methods:
  adaptive: { type: deconvolution }
  oracle: { type: deconvolution, select: oracle }
