# One compartment with oral absorption. With --data theo.csv it fits the real concentrations.
name: theophylline
seed: 1994
model:
  type: nlme
  define: { k: CL / V }
  predict: Dose * ka / (V * (ka - k)) * (exp(-k * Time) - exp(-ka * Time))
  parameters:
    ka: { value: 1.58, sd: 0.63, distribution: lognormal }
    V: { value: 31.6, sd: 0.13, distribution: lognormal }
    CL: { value: 2.75, sd: 0.27, distribution: lognormal }
  error: { additive: 0.74 }
design:
  subjects: 12
  columns: { Dose: 320, Time: [0.25, 0.5, 1, 2, 3.5, 5, 7, 9, 12, 24] }
data: { subject: Id, response: Concentration }
methods:
  laplace:
    type: saem
    start: { ka: 1, V: 20, CL: 0.5, sd_ka: 1, sd_V: 1, sd_CL: 1, sigma_additive: 1 }
