import type { DataTable } from "../../data/table.ts";
import { counted, SettingError } from "../../errors.ts";
import { evaluate } from "../../formula/evaluate.ts";
import { reachable } from "../../formula/graph.ts";
import { LINKS } from "../../maths/links.ts";
import { parseLaw } from "../../models/laws/parse.ts";
import type { Origins } from "../../models/nlme/analysis/recentring.ts";
import { Specimens } from "../../models/nlme/analysis/specimens.ts";
import { locationOf, responseCentre, responseLocations } from "../../models/nlme/centres.ts";
import { modelCode } from "../../models/nlme/code.ts";
import type { Frame } from "../../models/nlme/frame.ts";
import { rowsOf, subjectsOf } from "../../models/nlme/frame.ts";
import { Model } from "../../models/nlme/model.ts";
import { hasLimits, isShiftable, type PathOf, type Response, responsesOf } from "../../models/nlme/responses.ts";
import type { ModelSettings } from "../../models/nlme/schema.ts";
import { namesOf } from "../../models/term.ts";
import { randomKey } from "../random-key.ts";
import type { SourceKind } from "../source.ts";
import type { NlmeDesign, NlmeSource } from "./data-sets.ts";
import { NlmeData } from "./data-sets.ts";
import { designFrame } from "./design-frame.ts";
import { dataFrame } from "./records/data-frame.ts";
import type { NlmeSettings } from "./schema.ts";
import { nlmeKeys } from "./schema.ts";
import { truthOf } from "./truths.ts";
import { writtenData } from "./written.ts";

/** Nonlinear mixed-effects models given by a formula. */
export const nlme = { keys: nlmeKeys, plan } satisfies SourceKind<NlmeSettings>;

/** Simulation moves a column's origin only this far out, so that data which float32 holds keep their every bit. */
const FAR_COLUMN = 1e4;
/** It moves a response's where the prediction is this many sds of the error. */
const FAR_PREDICTION = 3e4;
const TYPICAL_ROWS = 32;

type Origin = Pick<NlmeSource, "model" | "key"> & Pick<NlmeDesign, "frame" | "resample" | "responseCentres">;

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

function shapesOf({ parameters, effects }: Model, settings: ModelSettings): NlmeSource["shapes"] {
  const correlated = Object.keys(settings.correlations ?? {}).flatMap((pair) =>
    pair.split("~").map((name) => name.trim()),
  );
  return parameters.slice(0, effects).map(({ name }) => {
    const [{ shape }, path] = [settings.parameters[name], ["model", "parameters", name, "shape"]];
    if (shape === undefined) return undefined;
    if (correlated.includes(name))
      throw new SettingError(path, "An effect with a shape of its own cannot be correlated with another.");
    const law = parseLaw(shape, path).standardised();
    if (!law) throw new SettingError(path, "This law cannot be given an sd, since its variance is 0 or infinite.");
    return law;
  });
}

function originOf({ model: settings, design, data, seed }: NlmeSettings, table: DataTable | undefined): Origin {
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
    model.coefficients.map(({ term }) => term.name),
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

function plan(settings: NlmeSettings, table: DataTable | undefined): NlmeSource {
  const origin = originOf(settings, table);
  const { frame, model, resample, responseCentres } = origin;
  const { dynamics } = model.structure;
  const subjects = subjectsOf(frame);
  const resampled = resample === "bootstrap" ? "subjects drawn from" : "responses simulated on the rows of";
  const source: NlmeSource = {
    model,
    shapes: shapesOf(model, settings.model),
    key: origin.key,
    design: {
      frame,
      resample,
      responseCentres,
      subjects,
      model: settings.model,
      names: settings.data ?? {},
      effects: namesOf(model.parameters.slice(0, model.effects)),
    },
    truth: { of: (term, fitted) => (resample === "simulate" ? truthOf(term, fitted as Model, model) : undefined) },
    describe: () => ({
      description: [
        counted(subjects, "subject"),
        counted(rowsOf(frame), "row"),
        counted(model.effects, "random effect"),
        ...(dynamics
          ? [`${counted(dynamics.states.length, "state")} by the ${dynamics.isExact ? "exact" : "adaptive"} solver`]
          : []),
      ].join(", "),
      notes: [
        ...frame.notes,
        ...(table && resample !== "none"
          ? [`With data.resample, each replicate fits ${resampled} ${table.file}, and not the file itself.`]
          : []),
        ...(dynamics?.notes ?? []),
      ],
    }),
    shape: () => [
      [
        settings.design,
        settings.data,
        table?.digest,
        [...frame.columns.keys()],
        frame.outline.states,
        frame.outline.rules,
      ],
      model.responses.map(({ name, lloq, uloq, dvid }) => [name, lloq, uloq, dvid]),
      [responseCentres, modelCode(model, frame), source.shapes],
    ],
    open: (engine) => new NlmeData(engine, source),
    written: (engine, wanted) => writtenData(engine, source, wanted),
  };
  return source;
}
