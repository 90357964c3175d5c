model:
  type: nlme
  predict: A * exp(-a * time) + B * exp(-b * time)
  parameters:
    A: { value: 2.8, sd: 0.25, distribution: lognormal }
    a: { value: 2.2, sd: 0.2, distribution: lognormal }
    B: { value: 0.5, sd: 0.3, distribution: lognormal }
    b: { value: 0.27, distribution: lognormal }
  error: { proportional: 0.1 }
design: { subjects: 24, columns: { time: [0.25, 0.5, 0.75, 1, 1.25, 2, 3, 4, 5, 6, 8] } }
methods:
  fit: { type: saem, start: { A: 2, a: 1.5, B: 0.4, b: 0.2, sigma_proportional: 0.2 } }
