import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { onEachEngine, useEngine } from "../support/engines.ts";
import { expectAgreement, predict } from "./predict.ts";

/** From reference.R. */
const CASES = JSON.parse(readFileSync(new URL("rxode2.json", import.meta.url), "utf8"));

/** Compiling for a software adapter is slow, so it gets cases that between them use every path. */
const ON_GPU = /^(a lagged infusion|steady state with a lag|a stiff|saturable elimination at steady)/;

onEachEngine((on, engine) => {
  const names = Object.keys(CASES).filter((name) => engine === "cpu" || ON_GPU.test(name));
  test.each(names)("%s: predictions and sensitivities agree with rxode2", async (name) => {
    const found = await predict(on.engine, CASES[name]);
    expect(found.isExact).toBe(!CASES[name].nonlinear);
    expectAgreement(found, CASES[name]);
    if (found.isExact && engine === "cpu")
      expectAgreement(await predict(on.engine, CASES[name], { solver: "adaptive" }), CASES[name]);
  });
});

const cpu = useEngine("cpu");

const BOLUS = { odes: { central: "-k * central" }, predict: "central", values: { k: Math.LN2 } };

test.each([
  [undefined, [0, 8, 12]],
  ["dose_first", [8, 8, 12]],
  ["observation_first", [0, 0, 4]],
])("with ties: %s, observations around a dose and at its repeat see %j", async (ties, expected) => {
  const data = { TIME: [0, 0, 0, 1], EVID: [0, 1, 0, 0], AMT: [0, 8, 0, 0], ADDL: [0, 1, 0, 0], II: [0, 1, 0, 0] };
  expect((await predict(cpu.engine, { ...BOLUS, data }, { ties })).y).toEqual(
    expected.map((value) => expect.closeTo(value, 4)),
  );
});

test.each([
  [undefined, 2],
  ["first", 8],
  [1, 4],
])("with t0: %s, a state that starts at 8 is %d at time 2", async (t0, expected) => {
  const { y } = await predict(cpu.engine, { ...BOLUS, initial: { central: 8 }, data: { TIME: [2] } }, { t0 });
  expect(y).toEqual([expect.closeTo(expected, 4)]);
});

test("times far from 0 lose no precision, and may start again after a reset", async () => {
  const data = { TIME: [4e7, 4e7 + 0.5, 0, 1], EVID: [1, 0, 4, 0], AMT: [8, 0, 2, 0] };
  const { y } = await predict(cpu.engine, { ...BOLUS, data });
  expect(y).toEqual([expect.closeTo(8 / Math.SQRT2, 4), expect.closeTo(1, 4)]);
});

test("a solve that needs more steps than it has, or a steady state that is never reached, gives no prediction", async () => {
  expect((await predict(cpu.engine, CASES["a stiff linear system"], { solver: "adaptive", steps: 50 })).y.at(-1)).toBe(
    -1,
  );
  const data = { TIME: [0, 1], EVID: [1, 0], AMT: [8, 0], SS: [1, 0], II: [2, 0] };
  for (const solver of ["exact", "adaptive"])
    expect(
      (await predict(cpu.engine, { ...BOLUS, odes: { central: "k * central / 100" }, data }, { solver })).y,
    ).toEqual([-1]);
});

test("a dose's repeats are dosed as its own record says", async () => {
  const data = { TIME: [0, 0.5, 2], EVID: [1, 0, 0], AMT: [8, 0, 0], ADDL: [1, 0, 0], II: [1, 0, 0], FORM: [1, 0, 0] };
  const { y } = await predict(cpu.engine, {
    ...BOLUS,
    doses: { central: { bioavailability: "FORM * AMT / 16" } },
    data,
  });
  expect(y.at(-1)).toBeCloseTo(4 / 4 + 4 / 2, 4);
});

test("a switch in a formula can start to fill an empty state", async () => {
  const odes = { central: "ifelse(t > 2, 50, 0) - k * central" };
  const { y } = await predict(cpu.engine, { ...BOLUS, odes, data: { TIME: [1, 3, 12] } });
  expect(y.map((value, i) => value / (50 / Math.LN2) - [0, 1 / 2, 1 - 2 ** -10][i])).toEqual(
    Array(3).fill(expect.closeTo(0, 3)),
  );
});
