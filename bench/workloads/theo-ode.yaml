model:
  type: nlme
  odes: { depot: -ka * depot, central: ka * depot - CL / V * central }
  predict: central / V
  parameters:
    ka: { value: 1.5683, sd: 0.6, distribution: lognormal }
    V: { value: 31.5, sd: 0.13, distribution: lognormal }
    CL: { value: 2.7183, sd: 0.26, distribution: lognormal }
  error: { additive: 0.7 }
design: { subjects: 12, doses: { amt: 320 }, columns: { time: [0.25, 0.5, 1, 2, 3.5, 5, 7, 9, 12, 24] } }
methods:
  saem:
    type: saem
    sampler: rwm
    iterations: [300, 100]
    chains: 5
    inference: false
    start: { ka: 1, V: 20.086, CL: 0.4966, sd_ka: 1, sd_V: 1, sd_CL: 1, sigma_additive: 1 }
