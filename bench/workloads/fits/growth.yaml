model:
  type: nlme
  predict: base + slope * age
  parameters:
    base: { value: 149, sd: 8 }
    slope: { value: 6.5, sd: 1.6 }
  correlations: { base~slope: 0.6 }
  error: { additive: 0.66 }
design: { subjects: 26, columns: { age: [-1, -0.75, -0.5, -0.25, 0, 0.25, 0.5, 0.75, 1] } }
methods:
  fit: { type: saem, start: { base: 140, slope: 5, sd_base: 10, sd_slope: 1, cor_base_slope: 0, sigma_additive: 1 } }
