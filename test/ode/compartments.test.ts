import fc from "fast-check";
import { expect, test } from "vitest";
import { onEachEngine } from "../support/engines.ts";
import { dot, mean, sequence } from "../support/statistics.ts";
import { expectAgreement, predict } from "./predict.ts";

const TIME = [0.01, 0.5, 2, 7, 24];

/** `rates` gives the derivatives of the states in order. A dose of 100 enters the first, at once or over `duration`. */
const SYSTEMS = {
  "one compartment and a depot": {
    odes: { depot: "-ka * depot", central: "ka * depot - k * central" },
    rates: ({ ka, k }, [depot, central]) => [-ka * depot, ka * depot - k * central],
    sizes: [1, true],
    isOnGpu: true,
  },
  "two compartments and an infusion": {
    odes: { central: "-(k + k12) * central + k21 * tissue", tissue: "k12 * central - k21 * tissue" },
    rates: ({ k, k12, k21 }, x) => [dot([-k - k12, k21], x), dot([k12, -k21], x)],
    duration: 1,
    sizes: [2, false],
  },
  "three compartments and a depot": {
    odes: {
      depot: "-ka * depot",
      central: "ka * depot - (k + k12 + k13) * central + k21 * fast + k31 * slow",
      fast: "k12 * central - k21 * fast",
      slow: "k13 * central - k31 * slow",
    },
    rates: ({ ka, k, k12, k21, k13, k31 }, x) =>
      [
        [-ka, 0, 0, 0],
        [ka, -k - k12 - k13, k21, k31],
        [0, k12, -k21, 0],
        [0, k13, 0, -k31],
      ].map((row) => dot(row, x)),
    sizes: [3, true],
    isOnGpu: true,
  },
  "a chain of four": {
    odes: { a: "-ka * a", b: "ka * a - k * b", c: "k * b - k12 * c", central: "k12 * c - k21 * central" },
    rates: ({ ka, k, k12, k21 }, [a, b, c, d]) => [-ka * a, ka * a - k * b, k * b - k12 * c, k12 * c - k21 * d],
    sizes: [3, true],
  },
  "a cycle, whose rates may be complex": {
    odes: { central: "k21 * c - (ka + k) * central", b: "ka * central - k12 * b", c: "k12 * b - k21 * c" },
    rates: ({ ka, k, k12, k21 }, [a, b, c]) => [k21 * c - (ka + k) * a, ka * a - k12 * b, k12 * b - k21 * c],
    sizes: [3, false],
  },
  // Its steps keep a relative error only down to 1e-5 of a peak, so the response has a baseline.
  "a nonlinear response to a linear system": {
    odes: { depot: "-ka * depot", drug: "ka * depot - k * drug", central: "0.1 + drug / (20 + drug) - k12 * central" },
    rates: ({ ka, k, k12 }, [depot, drug, x]) => [
      -ka * depot,
      ka * depot - k * drug,
      0.1 + drug / (20 + drug) - k12 * x,
    ],
    sizes: [1, true],
    isOnGpu: true,
  },
};

/** By the classical Runge-Kutta method in float64, with steps far shorter than any rate's time. */
function solved({ odes, rates, duration }, values) {
  const names = Object.keys(odes);
  let [x, t] = [names.map((_, i) => (i === 0 && !duration ? 100 : 0)), 0];
  const moved = (slopes, h) => x.map((value, i) => value + h * slopes[i]);
  return TIME.map((end) => {
    for (const stop of [Math.max(t, Math.min(end, duration ?? 0)), end]) {
      const [h, inflow] = [(stop - t) / 1000, t < duration ? 100 / duration : 0];
      const slope = (at) => rates(values, at).map((rate, i) => rate + (i === 0 ? inflow : 0));
      for (let step = 0; step < 1000; step++) {
        const stages = [slope(x)];
        for (const share of [0.5, 0.5, 1]) stages.push(slope(moved(stages.at(-1), share * h)));
        x = moved(
          x.map((_, i) => (stages[0][i] + 2 * stages[1][i] + 2 * stages[2][i] + stages[3][i]) / 6),
          h,
        );
      }
      t = stop;
    }
    return x[names.indexOf("central")];
  });
}

// Rates that coincide, nearly coincide, and differ widely.
const rate = fc.oneof(
  fc.constantFrom(0.3, 0.3, 0.3003, 0.33),
  fc.double({ min: -5, max: 0.5, noNaN: true }).map(Math.exp),
);

onEachEngine((on, engine) => {
  const names = Object.keys(SYSTEMS).filter((name) => engine === "cpu" || SYSTEMS[name].isOnGpu);
  test.each(names)("%s: the closed form and its sensitivities agree with fine steps", async (name) => {
    const system = SYSTEMS[name];
    const { odes, duration, sizes } = system;
    const parameters = [
      ...new Set(
        Object.values(odes)
          .join()
          .match(/\bk\w*/g),
      ),
    ];
    const drawn = fc.sample(fc.tuple(...parameters.map(() => rate)), { seed: 1, numRuns: 12 });
    const dose = (first) => [first, ...TIME.map(() => 0)];
    const data = { TIME: [0, ...TIME], EVID: dose(1), AMT: dose(100), RATE: dose(duration ? 100 / duration : 0) };
    for (const numbers of [parameters.map(() => 0.3), ...drawn]) {
      const values = Object.fromEntries(parameters.map((parameter, q) => [parameter, numbers[q]]));
      const slopeIn = (parameter) => {
        const [up, down] = [1e-4, -1e-4].map((h) =>
          solved(system, { ...values, [parameter]: values[parameter] * Math.exp(h) }),
        );
        return [parameter, sequence(TIME.length, (j) => (up[j] - down[j]) / 2e-4)];
      };
      const found = await predict(on.engine, { odes, predict: "central", values, data });
      expect([found.compartments.block.length, found.compartments.depot !== undefined]).toEqual(sizes);
      expectAgreement(found, { y: solved(system, values), slopes: Object.fromEntries(parameters.map(slopeIn)) });
    }
  });

  test.each([0.3, 0.02, 0.004])(
    "the adaptive solver finds the steady state of elimination at the rate %d",
    async (k) => {
      const data = { TIME: [0, 5], EVID: [1, 0], AMT: [8, 0], SS: [1, 0], II: [12, 0] };
      const bolus = { odes: { central: "-k * central" }, predict: "central", values: { k }, data };
      const y = (8 * Math.exp(-5 * k)) / -Math.expm1(-12 * k);
      const slope = -y * k * (5 + 12 / Math.expm1(12 * k));
      expectAgreement(await predict(on.engine, bolus, { solver: "adaptive" }), { y: [y], slopes: { k: [slope] } });
    },
  );

  test("a depot in closed form keeps the balance of a steady state near saturation", async () => {
    // Over a cycle the elimination equals the dose, which at so flat a level gives that level.
    const [Vm, Km, dose] = [20, 4, 230];
    const data = { TIME: [0, ...sequence(48, (j) => (j + 0.5) / 4)], AMT: [dose], EVID: [1], SS: [1], II: [12] };
    for (const cells of Object.values(data)) cells.push(...Array(49 - cells.length).fill(0));
    const odes = { depot: "-ka * depot", central: "ka * depot - Vm * central / (40 * Km + central)" };
    const { y } = await predict(on.engine, { odes, predict: "central / 40", values: { ka: 1, Vm, Km }, data });
    expect(mean(y) / ((Km * dose) / (12 * Vm - dose))).toBeCloseTo(1, 2);
  });
});
