# The neuronal analysis of Dion (2014). With --data neuronal.csv.gz it fits the real trajectories, with bootstrap bands,
# and `ise` is the distance from the Gaussian law that the talk quotes. As shipped, it simulates from that law.
name: ou-neuronal
seed: 2014
model:
  type: ou
  sigma: 0.0135
  alpha: 0.039
  effect: normal(mean = 0.278, sd = 0.041)
design: { subjects: 240, horizon: 0.3, step: 0.00015 }
data: { start: 0 }
methods:
  adaptive: { type: deconvolution }
  kernel: { type: kernel }
  auto: { type: auto }
  gaussian: { type: gaussian }
  normal: { type: law, law: "normal(mean = 0.278, sd = 0.041)" }
  gamma: { type: law, law: "gamma(shape = 46.3, scale = 0.006)" }
keep: { curves: 1, criterion: 1, surface: 1 }
grid: { from: 0.05, to: 0.45, points: 201 }
bands: { resamples: 500 }
