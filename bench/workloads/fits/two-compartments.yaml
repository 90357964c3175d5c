model:
  type: nlme
  odes:
    depot: -ka * depot
    central: ka * depot - (CL + Q) / V * central + Q / Vp * tissue
    tissue: Q / V * central - Q / Vp * tissue
  predict: central / V
  parameters:
    ka: { value: 1.5, sd: 0.3, distribution: lognormal }
    CL: { value: 4, sd: 0.3, distribution: lognormal }
    V: { value: 40, sd: 0.25, distribution: lognormal }
    Q: { value: 8, distribution: lognormal }
    Vp: { value: 80, sd: 0.3, distribution: lognormal }
  error: { proportional: 0.15 }
design: { subjects: 120, doses: { amt: 500 }, columns: { time: [0.25, 0.5, 1, 2, 3, 4, 6, 8, 12, 24, 48, 72] } }
methods:
  fit: { type: saem, start: { ka: 1.2, CL: 5, V: 50, Q: 6, Vp: 60, sigma_proportional: 0.2 } }
