# A drug that inhibits the making of a marker, with both measured. Concentrations under 0.2 are censored.
name: indirect-response
seed: 1993
model:
  type: nlme
  define: { C: central / V }
  odes:
    depot: -ka * depot
    central: ka * depot - CL * C
    marker: kout * (R0 * IC50 / (IC50 + C) - marker)
  initial: { marker: R0 }
  responses:
    conc: { predict: C, error: { proportional: 0.12 }, lloq: 0.2 }
    effect: { predict: marker, error: { additive: 4 } }
  parameters:
    ka: { value: 1, distribution: lognormal }
    V: { value: 30, sd: 0.2, distribution: lognormal }
    CL: { value: 3, sd: 0.3, distribution: lognormal }
    R0: { value: 100, sd: 0.1, distribution: lognormal }
    kout: { value: 0.2, distribution: lognormal }
    IC50: { value: 1, sd: 0.3, distribution: lognormal }
design:
  subjects: 32
  doses: { amt: 100 }
  columns: { time: [0.5, 1, 2, 4, 8, 12, 24, 36] }
methods:
  saem: { type: saem, start: { V: 25, CL: 4, kout: 0.3, IC50: 2 } }
