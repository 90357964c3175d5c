/** The WGSL that shaders/nlme/ leaves to each study: the model's formulas and its shape. Values come at run time. */

import { floatLiteral } from "../../engine/shader.ts";
import { asCondition, asNumber, emitNodes } from "../../formula/emit.ts";
import { columnsAt, type Frame } from "./frame.ts";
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
  const { parameters, coefficients, pairs, structure, settings } = model;
  const { value, defined, gradient, naturals } = structure;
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
    HAS_ADDITIVE: model.termAt(model.errorTerms) !== undefined,
    HAS_PROPORTIONAL: settings.error.proportional !== undefined,
    LOG_SCALE: settings.error.exponential !== undefined,
  });
  return `${shape}
fn predict(x: Parameters, subject: SubjectColumns, row: RowColumns) -> Prediction {
${emitNodes([value, defined, ...gradient])}  return Prediction(${asNumber(value)}, ${asCondition(defined)}, Parameters(${gradient.map(asNumber).join(", ")}));
}

fn natural(x: Parameters) -> Parameters {
${emitNodes(naturals)}  return Parameters(${naturals.map(asNumber).join(", ")});
}

fn regressors_of(subject: SubjectColumns) -> Coefficients {
  return Coefficients(${regressors.join(", ")});
}
`;
}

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
    COLUMNS: columnsAt(frame, "subject").length,
    REGRESSORS: coefficients.length - parameters.length,
  };
  const chain = { EFFECTS: P, MISFIT: 1, STREAM: 4, EARLIER_EFFECTS: P, EARLIER_MISFIT: 1, MODE: P, STEP: 1 };
  const offsets = { OFFSETS: P * (parameters.length - P) };
  const inference = { OBJECTIVE: 1, LOGLIK: 1, LAPLACE_LOGLIK: 1, MEAN: P, VARIANCE: P, NATURAL_MEAN: P };
  const layout = { RECORD_WORDS: 0 };
  for (const [field, words] of Object.entries({ ...data, ...chain, ...offsets, ...inference })) {
    Object.assign(layout, { [`${field}_AT`]: layout.RECORD_WORDS, RECORD_WORDS: layout.RECORD_WORDS + words });
  }
  return layout;
}
