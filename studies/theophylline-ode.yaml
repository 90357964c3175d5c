# Theophylline as ODEs with a dose record. With --data it fits a file in NONMEM's layout: ID, TIME, AMT and DV.
name: theophylline-ode
seed: 1994
model:
  type: nlme
  odes: { depot: -ka * depot, central: ka * depot - CL / V * central }
  predict: central / V
  parameters:
    ka: { value: 1.58, sd: 0.63, distribution: lognormal }
    V: { value: 31.6, sd: 0.13, distribution: lognormal }
    CL: { value: 2.75, sd: 0.27, distribution: lognormal }
  error: { additive: 0.74 }
design:
  subjects: 12
  doses: { amt: 320 }
  columns: { time: [0.25, 0.5, 1, 2, 3.5, 5, 7, 9, 12, 24] }
methods:
  laplace:
    type: saem
    start: { ka: 1, V: 20, CL: 0.5, sd_ka: 1, sd_V: 1, sd_CL: 1, sigma_additive: 1 }
