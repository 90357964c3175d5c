model:
  type: nlme
  odes:
    central: -(CL + Q2 + Q3) / V * central + Q2 / V2 * fast + Q3 / V3 * slow
    fast: Q2 / V * central - Q2 / V2 * fast
    slow: Q3 / V * central - Q3 / V3 * slow
  predict: central / V
  parameters:
    CL: { value: 1.9, sd: 0.25, distribution: lognormal }
    V: { value: 6, sd: 0.3, distribution: lognormal }
    Q2: { value: 1.3, distribution: lognormal }
    V2: { value: 20, sd: 0.3, distribution: lognormal }
    Q3: { value: 0.8, distribution: lognormal }
    V3: { value: 200, distribution: lognormal }
  error: { proportional: 0.12 }
design:
  subjects: 40
  doses: { amt: 150, rate: 15 }
  columns: { time: [2, 5, 9, 12, 15, 20, 30, 45, 60, 120, 240, 480] }
methods:
  fit: { type: saem, start: { CL: 1.5, V: 8, Q2: 1, V2: 25, Q3: 1, V3: 150, sigma_proportional: 0.2 } }
