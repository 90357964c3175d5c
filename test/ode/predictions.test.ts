import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import * as z from "zod";
import { parseTable } from "../../src/data/delimited.ts";
import { Shader } from "../../src/engine/shader.ts";
import { Workspace } from "../../src/engine/workspace.ts";
import { Dataset } from "../../src/methods/nlme/dataset.ts";
import { courseFiles, modelCode } from "../../src/methods/nlme/generate.ts";
import { originOf } from "../../src/methods/nlme/origin.ts";
import { nlmeShape } from "../../src/methods/nlme/schema.ts";
import { onEachEngine, useEngine } from "../support/engines.ts";
import { largest } from "../support/statistics.ts";

/** From reference.R. */
const CASES = JSON.parse(readFileSync(new URL("rxode2.json", import.meta.url), "utf8"));

const KERNEL = `const DRAWS_COVARIATES = false;
@group(0) @binding(100) var<storage, read_write> output: array<f32>;
@compute @workgroup_size(W)
fn main() {
  let theta = given_theta();
  var course = start_course(means_of(theta, regressors_of(subjects[0].columns)), theta.scales, subjects[0].columns, 0u);
  for (var j = 0u; j < sources[0].rows; j++) {
    let f = next_prediction(&course, j, row_at(0u, j), ORDERS);
    output[j * ORDERS] = select(-1.0, f.value, f.defined);
    for (var q = 0u; q < Q; q++) { output[j * ORDERS + q + 1u] = f.gradient[q]; }
  }
}`;

/** One subject's predictions, and their derivatives with respect to each parameter's logarithm. */
async function predict(engine, { odes, predict, initial, doses, interpolation, values, data }, more = {}) {
  const parameters = Object.fromEntries(
    Object.entries(values).map(([name, value]) => [name, { value, sd: 0.3, distribution: "lognormal" }]),
  );
  const lines = [1, 2].flatMap((id) =>
    data.TIME.map((_, row) => [id, 1, ...Object.values(data).map((cells) => cells[row])].join()),
  );
  const table = parseTable([["ID", "DV", ...Object.keys(data)].join(), ...lines].join("\n"), "case.csv");
  const model = {
    type: "nlme",
    odes,
    predict,
    initial,
    doses,
    interpolation,
    parameters,
    error: { additive: 1 },
    ...more,
  };
  const origin = originOf(
    { ...z.object(nlmeShape).parse({ model, methods: { fit: { type: "saem" } } }), seed: 1 },
    table,
  );
  const dataset = new Dataset(engine, origin);
  await dataset.draw(Uint32Array.of(1));
  const shader = Shader.of(
    ["nlme/simulate.wgsl", ...courseFiles(origin.model)],
    modelCode(origin.model, origin.frame) + KERNEL,
  );
  const workspace = new Workspace(engine, shader, dataset.workspace);
  const [{ rows }] = origin.frame.groups;
  const width = origin.model.parameters.length + 1;
  workspace.reserve("output", rows * width);
  await workspace.dispatch("main", 1);
  const output = new Float32Array(await workspace.read("output", rows * width));
  const observed = [...Array(rows).keys()].filter((row) => origin.frame.fields.kind[row] > 0);
  const slopes = origin.model.parameters.map(({ name }, q) => [
    name,
    observed.map((row) => output[row * width + q + 1]),
  ]);
  return {
    y: observed.map((row) => output[row * width]),
    slopes: Object.fromEntries(slopes),
    isExact: origin.model.structure.dynamics.isExact,
  };
}

function expectAgreement(found, { y, slopes }) {
  expect(found.y).toHaveLength(y.length);
  expect(largest(y.map((value, i) => Math.abs(found.y[i] - value) / (value || 1e-30)))).toBeLessThan(1e-3);
  for (const [name, expected] of Object.entries(slopes)) {
    const gaps = expected.map(
      (slope, i) => Math.abs(found.slopes[name][i] - slope) / (Math.abs(slope) + y[i] || 1e-30),
    );
    expect(largest(gaps), `the derivative in ${name}`).toBeLessThan(3e-3);
  }
}

/** Compiling for a software adapter is slow, so it gets cases that between them use every path. */
const ON_GPU = /^(a lagged infusion|steady state with a lag|a stiff|saturable elimination at steady)/;

onEachEngine((on, engine) => {
  const names = Object.keys(CASES).filter((name) => engine === "cpu" || ON_GPU.test(name));
  test.each(names)("%s: predictions and sensitivities agree with rxode2", async (name) => {
    const found = await predict(on.engine, CASES[name]);
    expect(found.isExact).toBe(!CASES[name].nonlinear);
    expectAgreement(found, CASES[name]);
    if (found.isExact && !CASES[name].stiff && engine === "cpu")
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
  expect((await predict(cpu.engine, CASES["a stiff linear system"], { solver: "adaptive" })).y.at(-1)).toBe(-1);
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
