/** A small study for each kind of kernel, on which two engines can be compared. */

const densities = (method: string): string => `
model: { type: ou, sigma: 0.0135, alpha: 0.039, effect: "gamma(shape = 25, scale = 0.04)" }
design: { subjects: 240, horizon: 0.3, step: 0.00015 }
methods: { fit: { type: ${method} } }`;

/** Twelve subjects' concentrations after one dose. */
const concentrations = (structure: string, method: string): string => `
model:
  type: nlme
  ${structure}
  parameters:
    V: { value: 30, sd: 0.2, distribution: lognormal }
    CL: { value: 3, sd: 0.3, distribution: lognormal }
  error: { additive: 0.4 }
design:
  subjects: 12
  ${structure.includes("odes") ? "doses: { amt: 300 }" : ""}
  columns: { time: [0.5, 1, 2, 4, 8, 16] }
methods: { fit: { ${method} } }
keep: { traces: 0, subjects: 0, fits: 0, predictive: 0 }`;

const FORMULA = "predict: 300 / V * exp(-CL / V * time)";
const odes = (solver: string): string =>
  `odes: { central: -CL / V * central }\n  solver: ${solver}\n  predict: central / V`;
const alone = (sampler: string): string =>
  `type: saem, sampler: ${sampler}, iterations: [60, 40], chains: 5, refine: never, inference: false`;

export const SAMPLE_STUDIES: Record<string, string> = {
  deconvolution: densities("deconvolution"),
  "kernel density": densities("kernel"),
  "mixture density": densities("auto"),
  "SAEM, random walk": concentrations(FORMULA, alone("rwm")),
  "SAEM, Langevin": concentrations(FORMULA, alone("mala")),
  "SAEM, Laplace and inference": concentrations(FORMULA, "type: saem"),
  MCMC: concentrations(FORMULA, "type: mcmc, burn_in: 100, draws: 500"),
  "exact ODEs": concentrations(odes("exact"), alone("rwm")),
  "adaptive ODEs": concentrations(odes("adaptive"), alone("rwm")),
};
