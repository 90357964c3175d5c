# The mean squared jump distances and autocorrelations of Karimi, Lavielle and Moulines (2017), at the real data's
# maximum-likelihood estimates. With --data yield.csv the chains run on the real trials.
name: wheat-samplers
seed: 2017
replicates: 20
model:
  type: nlme
  predict: Ymax + B * min(dose - Xmax, 0)^2
  parameters:
    Ymax: { value: 9.239, sd: 1.185 }
    Xmax: { value: 190.2, sd: 52.35 }
    B: { value: -8.714e-5, sd: 1.571e-5 }
  error: { additive: 0.29 }
design: { subjects: 37, columns: { dose: [0, 50, 100, 150, 200, 250] } }
data: { subject: site, response: yield }
methods:
  rwm: { type: mcmc, sampler: rwm }
  tuned: { type: mcmc, sampler: tuned }
  mala: { type: mcmc, sampler: mala }
  laplace: { type: mcmc, sampler: laplace }
keep: { autocorrelations: 20 }
