/** The WGSL that takes a subject from row to row: its prediction and, under ODEs, their formulas. */

import type { Supplied } from "../../../engine/shader.ts";
import { asCondition, asNumber, emitNodes, type Spelling, statement } from "../../../formula/emit.ts";
import { isLogical, type Node, reachable } from "../../../formula/graph.ts";
import { wideSpelling } from "../../../formula/wide.ts";
import type { Frame } from "../frame.ts";
import type { Model } from "../model.ts";
import type { Dynamics } from "./dynamics.ts";
import { wideColumn } from "./time-columns.ts";

const TIME = "  let time = clock.x;\n";

export function predictionCode({ structure }: Model, frame: Frame): Supplied {
  const { value, defined, gradient, dynamics, graph } = structure;
  const clock = dynamics ? TIME : frame.dosing ? `  let clock = clock_of(row);\n${TIME}` : "";
  const spell = frame.dosing && spellingAtRows([value], graph.input("time"), frame);
  const result = `Prediction(${asNumber(value)}, ${asCondition(defined)}, ${list(gradient)})`;
  return {
    predict: `${clock}${emitNodes([value, defined, ...gradient], spell)}  return ${result};`,
    ...(dynamics && dynamicsCode(dynamics, frame)),
  };
}

/** The files that take a subject from row to row. */
export const courseFiles = ({ structure: { dynamics } }: Model): string[] =>
  dynamics
    ? [
        "models/nlme/odes/course.wgsl",
        dynamics.isExact ? "models/nlme/odes/exact.wgsl" : "models/nlme/odes/adaptive.wgsl",
      ]
    : ["models/nlme/direct.wgsl"];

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

function dynamicsCode(dynamics: Dynamics, frame: Frame): Supplied {
  const { states, initial, rates, dosing, coefficients, isExact, switches, time, tolerance, steps } = dynamics;
  const allSwitches = [...switches.time, ...switches.state];
  const roots = [...rates, ...allSwitches.flatMap(({ mode, gap }) => [mode, gap ?? mode])];
  const betweenRows = wideSpelling(roots, time, (input) =>
    dynamics.inputs.includes(input) ? undefined : (wideColumn(input, frame) ?? `wide(${asNumber(input)})`),
  );
  const withModes: Spelling = (node) => {
    const s = switches.time.findIndex(({ mode, gap }) => gap && mode === node);
    return s < 0 ? betweenRows(node) : statement(node, `modes[${s}]${isLogical(node) ? " != 0.0" : ""}`);
  };

  const withSensitivities = (nodes: Node[], spell?: Spelling, checked = nodes): string => {
    const [defined, tangents] = [dynamics.domainOf(checked), dynamics.tangents(nodes)];
    return `${TIME}${emitNodes([defined, ...nodes], spell)}  *defined &= ${asCondition(defined)};
  var result = array<array<f32, ${nodes.length}>, ORDERS>();
  result[0] = ${list(nodes)};
  if (orders > VALUE) {
${emitNodes(tangents.flat(), spell)}${tangents.map((each, q) => `  result[${q + 1}] = ${list(each)};\n`).join("")}  }
  return result;`;
  };
  const described = allSwitches.map((each) => dynamics.describe(each));
  const thrown = described.map(([mode, gap, speed]) => `Switch(${asNumber(mode)}, ${list(gap)}, ${asNumber(speed)})`);
  const jacobian = dynamics.jacobian.flat();
  return {
    ...{ N: states.length, MOST_STEPS: steps, TOLERANCE: tolerance, ...dynamics.flags },
    ...{ SWITCHES: allSwitches.length, TIME_SWITCHES: switches.time.length },
    initial_state: withSensitivities(initial, spellingAtRows(initial, time, frame)),
    dosing_of: withSensitivities(dosing, spellingAtRows(dosing, time, frame)),
    rates_of: withSensitivities(rates, withModes),
    switches_of: `${TIME}${emitNodes(described.flat(2), betweenRows)}  return Switches(${thrown.join(", ")});`,
    coefficients_of: withSensitivities(coefficients, undefined, isExact ? rates : coefficients),
    rate_jacobian_of: `${TIME}${emitNodes(jacobian, withModes)}  return ${list(jacobian)};`,
    ...shortcutsCode(dynamics, false),
  };
}

/** Only fits take shortcuts, since simulated data never change and the general solvers made them. */
export function shortcutsCode({ states, coefficients, compartments }: Dynamics, isFit: boolean): Supplied {
  const { block = [], depot = states.length, hasInput = false } = (isFit && compartments) || {};
  const readsRow = reachable(coefficients).some((node) => node.operation === "input" && node.code.startsWith("row["));
  return {
    COMPARTMENTS: block.length,
    COMPARTMENT: block,
    DEPOT: depot,
    HAS_INPUT: hasInput,
    VARIES_BY_ROW: readsRow,
    LEAPS: isFit,
  };
}
