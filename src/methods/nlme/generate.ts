/** The WGSL that shaders/nlme/ leaves to each study: the model's formulas and its shape. Values come at run time. */

import { floatLiteral } from "../../engine/shader.ts";
import { asCondition, asNumber, emitNodes } from "../../formula/emit.ts";
import type { Node } from "../../formula/graph.ts";
import type { Dynamics } from "./dynamics.ts";
import { columnsAt, type Frame, rowLength } from "./frame.ts";
import type { Model } from "./model.ts";
import { columnCode } from "./structure.ts";

type Constant = number | boolean;

const literal = (value: Constant): string => (typeof value === "number" ? `${value}u` : `${value}`);

/** WGSL has no empty array, so an empty list gets one unused item. */
export function constants(values: Record<string, Constant | Constant[]>): string {
  const spell = (value: Constant | Constant[]): string =>
    Array.isArray(value) ? `array(${value.map(literal).join(", ") || "0u"})` : literal(value);
  return Object.entries(values)
    .map(([name, value]) => `const ${name} = ${spell(value)};\n`)
    .join("");
}

export function modelCode(model: Model, frame: Frame): string {
  const { parameters, coefficients, pairs, structure } = model;
  const errors = model.responses.map(({ error }) => error);
  const { value, defined, gradient, naturals, dynamics } = structure;
  const regressors = coefficients.map(({ column, level }) => {
    if (!column) return "1.0";
    return level === undefined
      ? columnCode(column)
      : `f32(${columnCode(column)} == ${floatLiteral(Math.fround(level))})`;
  });
  const shape = constants({
    P: model.effects,
    Q: parameters.length,
    COEFFICIENTS: coefficients.length,
    OWNER: coefficients.map(({ owner }) => owner),
    PAIRS: pairs.length,
    FIRST_OF_PAIR: pairs.map(({ first }) => first),
    SECOND_OF_PAIR: pairs.map(({ second }) => second),
    SUBJECT_COLUMNS: columnsAt(frame, "subject").length,
    ROW_COLUMNS: columnsAt(frame, "row").length,
    ROW_LENGTH: rowLength(frame),
    RESPONSES: errors.length,
    HAS_ADDITIVE: errors.some(({ additive, exponential }) => additive ?? exponential),
    HAS_PROPORTIONAL: errors.some(({ proportional }) => proportional),
    COMBINED: errors.map(({ additive, proportional }) => Boolean(additive && proportional)),
    LOG_SCALE: errors.map(({ exponential }) => exponential !== undefined),
    IS_CENSORED: frame.isCensored,
    HAS_ODES: dynamics !== undefined,
  });
  const moment = dynamics ? MOMENT : "x: Parameters, subject: SubjectColumns, row: Row";
  return `${shape}${dynamics ? dynamicsCode(dynamics) : ""}
fn predict(${moment}) -> Prediction {
${frame.dosing && !dynamics ? "  let time = row[CLOCK];\n" : ""}${emitNodes([value, defined, ...gradient])}  return Prediction(${asNumber(value)}, ${asCondition(defined)}, Parameters(${gradient.map(asNumber).join(", ")}));
}

fn natural(x: Parameters) -> Parameters {
${emitNodes(naturals)}  return Parameters(${naturals.map(asNumber).join(", ")});
}

fn regressors_of(subject: SubjectColumns) -> Coefficients {
  return Coefficients(${regressors.join(", ")});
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

export const censoringCode = (censored: string, { isCensored }: Frame): string =>
  constants({
    FITS_CENSORING: isCensored && censored === "likelihood",
    OMITS_CENSORED: censored === "omit",
    HALVES_CENSORED: censored === "half",
  });

export function samplerCode(sampler: string): string {
  return constants({
    SAMPLER_IS_WALK: sampler === "rwm" || sampler === "tuned",
    SAMPLER_IS_LAPLACE: sampler === "laplace",
    TUNED: sampler === "tuned" || sampler === "mala",
  });
}

/** The fields of a unit's record, in shaders/nlme/units.wgsl: where each starts, and the words of all. */
export function recordLayout({ effects: P, parameters, coefficients }: Model, frame: Frame): Record<string, number> {
  const data = {
    ROWS: 1,
    TILE_ROWS: 1,
    COLUMNS: columnsAt(frame, "subject").length,
    REGRESSORS: coefficients.length - parameters.length,
  };
  const chain = {
    EFFECTS: P,
    MISFIT: 1,
    STREAM: 4,
    EARLIER_EFFECTS: P,
    EARLIER_MISFIT: 1,
    MODE: P,
    STEP: 1,
    ACCEPTANCES: 1,
  };
  const offsets = { OFFSETS: P * (parameters.length - P) };
  const inference = { OBJECTIVE: 1, LOGLIK: 1, LAPLACE_LOGLIK: 1, MEAN: P, VARIANCE: P, NATURAL_MEAN: P };
  const layout = { RECORD_WORDS: 0 };
  for (const [field, words] of Object.entries({ ...data, ...chain, ...offsets, ...inference })) {
    Object.assign(layout, { [`${field}_AT`]: layout.RECORD_WORDS, RECORD_WORDS: layout.RECORD_WORDS + words });
  }
  return layout;
}
