model:
  type: nlme
  odes: { central: -CL / V * central }
  predict: central / V
  parameters: { CL: { value: 2, sd: 1e-9, distribution: lognormal }, V: { value: 10 } }
  error: { additive: 1e-9 }
  doses: { central: { bioavailability: "ifelse(FED == 1, 0.5, 1)" } }
data: { file: crossover-covariate.csv, resample: simulate }
methods: { fit: { type: saem } }
