/** The WGSL that takes a subject from row to row: its prediction and, under ODEs, their formulas. */

import { constants, floatLiteral } from "../../engine/shader.ts";
import { asCondition, asNumber, emitNodes, type Spelling, statement } from "../../formula/emit.ts";
import { isLogical, type Node } from "../../formula/graph.ts";
import { wideSpelling } from "../../formula/wide.ts";
import type { Dynamics } from "./dynamics.ts";
import type { Frame } from "./frame.ts";
import type { Model } from "./model.ts";
import { wideColumn } from "./time-columns.ts";

/** What a formula under ODEs may read. */
const MOMENT = "x: Parameters, subject: SubjectColumns, row: Row, clock: Wide, y: State";
const TIME = "  let time = clock.x;\n";

export function predictionCode({ structure }: Model, frame: Frame): string {
  const { value, defined, gradient, dynamics, graph } = structure;
  const moment = dynamics ? MOMENT : "x: Parameters, subject: SubjectColumns, row: Row";
  const clock = dynamics ? TIME : frame.dosing ? `  let clock = clock_of(row);\n${TIME}` : "";
  const spell = frame.dosing && spellingAtRows([value], graph.input("time"), frame);
  return `${dynamics ? dynamicsCode(dynamics, frame) : ""}
fn predict(${moment}) -> Prediction {
${clock}${emitNodes([value, defined, ...gradient], spell)}  return Prediction(${asNumber(value)}, ${asCondition(defined)}, Parameters(${gradient.map(asNumber).join(", ")}));
}
`;
}

/** The files that take a subject from row to row. */
export const courseFiles = ({ structure: { dynamics } }: Model): string[] =>
  dynamics ? ["ode/course.wgsl", dynamics.isExact ? "ode/exact.wgsl" : "ode/adaptive.wgsl"] : ["nlme/direct.wgsl"];

/**
 * A parameter is a float32, so a row's time equals a formula of one only if both are rounded alike. Where times are too
 * large for that, they still equal the parameter itself.
 */
const spellingAtRows = (roots: Node[], time: Node, frame: Frame): Spelling =>
  wideSpelling(roots, time, (input) => {
    const isParameter = input.operation === "input" && input.code.startsWith("x[");
    if (!isParameter || !frame.dosing?.hasLargeTimes) return wideColumn(input, frame);
    return `select(wide(${asNumber(input)}), clock, ${asNumber(input)} == time)`;
  });

const list = (nodes: Node[]): string => `array(${nodes.map(asNumber).join(", ")})`;

function dynamicsCode(dynamics: Dynamics, frame: Frame): string {
  const { states, initial, rates, dosing, coefficients, switches, time, tolerance, steps } = dynamics;
  const allSwitches = [...switches.time, ...switches.state];
  const roots = [...rates, ...allSwitches.flatMap(({ mode, gap }) => [mode, gap ?? mode])];
  const betweenRows = wideSpelling(roots, time, (input) =>
    dynamics.inputs.includes(input) ? undefined : (wideColumn(input, frame) ?? `wide(${asNumber(input)})`),
  );
  const withModes: Spelling = (node) => {
    const s = switches.time.findIndex(({ mode, gap }) => gap && mode === node);
    return s < 0 ? betweenRows(node) : statement(node, `modes[${s}]${isLogical(node) ? " != 0.0" : ""}`);
  };

  const withSensitivities = (name: string, nodes: Node[], spell?: Spelling, more = "", checked = nodes): string => {
    const [defined, tangents] = [dynamics.domainOf(checked), dynamics.tangents(nodes)];
    const type = `array<array<f32, ${nodes.length}>, ORDERS>`;
    return `
fn ${name}(${MOMENT}${more}, defined: ptr<function, bool>, orders: u32) -> ${type} {
${TIME}${emitNodes([defined, ...nodes], spell)}  *defined &= ${asCondition(defined)};
  var result = ${type}();
  result[0] = ${list(nodes)};
  if (orders > VALUE) {
${emitNodes(tangents.flat(), spell)}${tangents.map((each, q) => `  result[${q + 1}] = ${list(each)};\n`).join("")}  }
  return result;
}
`;
  };
  const described = allSwitches.map((each) => dynamics.describe(each));
  return [
    constants({
      ...{ N: states.length, MOST_STEPS: steps, SWITCHES: allSwitches.length, TIME_SWITCHES: switches.time.length },
      ...dynamics.flags,
    }),
    `const TOLERANCE = ${floatLiteral(tolerance)};\n`,
    withSensitivities("initial_state", initial, spellingAtRows(initial, time, frame)),
    withSensitivities("dosing_of", dosing, spellingAtRows(dosing, time, frame)),
    withSensitivities("rates_of", rates, withModes, ", modes: Modes"),
    `
fn switches_of(${MOMENT}, slope: State) -> Switches {
${TIME}${emitNodes(described.flat(2), betweenRows)}  return Switches(${described.map(([mode, gap, speed]) => `Switch(${asNumber(mode)}, ${list(gap)}, ${asNumber(speed)})`).join(", ")});
}
`,
    coefficients
      ? withSensitivities("coefficients_of", coefficients, undefined, "", rates)
      : `
fn rate_jacobian_of(${MOMENT}, modes: Modes) -> StateMatrix {
${TIME}${emitNodes(dynamics.jacobian.flat(), withModes)}  return ${list(dynamics.jacobian.flat())};
}
`,
  ].join("");
}
