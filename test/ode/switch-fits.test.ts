import { test } from "vitest";
import { byQuadrature, expectExactFit } from "../nlme/likelihood.ts";
import { useEngine } from "../support/engines.ts";
import { generator, normalDensity, sequence } from "../support/statistics.ts";
import { run, writeRows } from "../support/studies.ts";

const cpu = useEngine("cpu");

test("the start and the length of a pulse are estimated with no random effect, as by the closed form", async () => {
  const left = (t, { k, sd_k, T, dur }, u) => {
    const rate = k * Math.exp(sd_k * u);
    return (20 / rate) * (Math.exp(-rate * Math.max(t - T - dur, 0)) - Math.exp(-rate * Math.max(t - T, 0)));
  };
  const random = generator(6);
  const rows = sequence(20).flatMap((id) => {
    const u = random.normal();
    return [3, 4, 6, 9].map((time) => ({
      id,
      time,
      y: left(time, { k: 0.2, sd_k: 0.3, T: 2.3, dur: 2.4 }, u) + 2 * random.normal(),
    }));
  });
  const parameters = { k: { value: 0.3, sd: 0.5, distribution: "lognormal" }, T: { value: 2 }, dur: { value: 3 } };
  const { replicates } = await run(cpu.engine, {
    model: {
      type: "nlme",
      odes: { x: "20 * (t > T & t < T + dur) - k * x" },
      predict: "x",
      parameters,
      error: { additive: 1 },
    },
    data: { file: writeRows(rows) },
    methods: { saem: { type: "saem" } },
  });
  const density = ({ time, y }, terms, u) => normalDensity(y, left(time, terms, u), terms.sigma_additive);
  expectExactFit(replicates[0], ["k", "T", "dur", "sd_k", "sigma_additive"], byQuadrature(rows, density, 400));
});
