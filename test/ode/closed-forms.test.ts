import { expect, test } from "vitest";
import { onEachEngine } from "../support/engines.ts";
import { sequence, simpson, sum } from "../support/statistics.ts";
import { expectAgreement, predict } from "./predict.ts";

const { abs, asin, exp, log, max, min, PI, sin } = Math;

/** What is left at t, under elimination at the rate k, of an input that flows from `start` to `end`. */
const leftOf = (k, t, start, end, input = () => 1) =>
  t > start ? simpson((s) => input(s) * exp(-k * (t - s)), start, min(end, t), 2000) : 0;

const leftOfDaily = (k, t, start, length) =>
  sum(sequence(Math.ceil(t / 24), (day) => leftOf(k, t, 24 * day + start, 24 * day + start + length)));

const filledBy = (input, values, TIME, exact, more = {}) => ({
  odes: { x: `${input} - k * x` },
  initial: { x: "0.01" },
  values,
  data: { TIME, ...more },
  exact: (p, t) => 0.01 * exp(-p.k * t) + exact(p, t),
});

const EPOCH = 1_700_000_000;
const BOLUS = { x: "-k * x" };

/** `exact` gives the prediction from the parameters and the time. */
const CASES = {
  "a pulse whose times are parameters and a column": {
    ...filledBy(
      "ifelse(t > START + tlag & t <= START + tlag + dur, 100, 0)",
      { k: 0.05, tlag: 0.7, dur: 0.02 },
      [1, 42],
      ({ k, tlag, dur }, t) => 100 * leftOf(k, t, 30 + tlag, 30 + tlag + dur),
      { START: [30, 30] },
    ),
    isOnGpu: true,
  },
  "a switch at the very time of a row": filledBy(
    "(t > 2 * T) + (t >= 4 * T)",
    { k: 0.3, T: 1 },
    [1.5, 2, 3, 4, 6],
    ({ k, T }, t) => leftOf(k, t, 2 * T, t) + leftOf(k, t, 4 * T, t),
    { EVID: [0, 2, 0, 2, 0] },
  ),
  "daily pulses made with floor, for two years": filledBy(
    "ifelse(t - tlag - 24 * floor((t - tlag) / 24) < dur, 100, 0)",
    { k: 0.05, tlag: 3, dur: 0.0167 },
    [100, 17480],
    ({ k, tlag, dur }, t) => 100 * leftOfDaily(k, t, tlag, dur),
  ),
  "daily pulses made with sin": {
    ...filledBy("(sin(2 * pi * t / 24) > 1 - a)", { k: 0.05, a: 0.002 }, [100], ({ k, a }, t) => {
      const start = (12 / PI) * asin(1 - a);
      return leftOfDaily(k, t, start, 12 - 2 * start);
    }),
    isOnGpu: true,
  },
  "a pulse made with abs and max, and one with a square": filledBy(
    "max(0, 1 - abs(t - 30) / w) + ((t - 60)^2 < w)",
    { k: 0.02, w: 0.1 },
    [50, 100],
    ({ k, w }, t) =>
      leftOf(k, t, 30 - w, 30 + w, (s) => 1 - abs(s - 30) / w) + leftOf(k, t, 60 - w ** 0.5, 60 + w ** 0.5),
  ),
  "smooth pulses": filledBy(
    "exp(-((t - 30) / w)^2) + expit((t - 70) / w) * expit((70.5 - t) / w) + sin(t / 80)^4000",
    { k: 0.02, w: 0.05 },
    [50, 100, 300],
    ({ k, w }, t) =>
      leftOf(k, t, 29, 31, (s) => exp(-(((s - 30) / w) ** 2))) +
      leftOf(k, t, 68, 72, (s) => 1 / (1 + exp((70 - s) / w)) / (1 + exp((s - 70.5) / w))) +
      leftOf(k, t, 110, 140, (s) => sin(s / 80) ** 4000),
  ),
  "a brief transit input": filledBy("(r * t)^n * exp(-r * t)", { k: 0.01, r: 40, n: 3.5 }, [200], ({ k, r, n }, t) =>
    leftOf(k, t, 0, 1, (s) => (r * s) ** n * exp(-r * s)),
  ),
  "a pulse in seconds since 1970": {
    odes: { x: `(t > ${EPOCH + 30} & t < ${EPOCH + 30} + dur) - k * x` },
    values: { k: 0.01, dur: 2.5 },
    data: { TIME: [EPOCH, EPOCH + 100] },
    exact: ({ k, dur }, t) => leftOf(k, t - EPOCH, 30, 30 + dur),
    isOnGpu: true,
  },
  "the time since a column's, in seconds since 1970": {
    odes: { x: "((t - LAST) / 10)^n / 10" },
    predict: "x * exp(-(t - (LAST + d)) / 10)",
    values: { n: 1.5, d: 3 },
    data: {
      TIME: [0.1, 20.1, 9e3 + 0.7, 9e3 + 20.7].map((t) => EPOCH + t),
      LAST: [0.1, 0.1, 9e3 + 0.7, 9e3 + 0.7].map((t) => EPOCH + t),
      EVID: [3, 0, 3, 0],
    },
    exact: ({ n, d }) => (2 ** (n + 1) / (n + 1)) * exp(d / 10 - 2),
    isOnGpu: true,
  },
  "a state that switches its own rate": {
    odes: { x: "ifelse(x > c, -R, -k * x)" },
    initial: { x: "10" },
    values: { k: 0.5, R: 3, c: 2 },
    data: { TIME: [1, 3, 8] },
    exact: ({ k, R, c }, t) => (t < (10 - c) / R ? 10 - R * t : c * exp(-k * (t - (10 - c) / R))),
    isOnGpu: true,
  },
  "the time that a peak spends over a threshold": {
    odes: { height: "speed", speed: "-2", x: "height > c" },
    initial: { speed: "v" },
    values: { v: 2, c: 0.99 },
    data: { TIME: [50] },
    exact: ({ v, c }) => max(v * v - 4 * c, 0) ** 0.5,
  },
  "lagged, brief infusions in calendar years": {
    odes: BOLUS,
    doses: { x: { lag: "tlag" } },
    values: { k: 2000, tlag: 1e-4 },
    data: { TIME: [2001, 2021, 2021.00011, 2021.0005], AMT: [5, 5, 0, 0], DUR: [2e-5, 2e-5, 0, 0], EVID: [1, 1, 0, 0] },
    exact: ({ k, tlag }, t) => (5 / 2e-5) * leftOf(k, t - 2021, tlag, tlag + 2e-5),
    isOnGpu: true,
  },
  "a brief infusion at a steady state of long intervals": {
    odes: BOLUS,
    values: { k: 0.002 },
    data: { TIME: [0, 1], AMT: [5, 0], DUR: [0.001, 0], SS: [1, 0], II: [672, 0], EVID: [1, 0] },
    exact: ({ k }, t) => (5000 * leftOf(k, t, 0, 0.001)) / (1 - exp(-672 * k)),
  },
  "steady states that add, beside the body's own input": {
    odes: { x: "R - k * x" },
    doses: { x: { lag: "tlag" } },
    values: { k: 0.1, R: 2, tlag: 13 },
    data: { TIME: [0, 12, 14], AMT: [100, 50, 0], SS: [1, 2, 0], II: [24, 24, 0], EVID: [1, 1, 0] },
    exact: ({ k, R, tlag }, t) =>
      R / k + (100 * exp(-k * (t - tlag)) + 50 * exp(-k * (t + 12 - tlag))) / (1 - exp(-24 * k)),
    solvers: ["exact", "adaptive"],
  },
  "a constant infusion at the model's rate": {
    odes: BOLUS,
    doses: { x: { rate: "R" } },
    values: { k: 0.001, R: 2 },
    data: { TIME: [0, 0, 0.5], AMT: [0, 0, 0], SS: [1, 0, 0], RATE: [-1, 0, 0], EVID: [1, 0, 0] },
    exact: ({ k, R }, t) => (R / k) * exp(-k * t),
    solvers: ["exact", "adaptive"],
  },
  "a slow state long after a fast one is spent, and a third at rest": {
    odes: { a: "-ka * a", x: "ka * a - k * x", r: "5 * (100 * (1 - a^h / (1 + a^h)) - r)" },
    predict: "x * r",
    initial: { r: "100" },
    values: { ka: 3, k: 1e-4, h: 0.7 },
    data: { TIME: [0, 500, 17520], AMT: [100, 0, 0], EVID: [1, 0, 0] },
    exact: ({ ka, k }, t) => (1e4 * ka * exp(-k * t)) / (ka - k),
    isOnGpu: true,
  },
  "a guarded root of a state that is spent": {
    odes: { a: "-5 * a", x: "ifelse(a > 0, a^h, 0) - k * x" },
    values: { k: 0.02, h: 0.4 },
    data: { TIME: [0, 24, 100], AMT: [100, 0, 0], EVID: [1, 0, 0] },
    exact: ({ k, h }, t) => (100 ** h * (exp(-k * t) - exp(-5 * h * t))) / (5 * h - k),
  },
  "an effect written with a quotient that overflows": {
    odes: { a: "-5 * a", x: "-k * x * (1 + 1 / (1 + (c / a)^h))" },
    initial: { x: "1" },
    values: { k: 0.05, c: 2, h: 1.5 },
    data: { TIME: [1, 30], AMT: [100, 0], EVID: [1, 0] },
    exact: ({ k, c, h }, t) => exp(-k * (t + log(1 + (100 / c) ** h) / (5 * h))),
  },
};

function expected({ values, data, exact }) {
  const times = data.TIME.filter((_, row) => !data.EVID?.[row]);
  const at = (name, factor) => times.map((t) => exact({ ...values, [name]: values[name] * factor }, t));
  const slopeIn = (name) => at(name, 1 + 1e-6).map((above, i) => (above - at(name, 1 - 1e-6)[i]) / 2e-6);
  return { y: at("", 1), slopes: Object.fromEntries(Object.keys(values).map((name) => [name, slopeIn(name)])) };
}

onEachEngine((on, engine) => {
  const names = Object.keys(CASES).filter((name) => engine === "cpu" || CASES[name].isOnGpu);
  test.each(names)("%s: predictions and sensitivities are those of the closed form", async (name) => {
    for (const solver of CASES[name].solvers ?? ["auto"]) {
      const found = await predict(on.engine, { predict: "x", ...CASES[name] }, { solver });
      expect(found.y).not.toContain(-1);
      expectAgreement(found, expected(CASES[name]));
    }
  });
});
