import { describe, expect, test } from "vitest";
import { hasGpu, useEngine } from "../support/engines.ts";
import { dot, generator, normalDensity, pnorm, sequence, sum } from "../support/statistics.ts";
import { run, writeRows } from "../support/studies.ts";
import { byNormalLaw, byQuadrature, expectExactFit } from "./likelihood.ts";

const cpu = useEngine("cpu");

async function fitOf(rows, model, method = {}, engine = cpu.engine) {
  const data = { file: writeRows(rows), subject: "id", response: "y" };
  const { replicates } = await run(engine, {
    model: { type: "nlme", ...model },
    data,
    keep: { fits: 0, predictive: 0 },
    methods: { saem: { type: "saem", ...method } },
  });
  return replicates[0];
}

/** Ragged data. `subject` draws what is fixed for one, and returns a function from a time to the rest of its row. */
function simulate(subjects, times, subject) {
  const random = generator(5);
  return sequence(subjects).flatMap((id) => {
    const rowAt = subject(random, id);
    return times.slice(0, times.length - (id % 3)).map((t) => ({ id, t, ...rowAt(t) }));
  });
}

const TIMES = [0.5, 1, 2, 3, 5, 8];
const decay = (t, { A, k, sd_k }, u) => A * Math.exp(-k * Math.exp(sd_k * u) * t);
const DECAY = {
  predict: "A * exp(-k * t)",
  parameters: { A: { value: 3 }, k: { value: 0.1, sd: 1, distribution: "lognormal" } },
};

const ERRORS = {
  additive: { truth: { sigma_additive: 0.4 }, spread: (_, { sigma_additive }) => sigma_additive },
  proportional: { truth: { sigma_proportional: 0.15 }, spread: (f, { sigma_proportional }) => sigma_proportional * f },
  combined: {
    truth: { sigma_additive: 0.3, sigma_proportional: 0.12 },
    spread: (f, { sigma_additive, sigma_proportional }) => Math.hypot(sigma_additive, sigma_proportional * f),
  },
};

function decayCase(kind) {
  const { truth, spread } = ERRORS[kind];
  const rows = simulate(60, TIMES, (random) => {
    const u = random.normal();
    return (t) => {
      const f = decay(t, { A: 10, k: 0.3, sd_k: 0.4 }, u);
      return { y: f + spread(f, truth) * random.normal() };
    };
  });
  const error = Object.fromEntries(Object.keys(truth).map((name) => [name.slice("sigma_".length), 0.5]));
  const density = (row, terms, u) =>
    normalDensity(row.y, decay(row.t, terms, u), spread(decay(row.t, terms, u), terms)) || 0;
  return {
    rows,
    model: { ...DECAY, error },
    names: ["A", "k", "sd_k", ...Object.keys(truth)],
    loglik: byQuadrature(rows, density),
  };
}

describe("one random effect, against quadrature", () => {
  test.each([
    ["additive", {}],
    ["proportional", {}],
    ["combined", {}],
    ["combined", { sampler: "rwm" }],
    ["combined", { sampler: "mala" }],
    ["additive", { batch: 0.25, iterations: [600, 400] }],
  ])("%s error and a parameter with no random effect, with %j", async (kind, method) => {
    const { rows, model, names, loglik } = decayCase(kind);
    expectExactFit(await fitOf(rows, model, method), names, loglik);
  });

  test("exponential error, whose likelihood is that of y and not of log y", async () => {
    const rows = simulate(60, TIMES, (random) => {
      const u = random.normal();
      return (t) => ({ y: decay(t, { A: 10, k: 0.3, sd_k: 0.4 }, u) * Math.exp(0.2 * random.normal()) });
    });
    const density = ({ t, y }, terms, u) =>
      normalDensity(Math.log(y), Math.log(decay(t, terms, u)), terms.sigma_exponential) / y;
    expectExactFit(
      await fitOf(rows, { ...DECAY, error: { exponential: 1 } }),
      ["A", "k", "sd_k", "sigma_exponential"],
      byQuadrature(rows, density),
    );
  });

  const inverted = (rising) => (p) => sequence(60).reduce((x, i) => x + (rising(x) < p ? 1 : -1) * 2 ** (2 - i), 0);

  test.each([
    ["logitnormal", (x) => 1 / (1 + Math.exp(-x))],
    ["probitnormal", pnorm],
  ])("a %s parameter with numeric and categorical covariates", async (distribution, natural) => {
    const link = inverted(natural);
    const share = (row, terms, intercept, u) =>
      natural(intercept + terms.beta_p_age * row.age + (terms[`beta_p_arm_${row.arm}`] ?? 0) + terms.sd_p * u);
    const rows = simulate(60, TIMES, (random, id) => {
      const [own, u] = [
        { age: Math.round(40 + 10 * random.normal()), arm: ["a", "b", "c"][(id % 4) % 3] },
        random.normal(),
      ];
      const p = share(own, { beta_p_age: 0.03, beta_p_arm_b: 0.5, beta_p_arm_c: -0.4, sd_p: 0.5 }, -1.5, u);
      return (t) => ({ ...own, y: p * t + 0.5 * random.normal() });
    });
    const model = {
      predict: "p * t",
      parameters: { p: { value: 0.5, sd: 1, distribution, covariates: { age: 0, arm: 0 } } },
      error: { additive: 1 },
    };
    const exact = byQuadrature(rows, (row, terms, u) =>
      normalDensity(row.y, share(row, terms, terms.intercept, u) * row.t, terms.sigma_additive),
    );
    const names = ["p", "beta_p_age", "beta_p_arm_b", "beta_p_arm_c", "sd_p", "sigma_additive"];
    expectExactFit(await fitOf(rows, model), names, (terms) => exact({ ...terms, intercept: link(terms.p) }));
  });

  test("definitions, a conditional on a label, and a prediction that jumps with the random effect", async () => {
    const f = (row, { level, rise, when, sd_when }, u) =>
      level * (row.sex === "F" ? 0.5 : 1) + (row.t > when + sd_when * u ? rise : 0);
    const rows = simulate(80, sequence(10), (random, id) => {
      const [sex, u] = [id % 2 ? "F" : "M", random.normal()];
      return (t) => ({
        sex,
        y: f({ sex, t }, { level: 4, rise: 2, when: 4, sd_when: 1.5 }, u) + 0.7 * random.normal(),
      });
    });
    const model = {
      define: { base: 'level * ifelse(sex == "F", 0.5, 1)', late: "t > when" },
      predict: "if (late) base + rise else base",
      parameters: { level: { value: 1 }, rise: { value: 1 }, when: { value: 5, sd: 3 } },
      error: { additive: 1 },
    };
    // The likelihood is constant between two times, so the integral is a sum.
    const subjects = sequence(80, (id) => rows.filter((row) => row.id === id));
    const loglik = (terms) => {
      const below = (time) => pnorm((time - terms.when) / terms.sd_when);
      const given = (subject, time) =>
        subject.reduce(
          (product, row) => product * normalDensity(row.y, f(row, { ...terms, when: time }, 0), terms.sigma_additive),
          1,
        );
      return sum(
        subjects.map((subject) =>
          Math.log(
            sum(
              sequence(11, (t) => ((t === 10 ? 1 : below(t)) - (t === 0 ? 0 : below(t - 1))) * given(subject, t - 0.5)),
            ),
          ),
        ),
      );
    };
    expectExactFit(await fitOf(rows, model), ["level", "rise", "when", "sd_when", "sigma_additive"], loglik);
  });
});

describe("linear models, against the normal law", () => {
  /** Effects e0, e1, … on orthogonal waves, each correlated with the next by 0.4. */
  function waves(effects, subjects, length) {
    const basis = (t) => sequence(effects, (p) => Math.cos((Math.PI * p * (t + 0.5)) / length));
    const rows = simulate(subjects, sequence(length), (random) => {
      const shocks = sequence(effects + 1, random.normal);
      const x = sequence(effects, (p) => p + Math.sqrt(0.8) * shocks[p] + Math.sqrt(0.2) * shocks[p + 1]);
      return (t) => ({ y: dot(x, basis(t)) + 0.8 * random.normal() });
    });
    const names = sequence(effects, (p) => `e${p}`);
    const cor = (terms, p, q) => (p === q ? 1 : (terms[`cor_e${Math.min(p, q)}_e${Math.max(p, q)}`] ?? 0));
    const table = sequence(length, basis);
    let [cached, covariance] = [];
    const covarianceOf = (a, b, terms) => {
      if (cached !== terms) {
        const omega = names.map((one, p) =>
          names.map((other, q) => terms[`sd_${one}`] * terms[`sd_${other}`] * cor(terms, p, q)),
        );
        [cached, covariance] = [
          terms,
          table.map((left) =>
            table.map((right) =>
              dot(
                left,
                omega.map((line) => dot(line, right)),
              ),
            ),
          ),
        ];
      }
      return covariance[a.t][b.t];
    };
    const model = {
      predict: names.map((name, p) => `${name} * cos(pi * ${p} * (t + 0.5) / ${length})`).join(" + "),
      parameters: Object.fromEntries(names.map((name) => [name, { value: 1, sd: 2 }])),
      error: { additive: 1 },
    };
    const loglik = byNormalLaw(
      rows,
      ({ t }, terms) =>
        dot(
          names.map((name) => terms[name]),
          table[t],
        ),
      covarianceOf,
    );
    return { rows, model, loglik, names: [...names, ...names.map((name) => `sd_${name}`), "sigma_additive"] };
  }

  const termsOf = (correlations) => Object.keys(correlations).map((pair) => `cor_${pair.replace("~", "_")}`);

  test.each([
    ["a full block", { "e0~e1": 0, "e0~e2": 0, "e1~e2": 0 }, []],
    ["a chain of correlations, which has no closed form", { "e0~e1": 0, "e1~e2": 0 }, []],
    ["a fixed correlation", { "e0~e1": -0.3, "e1~e2": 0 }, ["cor_e0_e1"]],
    ["a fixed sd, mean and error", { "e0~e1": 0 }, ["sd_e0", "e1", "sigma_additive"]],
  ])("%s", async (_, correlations, fixed) => {
    const { rows, model, names, loglik } = waves(3, 80, 7);
    const fit = await fitOf(rows, { ...model, correlations, fixed });
    expectExactFit(
      fit,
      [...names, ...termsOf(correlations)].filter((name) => !fixed.includes(name)),
      loglik,
    );
    const given = { cor_e0_e1: -0.3, sd_e0: 2, e1: 1, sigma_additive: 1 };
    for (const name of fixed) expect(fit[name]).toBe(given[name]);
  });

  test("twelve random effects", async () => {
    const { rows, model, names, loglik } = waves(12, 24, 18);
    expectExactFit(await fitOf(rows, model), names, loglik);
  });

  test("a parameter with no random effect that only differences between subjects reveal", async () => {
    const rows = simulate(50, sequence(12), (random) => {
      const [weight, u] = [Math.round(70 + 10 * random.normal()), random.normal()];
      return () => ({ weight, y: 5 + 0.2 * weight + 3 * u + 0.1 * random.normal() });
    });
    const model = {
      predict: "a + b * weight",
      parameters: { a: { value: 1, sd: 5 }, b: { value: 0 } },
      error: { additive: 1 },
    };
    const loglik = byNormalLaw(
      rows,
      ({ weight }, { a, b }) => a + b * weight,
      (_a, _b, { sd_a }) => sd_a ** 2,
    );
    expectExactFit(await fitOf(rows, model), ["a", "b", "sd_a", "sigma_additive"], loglik);
  });

  describe.skipIf(!hasGpu)("on the gpu engine", () => {
    // The adapter's own workgroup size, which may sum by subgroups, and one that sums through memory.
    const [gpu, wider] = [useEngine("gpu"), useEngine("gpu", { lanes: 16 })];

    test("combined error and a parameter with no random effect", async () => {
      const { rows, model, names, loglik } = decayCase("combined");
      expectExactFit(await fitOf(rows, model, {}, gpu.engine), names, loglik);
    });

    test("a chain of correlations, in a fit large enough to be split over workgroups", async () => {
      const { rows, model, names, loglik } = waves(3, 80, 7);
      const correlations = { "e0~e1": 0, "e1~e2": 0 };
      const method = { chains: 52, iterations: [60, 10], draws: 16 };
      expectExactFit(
        await fitOf(rows, { ...model, correlations }, method, wider.engine),
        [...names, ...termsOf(correlations)],
        loglik,
      );
    });
  });
});
