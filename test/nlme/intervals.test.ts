import { expect, test } from "vitest";
import { onEachEngine, runKernel, useEngine } from "../support/engines.ts";
import { generator, largest, normalDensity, pnorm, sequence, simpson } from "../support/statistics.ts";
import { run, writeRows } from "../support/studies.ts";
import { byQuadrature, expectExactFit } from "./likelihood.ts";

onEachEngine((on) => {
  test("a normal interval's log mass and derivatives are those of quadrature, however narrow or far out", async () => {
    const cases = [1e-5, 0.004, 0.06, 1, 8].flatMap((width) =>
      [0, -0.3, -2, -6, -20].map((middle) => [middle + width / 2, width]),
    );
    const body = `let r = normal_interval(input[2u * i], input[2u * i + 1u]);
      ${["log_mass", "slope", "bend", "widening"].map((field, k) => `output[4u * i + ${k}u] = r.${field};`).join("")}`;
    const found = await runKernel(on.engine, {
      files: ["models/nlme/normal-interval.wgsl"],
      body,
      input: cases.flat(),
      count: cases.length,
      words: 4,
    });
    const errors = cases.flatMap(([z, width], i) => {
      const [mass, first, second] = [0, 1, 2].map((n) => simpson((x) => x ** n * normalDensity(x), z - width, z, 4000));
      const mean = first / mass;
      const exact = [Math.log(mass), -mean, 1 - (second / mass - mean ** 2), (width * normalDensity(z - width)) / mass];
      return exact.map((value, k) => Math.abs(found[4 * i + k] - value) / (1 + Math.abs(value)));
    });
    expect(largest(errors)).toBeLessThan(1e-3);
  });
});

const cpu = useEngine("cpu");

test.each([
  ["additive", 0.6],
  ["proportional", 0.25],
  ["exponential", 0.25],
])("responses known only to an interval, with %s error, give the exact fit", async (kind, sigma) => {
  const random = generator(6);
  const scale = kind === "exponential" ? Math.log : (y) => y;
  const lawAt = (t, { A, k, sd_k }, u, size) => {
    const f = A * Math.exp(-k * Math.exp(sd_k * u) * t);
    return [scale(f), kind === "proportional" ? size * f : size];
  };
  const rows = sequence(40).flatMap((id) => {
    const u = random.normal();
    return [0.5, 1, 2, 3, 5].map((t) => {
      const [mean, sd] = lawAt(t, { A: 10, k: 0.3, sd_k: 0.3 }, u, sigma);
      const drawn = mean + sd * random.normal();
      const y = kind === "exponential" ? Math.exp(drawn) : drawn;
      const low = 2 * Math.floor(y / 2);
      return y < 6
        ? { id, t, y: low + 2, cens: 1, limit: low }
        : y < 8
          ? { id, t, y: 6, cens: -1, limit: 8 }
          : { id, t, y, cens: 0, limit: 0 };
    });
  });
  const density = ({ t, y, cens, limit }, terms, u) => {
    const [mean, sd] = lawAt(t, terms, u, terms[`sigma_${kind}`]);
    if (!cens) return normalDensity(scale(y), mean, sd) / (kind === "exponential" ? y : 1) || 0;
    return Math.abs(pnorm((scale(y) - mean) / sd) - pnorm(Math.max((scale(limit) - mean) / sd, -40))) || 0;
  };
  const parameters = { A: { value: 6 }, k: { value: 0.2, sd: 0.8, distribution: "lognormal" } };
  const { replicates } = await run(cpu.engine, {
    model: { type: "nlme", predict: "A * exp(-k * t)", parameters, error: { [kind]: 1 } },
    data: { file: writeRows(rows) },
    methods: { saem: { type: "saem" } },
  });
  expectExactFit(replicates[0], ["A", "k", "sd_k", `sigma_${kind}`], byQuadrature(rows, density, 200));
});
