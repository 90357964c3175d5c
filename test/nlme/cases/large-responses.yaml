model:
  type: nlme
  predict: a + b*x
  parameters:
    a: { value: 1000000.0, sd: 1, covariates: { g: 0 } }
    b: { value: 0 }
  error: { additive: 1 }
data: { file: large-responses.csv }
methods: { fit: { type: saem } }
