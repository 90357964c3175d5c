model:
  type: nlme
  odes:
    depot: -1.1 * depot
    central: 1.1 * depot - 0.06 * central
    effect: kout * (base * (1 - central / (8 * IC50 + central)) - effect)
  initial: { effect: base }
  predict: effect
  parameters:
    base: { value: 96, sd: 0.1, distribution: lognormal }
    kout: { value: 0.055, sd: 0.2, distribution: lognormal }
    IC50: { value: 1.2, sd: 0.4, distribution: lognormal }
  error: { additive: 4 }
design: { subjects: 32, doses: { amt: 100 }, columns: { time: [1, 12, 24, 36, 48, 72, 96, 144] } }
methods:
  fit: { type: saem, start: { base: 85, kout: 0.08, IC50: 2, sigma_additive: 6 } }
