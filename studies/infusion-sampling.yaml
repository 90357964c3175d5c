# Sparse against rich sampling, for a drug with two compartments that is infused over an hour.
name: infusion-sampling
seed: 7
replicates: 200
model:
  type: nlme
  odes:
    central: -(CL + Q) / V1 * central + Q / V2 * tissue
    tissue: Q / V1 * central - Q / V2 * tissue
  predict: central / V1
  parameters:
    CL: { value: 4, sd: 0.3, distribution: lognormal }
    V1: { value: 10, sd: 0.25, distribution: lognormal }
    Q: { value: 6, distribution: lognormal }
    V2: { value: 40, sd: 0.25, distribution: lognormal }
  error: { proportional: 0.15 }
design:
  doses: { amt: 500, dur: 1 }
  columns: {}
methods:
  saem: { type: saem, start: { CL: 3, V1: 15, Q: 4, V2: 30 } }
sweep:
  # Both designs take 320 samples.
  zip:
    design.subjects: [80, 32]
    design.columns.time:
      - [1, 2, 6, 24]
      - [0.5, 1, 1.5, 2, 3, 4, 8, 12, 24, 36]
