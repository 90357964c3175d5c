model:
  type: nlme
  predict: E0 + Emax * dose / (ED50 + dose)
  parameters:
    E0: { value: 20, sd: 4 }
    Emax: { value: 45, sd: 0.25, distribution: lognormal }
    ED50: { value: 30, sd: 0.5, distribution: lognormal }
  error: { additive: 3 }
design: { subjects: 80, columns: { dose: [0, 10, 25, 50, 100, 300] } }
methods:
  fit: { type: saem, start: { E0: 15, Emax: 35, ED50: 50, sigma_additive: 5 } }
