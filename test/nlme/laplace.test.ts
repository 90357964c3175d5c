import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { gaussHermite } from "../../src/maths/quadrature.ts";
import { onEachEngine, useEngine } from "../support/engines.ts";
import { generator, normalDensity, sequence, sum } from "../support/statistics.ts";
import { column, hasShared, reference, run, sharedData, studyOf, where, writeRows } from "../support/studies.ts";
import { byNormalLaw, byQuadrature, expectExactFit } from "./likelihood.ts";

const cpu = useEngine("cpu");

/** From laplace.R. */
const PEERS = JSON.parse(readFileSync(join(import.meta.dirname, "laplace.json"), "utf8"));

const lognormal = (value) => ({ value, sd: 0.5, distribution: "lognormal" });
const decay = (more) => ({
  type: "nlme",
  predict: "A * exp(-k * t)",
  parameters: { A: lognormal(8), k: lognormal(0.5) },
  error: { additive: 1 },
  ...more,
});
const DECAY = { file: join(import.meta.dirname, "decay.csv") };

function expectWithin(share, fit, terms) {
  for (const [term, value] of Object.entries(terms))
    expect(Math.abs(fit[term] - value) / (fit[`se_${term}`] ?? 1), term).toBeLessThan(share);
}

test.each([1, 2, 5, 20, 201])("a Gauss-Hermite rule of %d nodes has the normal law's moments", (nodes) => {
  const rule = gaussHermite(nodes);
  for (let power = 0, moment = 1; power < Math.min(2 * nodes, 30); power += 2, moment *= power - 1)
    expect(sum(rule.map(({ node, weight }) => weight * node ** power)) / moment).toBeCloseTo(1, 9);
});

onEachEngine((on) => {
  test.each([
    ["laplace", "lme4", {}],
    ["focei", "nlmixr2", { correlations: { "A~k": 0 }, error: { additive: 1, proportional: 0.1 } }],
  ])("%s finds what %s finds", async (type, peer, more) => {
    const { replicates } = await run(on.engine, { model: decay(more), data: DECAY, methods: { fit: { type } } });
    expect(replicates[0].status).toBe("ok");
    expectWithin(0.01, replicates[0], PEERS[peer]);
  });

  test("quadrature reaches the exact maximum where one node does not", async () => {
    const { normal } = generator(3);
    const rows = sequence(40, (id) => {
      const k = 0.4 * Math.exp(1.2 * normal());
      return [1, 6].map((t) => ({ id, t, y: 10 * Math.exp(-k * t) + 1.5 * normal() }));
    }).flat();
    const { replicates } = await run(on.engine, {
      model: decay({ parameters: { A: { value: 8 }, k: lognormal(0.5) } }),
      data: { file: writeRows(rows) },
      methods: { one: { type: "laplace" }, many: { type: "laplace", nodes: 41 } },
    });
    const loglik = byQuadrature(rows, ({ t, y }, { A, k, sd_k, sigma_additive }, u) =>
      normalDensity(y, A * Math.exp(-k * Math.exp(sd_k * u) * t), sigma_additive),
    );
    const [one, many] = replicates;
    expectExactFit(many, ["A", "k", "sd_k", "sigma_additive"], loglik);
    expect(many.loglik).toBeCloseTo(loglik(many), 2);
    expect(Math.abs(one.loglik - loglik(one))).toBeGreaterThan(0.1);
  });

  test("a model that is linear in its effects has its exact likelihood, by every method", async () => {
    const { normal } = generator(4);
    const rows = sequence(20, (id) => {
      const [a, b] = [2 + normal(), 5 + 2 * normal()];
      return sequence(3 + (id % 3), (t) => ({ id, t, y: a + b * Math.exp(-0.6 * t) + 0.3 * normal() }));
    }).flat();
    const parameters = { a: { value: 1, sd: 1 }, b: { value: 4, sd: 1 }, k: { value: 1 } };
    const { replicates } = await run(on.engine, {
      model: decay({ predict: "a + b * exp(-k * t)", parameters }),
      data: { file: writeRows(rows) },
      methods: { laplace: { type: "laplace" }, saem: { type: "saem" } },
    });
    const loglik = byNormalLaw(
      rows,
      ({ t }, { a, b, k }) => a + b * Math.exp(-k * t),
      (one, other, { sd_a, sd_b, k }) => sd_a ** 2 + sd_b ** 2 * Math.exp(-k * (one.t + other.t)),
    );
    for (const fit of replicates) {
      expectExactFit(fit, ["a", "b", "k", "sd_a", "sd_b", "sigma_additive"], loglik);
      expect(fit.loglik).toBeCloseTo(loglik(fit), 3);
    }
  });
});

describe.skipIf(!hasShared)("with 15 nodes", () => {
  // The cow's reference is only a lower bound of the maximum.
  const cases = hasShared ? [...reference("hard-fits"), ...reference("nlme")].filter(({ name }) => name !== "cow") : [];
  test.each(cases)("$name is at the maximum", async ({ model, data, terms }) => {
    const { replicates } = await run(cpu.engine, {
      model,
      data: { ...data, file: sharedData(data.file) },
      keep: { fits: 0, predictive: 0, subjects: 0 },
      methods: { fit: { type: "laplace", nodes: 15 } },
    });
    const [fit] = replicates;
    expect(fit.status).toBe("ok");
    for (const [term, { ml, se }] of Object.entries(terms))
      expect(Math.abs(fit[term] - ml) / (se ?? fit[`se_${term}`] ?? 1), term).toBeLessThan(0.02);
  });
});

test("on real data every run is the same, and `focei` is `laplace` with one node", async () => {
  const methods = { laplace: { type: "laplace" }, focei: { type: "focei" } };
  const { replicates } = await run(cpu.engine, { replicates: 3, model: decay(), data: DECAY, methods });
  expect(where(replicates, { status: "ok" })).toHaveLength(6);
  expect(new Set(column(replicates, "k")).size).toBe(1);
});

test.skipIf(!hasShared)("chicks that died young have a second mode, which every run finds", async () => {
  const { replicates } = await run(cpu.engine, {
    replicates: 5,
    model: decay({
      predict: "A / (1 + exp((m - Time) / s))",
      parameters: { A: { ...lognormal(300), sd: 0.3 }, m: { value: 15, sd: 3 }, s: { ...lognormal(7), sd: 0.2 } },
      correlations: { "A~m": 0, "A~s": 0, "m~s": 0 },
      error: { proportional: 0.1 },
    }),
    data: { file: sharedData("chickweight.csv"), subject: "Chick", response: "weight" },
    methods: { saem: { type: "saem" }, focei: { type: "focei" } },
  });
  const [{ loglik_laplace }] = where(replicates, { method: "saem" });
  for (const { loglik } of where(replicates, { method: "focei" })) expect(loglik).toBeGreaterThan(loglik_laplace);
});

test("a random lag, whose likelihood by Laplace has steps, is fitted", async () => {
  const { replicates } = await run(cpu.engine, {
    replicates: 30,
    model: decay({
      predict: "10 * (exp(-k * max(t - tlag, 0)) - exp(-ka * max(t - tlag, 0)))",
      parameters: { k: lognormal(0.1), ka: lognormal(1.5), tlag: { ...lognormal(0.7), sd: 0.3 } },
      error: { additive: 0.1, proportional: 0.1 },
    }),
    design: { subjects: 25, columns: { t: [0.25, 0.5, 0.75, 1, 2, 4, 8, 16] } },
    methods: { focei: { type: "focei", start: { tlag: 0.3, ka: 1 } }, saem: { type: "saem" } },
  });
  expect(new Set(column(replicates, "status"))).toEqual(new Set(["ok"]));
  const exact = where(replicates, { method: "saem" });
  for (const [i, { tlag, sd_tlag }] of where(replicates, { method: "focei" }).entries())
    expectWithin(1.5, exact[i], { tlag, sd_tlag });
});

test("a likelihood ratio is refused between two approximations", () => {
  const study = {
    model: decay(),
    data: DECAY,
    methods: { full: { type: "saem" }, reduced: { type: "focei", model: { fixed: ["k"] } } },
    tests: { rate: { type: "lrt", full: "full", reduced: "reduced" } },
  };
  expect(() => studyOf(study)).toThrow(/full has importance sampling, and reduced has 1 node/);
});

test.each([
  [{ nodes: 0 }, {}, /methods\.fit\.nodes/],
  [
    { nodes: 50 },
    { predict: "A * exp(-k * t) + c", parameters: { ...decay().parameters, c: lognormal(1) } },
    /46 at most/,
  ],
  [{}, { predict: "ifelse(t > k, A, 0)" }, /k moves a jump.*type: saem/],
])("%j on %j is refused", async (method, more, message) => {
  const study = { model: decay(more), data: DECAY, methods: { fit: { type: "laplace", ...method } } };
  await expect(async () => run(cpu.engine, study)).rejects.toThrow(message);
});
