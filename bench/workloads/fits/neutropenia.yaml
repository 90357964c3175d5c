model:
  type: nlme
  define:
    ktr: 4 / MTT
  odes:
    central: -0.5 * central - 0.3 * central + 0.1 * tissue
    tissue: 0.3 * central - 0.1 * tissue
    prol: ktr * prol * ((1 - slope * central / 40) * (base / circ)^gam - 1)
    t1: ktr * (prol - t1)
    t2: ktr * (t1 - t2)
    t3: ktr * (t2 - t3)
    circ: ktr * (t3 - circ)
  initial: { prol: base, t1: base, t2: base, t3: base, circ: base }
  predict: circ
  parameters:
    base: { value: 5, sd: 0.3, distribution: lognormal }
    MTT: { value: 110, sd: 0.2, distribution: lognormal }
    slope: { value: 6, sd: 0.35, distribution: lognormal }
    gam: { value: 0.16, distribution: lognormal }
  error: { proportional: 0.2 }
design: { subjects: 45, doses: { amt: 150 }, columns: { time: [24, 96, 168, 216, 264, 336, 408, 504] } }
methods:
  fit: { type: saem, start: { base: 6, MTT: 125, slope: 5, gam: 0.2, sigma_proportional: 0.3 } }
