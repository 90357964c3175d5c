# Power to detect that sex changes clearance, by sample size. With no effect, the same tests give their type I error.
name: covariate-power
seed: 2010
replicates: 400
model:
  type: nlme
  odes: { depot: -ka * depot, central: ka * depot - CL / V * central }
  predict: central / V
  parameters:
    ka: { value: 1.5, sd: 0.4, distribution: lognormal }
    V: { value: 32, sd: 0.2, distribution: lognormal }
    CL: { value: 2.7, sd: 0.3, distribution: lognormal, covariates: { female: 0 } }
  error: { proportional: 0.15 }
design:
  subjects: 10
  doses: { amt: 320 }
  columns: { time: [0.5, 2, 8, 24] }
  groups:
    men: { columns: { female: 0 } }
    women: { columns: { female: 1 } }
methods:
  full: { type: saem, start: { beta_CL_female: 0 } }
  reduced:
    type: saem
    start: { beta_CL_female: 0 }
    model: { fixed: [beta_CL_female] }
tests:
  wald: { type: wald, term: beta_CL_female }
  lrt: { type: lrt, full: full, reduced: reduced }
sweep:
  model.parameters.CL.covariates.female: [0, -0.25]
  design.subjects: [10, 20, 40]
