/** What a model supplies to shaders/models/nlme/: its formulas and its shape. Its values come at run time. */

import type { Supplied } from "../../engine/shader.ts";
import { floatLiteral } from "../../engine/shader.ts";
import { asNumber, emitNodes } from "../../formula/emit.ts";
import type { Node } from "../../formula/graph.ts";
import { columnCode, locate } from "./centres.ts";
import type { Frame } from "./frame.ts";
import { columnsAt, rowLength } from "./frame.ts";
import type { Model } from "./model.ts";
import { predictionCode } from "./odes/course-code.ts";

export function modelCode(model: Model, frame: Frame): Supplied {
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
  const returning = (nodes: Node[]): string =>
    `${emitNodes(nodes)}  return Parameters(${nodes.map(asNumber).join(", ")});`;
  return {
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
    FITS_CENSORING: frame.isCensored,
    FREE: Array.from({ length: model.size }, (_, term) => model.isFree(term)),
    TRANSFORMED: parameters.map(({ distribution }) => distribution !== "normal"),
    HAS_ODES: dynamics !== undefined,
    uncentred: returning(uncentred),
    natural: returning(naturals),
    regressors_of: `  return Coefficients(${regressors.join(", ")});`,
    ...predictionCode(model, frame),
  };
}
