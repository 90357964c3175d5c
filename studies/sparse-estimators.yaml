# Four estimators of a decay curve from three noisy samples a subject.
replicates: 500
model:
  type: nlme
  predict: A * exp(-k * t)
  parameters:
    A: { value: 10, sd: 0.3, distribution: lognormal }
    k: { value: 0.3, sd: 0.8, distribution: lognormal }
  error: { additive: 1 }
design: { subjects: 60, columns: { t: [0.5, 2, 8] } }
methods:
  saem: { type: saem, start: &start { A: 8, k: 0.5 } }
  focei: { type: focei, start: *start }
  quadrature: { type: laplace, nodes: 9, start: *start }
  two_stage: { type: two_stage, start: *start }
