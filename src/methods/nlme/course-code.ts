/** The WGSL that takes a subject from row to row: its prediction and, under ODEs, their formulas. */

import { constants, floatLiteral } from "../../engine/shader.ts";
import { asCondition, asNumber, emitNodes } from "../../formula/emit.ts";
import type { Node } from "../../formula/graph.ts";
import type { Dynamics } from "./dynamics.ts";
import type { Frame } from "./frame.ts";
import type { Model } from "./model.ts";

export function predictionCode({ structure }: Model, frame: Frame): string {
  const { value, defined, gradient, dynamics } = structure;
  const moment = dynamics ? MOMENT : "x: Parameters, subject: SubjectColumns, row: Row";
  return `${dynamics ? dynamicsCode(dynamics) : ""}
fn predict(${moment}) -> Prediction {
${frame.dosing && !dynamics ? "  let time = row[CLOCK];\n" : ""}${emitNodes([value, defined, ...gradient])}  return Prediction(${asNumber(value)}, ${asCondition(defined)}, Parameters(${gradient.map(asNumber).join(", ")}));
}
`;
}

/** What a formula under ODEs may read. */
const MOMENT = "x: Parameters, subject: SubjectColumns, row: Row, time: f32, y: State";

/** The files that take a subject from row to row. */
export const courseFiles = ({ structure: { dynamics } }: Model): string[] =>
  dynamics ? ["ode/course.wgsl", dynamics.isExact ? "ode/exact.wgsl" : "ode/adaptive.wgsl"] : ["nlme/direct.wgsl"];

function dynamicsCode(dynamics: Dynamics): string {
  const { states, initial, rates, dosing, coefficients, tolerance, steps } = dynamics;
  const list = (nodes: Node[]): string => `array(${nodes.map(asNumber).join(", ")})`;
  const withSensitivities = (name: string, nodes: Node[], defined = dynamics.domainOf(nodes)): string => {
    const tangents = dynamics.tangents(nodes);
    const type = `array<array<f32, ${nodes.length}>, ORDERS>`;
    return `
fn ${name}(${MOMENT}, defined: ptr<function, bool>, orders: u32) -> ${type} {
${emitNodes([defined, ...nodes])}  *defined &= ${asCondition(defined)};
  var result = ${type}();
  result[0] = ${list(nodes)};
  if (orders > VALUE) {
${emitNodes(tangents.flat())}${tangents.map((each, q) => `  result[${q + 1}] = ${list(each)};\n`).join("")}  }
  return result;
}
`;
  };
  return [
    constants({ N: states.length, MOST_STEPS: steps, ...dynamics.flags }),
    `const TOLERANCE = ${floatLiteral(tolerance)};\n`,
    withSensitivities("initial_state", initial),
    withSensitivities("rates_of", rates),
    withSensitivities("dosing_of", dosing),
    coefficients ? withSensitivities("coefficients_of", coefficients, dynamics.domainOf(rates)) : "",
  ].join("");
}
