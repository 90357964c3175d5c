import type { DataTable } from "../../data/table.ts";
import { SettingError } from "../../errors.ts";
import { evaluate } from "../../formula/evaluate.ts";
import { reachable } from "../../formula/graph.ts";
import { LINKS } from "../../maths/links.ts";
import { randomKey } from "../random-key.ts";
import { locationOf, responseCentre, responseLocations } from "./centres.ts";
import { dataFrame } from "./data-frame.ts";
import { designFrame } from "./design-frame.ts";
import type { Frame } from "./frame.ts";
import { Model } from "./model.ts";
import type { Origins } from "./recentring.ts";
import { hasLimits, type PathOf, type Response, responsesOf } from "./responses.ts";
import type { ModelSettings, NlmeSettings } from "./schema.ts";
import { Specimens } from "./specimens.ts";

/** Where a scenario's data come from. */
export interface Origin {
  frame: Frame;
  /** The study's own model, which simulates. */
  model: Model;
  resample: "none" | "bootstrap" | "simulate";
  key: Uint32Array;
  /** What is subtracted from each response as the kernels store it. */
  responseCentres: number[];
}

/** Simulation moves a column's origin only this far out, so that data which float32 holds keep their every bit. */
const FAR_COLUMN = 1e4;
/** It moves a response's where the prediction is this many sds of the error. */
const FAR_PREDICTION = 3e4;
const TYPICAL_ROWS = 32;

/** Only an additive error is the same about any origin. */
export const isShiftable = ({ error }: Response): boolean => !error.proportional && !error.exponential;

function simulationOrigins(model: Model, frame: Frame): Origins {
  const { written, parameters, responses } = model;
  const nodes = reachable([written.value]);
  const specimens = new Specimens(frame);
  const centreOf = (response: Response, r: number): number => {
    if (written.dynamics || !isShiftable(response)) return 0;
    const inputs = (code: string): number => {
      const parameter = parameters[written.parameterOf(code)];
      if (parameter)
        return LINKS[parameter.transform.scale].apply(parameter.value) + parameter.sd * (2 * specimens.uniform() - 1);
      return code === "row[KIND]" ? r + 1 : (specimens.observed(code) ?? 0);
    };
    const predict = (): number => evaluate(nodes, inputs)[written.value.id];
    if (!(Math.abs(predict()) > FAR_PREDICTION * (response.error.additive as number))) return 0;
    return responseCentre(locationOf(new Float64Array(TYPICAL_ROWS).map(predict)));
  };
  return { farColumn: FAR_COLUMN, responses: responses.map(centreOf) };
}

/** An effect whose sd is swept to 0 has no correlations left to simulate. */
function withoutIdleCorrelations(settings: ModelSettings): ModelSettings {
  const isIdle = (pair: string): boolean => pair.split("~").some((name) => settings.parameters[name.trim()]?.sd === 0);
  const kept = Object.entries(settings.correlations ?? {}).filter(([pair]) => !isIdle(pair));
  return { ...settings, correlations: Object.fromEntries(kept) };
}

export function originOf({ model: settings, design, data, seed }: NlmeSettings, table: DataTable | undefined): Origin {
  const pathOf: PathOf = (key) => ["model", key];
  const { t0, ties, interpolation } = settings;
  const responses = responsesOf(settings, pathOf);
  const outline = { states: Object.keys(settings.odes ?? {}), responses, rules: { t0, ties, interpolation } };
  const modelOn = (frame: Frame): Model =>
    new Model(withoutIdleCorrelations(settings), frame, pathOf, (model) => simulationOrigins(model, frame));
  if (table) {
    const frame = dataFrame(table, data ?? {}, outline);
    const resample = data?.resample ?? "none";
    if (resample === "simulate" && frame.isCensored && !hasLimits(responses))
      throw new SettingError(
        ["data", "resample"],
        `${table.file} has censored rows, so simulating it needs lloq or uloq in the model.`,
      );
    const model = modelOn(frame);
    const responseCentres =
      resample === "simulate" ? model.recentring.responses : responseLocations(frame).map(responseCentre);
    return { frame, model, resample, key: randomKey(seed, null), responseCentres };
  }
  if (!design)
    throw new SettingError(
      data ? ["data"] : [],
      "A study needs a design to simulate, or data: name a file there or with --data.",
    );
  const frame = designFrame(design, outline, data?.time);
  const model = modelOn(frame);
  const values = model.terms.toSorted((a, b) => a.index - b.index).map(({ index, value }) => [index, value]);
  const shape = [
    model.coefficients.map(({ name }) => name),
    model.parameters.map(({ distribution }) => distribution),
    model.effects,
  ];
  const pairs = model.pairs.map(({ first, second }) => [first, second]);
  const generator = [
    "nlme",
    model.written.canonical,
    shape,
    pairs,
    values,
    responses[0].error.exponential !== undefined,
    frame.canonical,
    ...(responses.length > 1 || frame.isCensored
      ? [responses.map(({ error, lloq, uloq }) => [Boolean(error.exponential), lloq, uloq])]
      : []),
  ];
  return {
    frame,
    model,
    resample: "simulate",
    key: randomKey(seed, generator),
    responseCentres: model.recentring.responses,
  };
}
