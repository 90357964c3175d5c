model:
  type: nlme
  predict: top / (1 + exp((mid - day) / scale))
  parameters:
    top: { value: 19, sd: 4 }
    mid: { value: 55, sd: 3 }
    scale: { value: 8.4 }
  error: { additive: 0.9 }
design: { subjects: 48, columns: { day: [14, 21, 28, 35, 42, 49, 56, 63, 70, 77, 84] } }
methods:
  fit: { type: saem, start: { top: 16, mid: 50, scale: 7, sigma_additive: 1.5 } }
