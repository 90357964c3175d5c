# SAEM against nlme() of R, on a logistic growth curve. It needs Rscript.
replicates: 200
model:
  type: nlme
  predict: top / (1 + exp((mid - day) / scale))
  parameters:
    top: { value: 20, sd: 4 }
    mid: { value: 50, sd: 8 }
    scale: { value: 8 }
  error: { additive: 1.5 }
design: { subjects: 30, columns: { day: [20, 35, 50, 65, 80] } }
methods:
  saem: { type: saem, start: &start { top: 18, mid: 45, scale: 10 } }
  nlme: { type: script, file: against-nlme.R, options: { start: *start } }
