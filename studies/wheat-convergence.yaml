# SAEM with the random walk against SAEM with Laplace's proposal, over 100 replicates (Karimi, Lavielle and
# Moulines 2017). traces.arrow has every iteration. With --data yield.csv, these are 100 runs on the real trials.
name: wheat-convergence
seed: 2017
replicates: 100
model:
  type: nlme
  predict: Ymax + B * min(dose - Xmax, 0)^2
  parameters:
    Ymax: { value: 9.24, sd: 1.18 }
    Xmax: { value: 190, sd: 52 }
    B: { value: -8.7e-5, sd: 1.6e-5 }
  error: { additive: 0.29 }
design: { subjects: 37, columns: { dose: [0, 50, 100, 150, 200, 250] } }
data: { subject: site, response: yield }
methods:
  # Both take the classical M-step, so that they differ in their sampler alone.
  rwm: &classical
    type: saem
    sampler: rwm
    iterations: [300, 100]
    chains: 2
    accelerate: false
    inference: false
    start: { Ymax: 8, Xmax: 100, B: -2e-4, sd_Ymax: 2, sd_Xmax: 50, sd_B: 1e-4, sigma_additive: 1 }
  laplace:
    <<: *classical
    sampler: laplace
keep: { traces: 100 }
