import { expect } from "vitest";
import * as z from "zod";
import { parseTable } from "../../src/data/delimited.ts";
import { Shader } from "../../src/engine/shader.ts";
import { Workspace } from "../../src/engine/workspace.ts";
import { modelCode } from "../../src/models/nlme/code.ts";
import { courseFiles, shortcutsCode } from "../../src/models/nlme/odes/course-code.ts";
import { nlme } from "../../src/sources/nlme/source.ts";
import { largest } from "../support/statistics.ts";

const KERNEL = `
@group(0) @binding(100) var<storage, read_write> output: array<f32>;
@compute @workgroup_size(W)
fn main() {
  let theta = given_theta(0u);
  var course = start_course(means_of(theta, regressors_of(subjects[0].columns)), theta.scales, subjects[0].columns, 0u);
  for (var j = 0u; j < originals[0].rows; j++) {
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
  const source = nlme.plan({ ...z.object(nlme.keys).parse({ model }), seed: 1 }, table);
  const { frame } = source.design;
  const dataSets = source.open(engine);
  await dataSets.draw([{ scenario: source, replicate: 1 }]);
  const { dynamics } = source.model.structure;
  const supplied = {
    ...modelCode(source.model, frame),
    ...shortcutsCode(dynamics, true),
    ...{ DRAWS_COVARIATES: false, SHAPE_OF: source.shapes.map(() => 0), HAS_RARE_FAMILIES: false },
  };
  const shader = Shader.of(["sources/nlme/simulate.wgsl", ...courseFiles(source.model)], supplied, KERNEL);
  const workspace = new Workspace(engine, shader, dataSets.workspace);
  const [{ rows }] = frame.groups;
  const width = source.model.parameters.length + 1;
  workspace.reserve("output", rows * width);
  await workspace.dispatch("main", 1);
  const output = new Float32Array(await workspace.read("output", rows * width));
  const observed = [...Array(rows).keys()].filter((row) => frame.fields.kind[row] > 0);
  const slopes = source.model.parameters.map(({ name }, q) => [
    name,
    observed.map((row) => output[row * width + q + 1]),
  ]);
  return {
    y: observed.map((row) => output[row * width]),
    slopes: Object.fromEntries(slopes),
    isExact: dynamics.isExact,
    compartments: dynamics.compartments,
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
