# Do 95% intervals cover? An Emax model with two arms, a covariate, a correlation and combined error.
name: coverage
seed: 2019
replicates: 2000
model:
  type: nlme
  predict: E0 + Emax * dose / (ED50 + dose)
  parameters:
    E0: { value: 10, sd: 0.3, distribution: lognormal }
    Emax: { value: 50, sd: 0.3, distribution: lognormal, covariates: { weight: 0.01 } }
    ED50: { value: 20, distribution: lognormal, covariates: { group: { rich: 0.3 } } }
  correlations: { E0~Emax: 0.4 }
  error: { additive: 1, proportional: 0.08 }
design:
  columns:
    weight: normal(mean = 0, sd = 10)
  groups:
    sparse: { subjects: 120, columns: { dose: [0, 10, 30, 100] } }
    rich: { subjects: 80, columns: { dose: [0, 0, 5, 10, 30, 100, 200] } }
methods:
  laplace:
    type: saem
    start:
      { E0: 5, Emax: 30, ED50: 50, beta_Emax_weight: 0, beta_ED50_group_rich: 0, cor_E0_Emax: 0, sigma_additive: 3 }
