# Saturable elimination under repeated doses, in two arms. The higher dose is what tells Vmax from Km.
name: michaelis-menten
seed: 1913
model:
  type: nlme
  define: { C: central / V }
  odes:
    depot: -ka * depot
    central: ka * depot - Vmax * C / (Km + C)
  predict: C
  parameters:
    ka: { value: 1.2, sd: 0.4, distribution: lognormal }
    V: { value: 30, sd: 0.2, distribution: lognormal }
    Vmax: { value: 18, sd: 0.2, distribution: lognormal }
    Km: { value: 3, distribution: lognormal }
  error: { proportional: 0.1 }
design:
  subjects: 15
  columns: { time: [0.5, 1, 2, 6, 11, 26, 30, 36, 44] }
  groups:
    low: { doses: { amt: 100, addl: 2, ii: 12 } }
    high: { doses: { amt: 250, addl: 2, ii: 12 } }
methods:
  saem: { type: saem, start: { ka: 1, V: 25, Vmax: 25, Km: 5 } }
