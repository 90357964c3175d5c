model:
  type: nlme
  predict: Ymax + B * 1e-4 * min(dose - Xmax, 0)^2
  parameters:
    Ymax: { value: 9, sd: 1 }
    Xmax: { value: 160, sd: 30 }
    B: { value: -1.3, sd: 0.2 }
  error: { additive: 0.3 }
design: { subjects: 37, columns: { dose: [0, 50, 100, 150, 200, 250] } }
methods:
  saem:
    type: saem
    sampler: rwm
    iterations: [300, 100]
    chains: 2
    inference: false
    start: { Ymax: 8, Xmax: 100, B: -2, sd_Ymax: 2, sd_Xmax: 50, sd_B: 1, sigma_additive: 1 }
