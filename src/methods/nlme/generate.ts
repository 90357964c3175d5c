/** The WGSL that shaders/nlme/ leaves to each study: the model's formulas and its shape. Values come at run time. */

import { constants, floatLiteral } from "../../engine/shader.ts";
import { asNumber, emitNodes } from "../../formula/emit.ts";
import { predictionCode } from "./course-code.ts";
import { columnsAt, type Frame, rowLength } from "./frame.ts";
import type { Model } from "./model.ts";
import { columnCode } from "./structure.ts";

export function modelCode(model: Model, frame: Frame): string {
  const { parameters, coefficients, pairs, structure } = model;
  const errors = model.responses.map(({ error }) => error);
  const { naturals, dynamics } = structure;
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
  return `${shape}${predictionCode(model, frame)}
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
