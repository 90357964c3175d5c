model:
  type: nlme
  predict: 320 * ka / (V * (ka - CL / V)) * (exp(-CL / V * time) - exp(-ka * time))
  parameters:
    ka: { value: 1.57, sd: 0.6, distribution: lognormal }
    V: { value: 31.5, distribution: lognormal }
    CL: { value: 2.7, sd: 0.26, distribution: lognormal }
  error: { additive: 0.7 }
design: { subjects: 12, columns: { time: [0.25, 0.5, 1, 2, 3.5, 5, 7, 9, 12, 24] } }
methods:
  fit: { type: saem, start: { ka: 1.2, V: 28, CL: 2, sd_ka: 0.5, sd_CL: 0.5, sigma_additive: 1 } }
