/** Parameters that move a kink or a jump of the prediction. */

import { expect, test } from "vitest";
import { useEngine } from "../support/engines.ts";
import { dot, generator, mean, pnorm, sequence, sum } from "../support/statistics.ts";
import { column, run, studyOf, where, writeRows } from "../support/studies.ts";

const cpu = useEngine("cpu");

const TIMES = sequence(9);
const stick = (predict) => ({
  type: "nlme",
  predict,
  parameters: { a: { value: 5, sd: 1 }, b: { value: 1 }, knot: { value: 4 } },
  error: { additive: 1 },
});

test.each(["a + b * max(t - knot, 0)", "ifelse(t > knot, a + b * (t - knot), a)"])(
  "%s ends at the highest of its maxima, at a kink or between two",
  async (predict) => {
    const { replicates, fits } = await run(cpu.engine, {
      replicates: 60,
      model: stick(predict),
      design: { subjects: 15, columns: { t: TIMES } },
      methods: { fit: { type: "saem", start: { knot: 2.5 } } },
      keep: { fits: 60 },
    });
    for (const fit of replicates) {
      // The design is balanced, so the best knot is the one that explains most of the mean response by time.
      const means = TIMES.map((x) => mean(column(where(fits, { replicate: fit.replicate, x }), "y")));
      const explained = (knot) => {
        const rise = TIMES.map((t) => Math.max(t - knot, 0));
        const centred = rise.map((value) => value - mean(rise));
        return (15 * sum(centred.map((value, i) => value * means[i])) ** 2) / sum(centred.map((value) => value ** 2));
      };
      const most = Math.max(...sequence(700, (i) => explained(i / 100)));
      expect(fit).toMatchObject({ status: "ok", se_knot: expect.any(Number) });
      expect((most - explained(fit.knot)) / (2 * fit.sigma_additive ** 2)).toBeLessThan(0.25);
    }
  },
);

test.each(["a + ifelse(t > knot, b * t / knot, 0)", "a + b * knot * floor(t / knot)"])(
  "%s jumps, and is refused",
  (predict) => {
    const study = {
      model: stick(predict),
      design: { subjects: 15, columns: { t: TIMES } },
      methods: { fit: { type: "saem" } },
    };
    expect(() => studyOf(study)).toThrow(/knot moves a jump of the prediction.*Give it an sd/);
  },
);

test.each(["additive", "proportional"])("under %s error, a lag is found from far above and below", async (kind) => {
  const random = generator(8);
  const rows = sequence(20).flatMap((id) => {
    const k = 0.15 * Math.exp(0.3 * random.normal());
    const observed = [1, 1.5, 2, 3, 5, 8, 12].map((time) => {
      const f = (6 / (1.5 - k)) * (Math.exp(-k * (time - 0.7)) - Math.exp(-1.5 * (time - 0.7)));
      return { id, time, amt: ".", dv: f + 0.08 * (kind === "additive" ? 1 : f) * random.normal() };
    });
    return [{ id, time: 0, amt: 100, dv: "." }, ...observed];
  });
  const lognormal = (value, sd) => ({ value, sd, distribution: "lognormal" });
  const { replicates } = await run(cpu.engine, {
    model: {
      type: "nlme",
      odes: { depot: "-ka * depot", central: "ka * depot - k * central" },
      doses: { depot: { lag: "lag_time" } },
      predict: "central / V",
      parameters: { ka: lognormal(1), k: lognormal(0.1, 0.3), V: lognormal(20), lag_time: lognormal(1) },
      error: { [kind]: 0.2 },
    },
    data: { file: writeRows(rows) },
    keep: { fits: 0, predictive: 0 },
    methods: Object.fromEntries(
      [0.14, 0.7, 1.2, 2.2, 3.5].map((lag_time) => [lag_time, { type: "saem", start: { lag_time } }]),
    ),
  });
  for (const fit of replicates) {
    expect(fit.status, fit.method).toBe("ok");
    expect(Math.abs(fit.lag_time - 0.7)).toBeLessThan(4 * fit.se_lag_time);
    expect(Math.abs(fit.lag_time - replicates[0].lag_time)).toBeLessThan(0.1 * fit.se_lag_time);
  }
});

test("a random change point has the likelihood that a sum over its intervals gives", async () => {
  const times = sequence(21);
  const { replicates, fits } = await run(cpu.engine, {
    replicates: 6,
    model: {
      type: "nlme",
      predict: "a + ifelse(t > tau, d, 0)",
      parameters: { a: { value: 10, sd: 2 }, d: { value: 5, sd: 1 }, tau: { value: 10, sd: 2 } },
      error: { additive: 1 },
    },
    design: { subjects: 30, columns: { t: times } },
    methods: { fit: { type: "saem" } },
    keep: { fits: 6 },
  });
  for (const { status, replicate, a, d, tau, sd_a, sd_d, sd_tau, sigma_additive: sigma, loglik } of replicates) {
    expect(status).toBe("ok");
    // Given the first time k after the change, the model is linear in its two other effects.
    const density = (y, k) => {
      const [ones, step] = [times.map(() => sd_a / sigma), times.map((t) => ((t >= k) * sd_d) / sigma)];
      const residuals = y.map((value, t) => (value - a - d * (t >= k)) / sigma);
      const [p, q, r] = [1 + dot(ones, ones), dot(ones, step), 1 + dot(step, step)];
      const [u, v, determinant] = [dot(ones, residuals), dot(step, residuals), p * r - q * q];
      const distance = dot(residuals, residuals) - (r * u * u - 2 * q * u * v + p * v * v) / determinant;
      return Math.exp(-distance / 2) / Math.sqrt(determinant * (2 * Math.PI * sigma ** 2) ** times.length);
    };
    const below = (k) => (k < 0 ? 0 : k > 20 ? 1 : pnorm((k - tau) / sd_tau));
    const rows = where(fits, { replicate });
    const exact = [...new Set(column(rows, "subject"))].map((subject) => {
      const y = column(where(rows, { subject }), "y");
      return Math.log(sum(sequence(22, (k) => (below(k) - below(k - 1)) * density(y, k))));
    });
    expect(Math.abs(loglik - sum(exact))).toBeLessThan(4 * 0.04);
  }
});
