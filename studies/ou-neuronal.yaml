# The neuronal analysis of Dion (2014). It simulates the Gaussian law that the talk quotes.
# With --data neuronal.csv.gz it fits the real trajectories, and `ise` is the distance from that law.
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
keep: { curves: 1, criterion: 1, surface: 1 }
grid: { from: 0.05, to: 0.45, points: 201 }
