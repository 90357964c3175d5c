replicates: 200
model:
  type: nlme
  predict: a + b*x
  parameters:
    a: { value: 1, sd: 1, covariates: { site: { rare: 0 } } }
    b: { value: 0 }
  error: { additive: 1 }
data: { file: absent-level.csv, resample: bootstrap }
methods: { fit: { type: saem } }
