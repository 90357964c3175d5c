# The default density estimator against the kernel estimate of SciPy. It needs Python with pandas and SciPy.
replicates: 100
model:
  type: ou
  sigma: 0.0135
  alpha: 0.039
  effect: 0.4 * gamma(shape = 3, scale = 0.08) + 0.6 * gamma(shape = 30, scale = 0.035)
design: { subjects: 240, horizon: 0.3, step: 0.00015 }
methods:
  auto: { type: auto }
  scipy: { type: script, file: against-scipy.py, input: z, options: { bandwidth: scott } }
keep: { curves: 10 }
