model:
  type: nlme
  define: { C: A/10 }
  odes:
    A: -k*A
    R: 0.2*(100*(1 - 0.9*C^h/(2^h + C^h)) - R)
  initial: { R: 100 }
  predict: R
  parameters:
    k: { value: 5, sd: 1e-7, distribution: lognormal }
    h: { value: 1.5, distribution: lognormal }
  error: { additive: 1e-6 }
design: { subjects: 2, columns: { time: [1, 4, 12, 24, 72, 168] }, doses: { amt: 100 } }
methods: { fit: { type: saem } }
