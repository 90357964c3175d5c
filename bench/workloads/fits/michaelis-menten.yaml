model:
  type: nlme
  odes: { depot: -ka * depot, central: ka * depot - Vmax * central / (Km * V + central) }
  predict: central / V
  parameters:
    ka: { value: 1.2, sd: 0.4, distribution: lognormal }
    V: { value: 30, sd: 0.2, distribution: lognormal }
    Vmax: { value: 18, sd: 0.2, distribution: lognormal }
    Km: { value: 3, distribution: lognormal }
  error: { additive: 0.5 }
design:
  subjects: 30
  doses: { amt: 200, addl: 2, ii: 12 }
  columns: { time: [0.5, 1, 2, 6, 11, 26, 30, 36, 44, 50] }
methods:
  fit: { type: saem, start: { ka: 1, V: 25, Vmax: 25, Km: 5, sigma_additive: 1 } }
