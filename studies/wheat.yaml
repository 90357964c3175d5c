# Wheat yield against nitrogen, with a quadratic plateau whose knee depends on the soil (Karimi, Lavielle and
# Moulines 2017). It simulates from about the real estimates. With --data yield.csv it fits the real trials.
name: wheat
seed: 2017
model:
  type: nlme
  predict: Ymax + B * min(dose - Xmax, 0)^2
  parameters:
    Ymax: { value: 9.24, sd: 1.18 }
    Xmax: { value: 292, sd: 35, covariates: { soil.nitrogen: -1.2 } }
    B: { value: -8.7e-5, sd: 1.3e-5 }
  error: { additive: 0.29 }
design:
  subjects: 37
  columns:
    dose: [0, 50, 100, 150, 200, 250]
    soil.nitrogen: gamma(shape = 7, scale = 12)
data: { subject: site, response: yield }
methods:
  laplace:
    type: saem
    start:
      {
        Ymax: 8,
        Xmax: 150,
        B: -1e-4,
        beta_Xmax_soil.nitrogen: 0,
        sd_Ymax: 2,
        sd_Xmax: 50,
        sd_B: 1e-4,
        sigma_additive: 1,
      }
