/** The WGSL that shaders/nlme/ leaves to each study: the model's formulas and its shape. Values come at run time. */

import { constants, floatLiteral, WordLayout } from "../../engine/shader.ts";
import { asNumber, emitNodes } from "../../formula/emit.ts";
import { columnCode, locate } from "./centres.ts";
import { predictionCode } from "./course-code.ts";
import { columnsAt, type Frame, rowLength } from "./frame.ts";
import type { Model } from "./model.ts";

export function modelCode(model: Model, frame: Frame): string {
  const { parameters, coefficients, pairs, structure } = model;
  const errors = model.responses.map(({ error }) => error);
  const { graph, inputs, dynamics } = structure;
  const { outward } = model.recentring;
  const uncentred = inputs.map((input, q) => (outward ? graph.combination(outward[q], inputs) : input));
  // The host adds the origin of a normal parameter, in float64.
  const naturals = parameters.map(({ distribution, transform }, q) =>
    transform.inverseNode(
      graph,
      graph.apply("+", inputs[q], graph.number(distribution === "normal" ? 0 : (outward?.[q].at(-1) ?? 0))),
    ),
  );
  const regressors = coefficients.map(({ column, level }) => {
    if (!column) return "1.0";
    return level === undefined
      ? columnCode(column)
      : `f32(${columnCode(column)} == ${floatLiteral(Math.fround(level - locate(column).stored))})`;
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
  return `${shape}${predictionCode(model, frame)}
fn uncentred(x: Parameters) -> Parameters {
${emitNodes(uncentred)}  return Parameters(${uncentred.map(asNumber).join(", ")});
}

fn natural(x: Parameters) -> Parameters {
${emitNodes(naturals)}  return Parameters(${naturals.map(asNumber).join(", ")});
}

fn regressors_of(subject: SubjectColumns) -> Coefficients {
  return Coefficients(${regressors.join(", ")});
}
`;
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

/** The fields of a unit's record in shaders/nlme/units.wgsl: its data, and from STATE on what a kernel keeps there. */
export function recordLayout(
  { parameters, coefficients }: Model,
  frame: Frame,
  state: Record<string, number>,
): WordLayout<string> {
  const [COLUMNS, REGRESSORS] = [columnsAt(frame, "subject").length, coefficients.length - parameters.length];
  return new WordLayout("RECORD", { ROWS: 1, TILE_ROWS: 1, COLUMNS, REGRESSORS, STATE: 0, ...state });
}

/** What a Markov chain keeps in its record. */
export const chainState = ({ effects: P, parameters }: Model): Record<string, number> => ({
  ...{ EFFECTS: P, MISFIT: 1, STREAM: 4, EARLIER_EFFECTS: P, EARLIER_MISFIT: 1 },
  ...{ MODE: P, STEP: 1, ACCEPTANCES: 1, OFFSETS: P * (parameters.length - P) },
});
