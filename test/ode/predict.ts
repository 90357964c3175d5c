import { expect } from "vitest";
import * as z from "zod";
import { parseTable } from "../../src/data/delimited.ts";
import { Shader } from "../../src/engine/shader.ts";
import { Workspace } from "../../src/engine/workspace.ts";
import { courseFiles } from "../../src/methods/nlme/course-code.ts";
import { Dataset } from "../../src/methods/nlme/dataset.ts";
import { modelCode } from "../../src/methods/nlme/generate.ts";
import { originOf } from "../../src/methods/nlme/origin.ts";
import { nlmeShape } from "../../src/methods/nlme/schema.ts";
import { largest } from "../support/statistics.ts";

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
export async function predict(engine, { odes, predict, initial, doses, interpolation, values, data }, more = {}) {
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

export function expectAgreement(found, { y, slopes }) {
  expect(found.y).toHaveLength(y.length);
  expect(largest(y.map((value, i) => Math.abs(found.y[i] - value) / (value || 1e-30)))).toBeLessThan(1e-3);
  for (const [name, expected] of Object.entries(slopes)) {
    const gaps = expected.map(
      (slope, i) => Math.abs(found.slopes[name][i] - slope) / (Math.abs(slope) + y[i] || 1e-30),
    );
    expect(largest(gaps), `the derivative in ${name}`).toBeLessThan(3e-3);
  }
}
