model:
  type: nlme
  odes: { depot: -ka * depot, central: ka * depot - Vmax * central / (Km * V + central) }
  predict: central / V
  parameters:
    ka: { value: 1.2, sd: 0.4, distribution: lognormal }
    V: { value: 30, sd: 0.2, distribution: lognormal }
    Vmax: { value: 18, sd: 0.2, distribution: lognormal }
    Km: { value: 3, sd: 0.2, distribution: lognormal }
  error: { additive: 0.5 }
design:
  subjects: 12
  doses: { amt: 200, addl: 2, ii: 12 }
  columns: { time: [0.5, 1, 2, 6, 11, 26, 30, 36, 44, 50] }
methods:
  saem:
    type: saem
    sampler: rwm
    iterations: [300, 100]
    chains: 5
    inference: false
    start: { ka: 1, V: 25, Vmax: 25, Km: 5, sd_ka: 0.5, sd_V: 0.5, sd_Vmax: 0.5, sd_Km: 0.5, sigma_additive: 1 }
