/** The model that a method fits: the study's, with the method's own keys and starting values. */

import * as z from "zod";
import type { Supplied } from "../../engine/shader.ts";
import { SettingError } from "../../errors.ts";
import type { Origins } from "../../models/nlme/analysis/recentring.ts";
import { modelCode } from "../../models/nlme/code.ts";
import { Model } from "../../models/nlme/model.ts";
import { shortcutsCode } from "../../models/nlme/odes/course-code.ts";
import type { PathOf } from "../../models/nlme/responses.ts";
import { isShiftable } from "../../models/nlme/responses.ts";
import { ownModelSchema } from "../../models/nlme/schema.ts";
import { number } from "../../schema.ts";
import type { NlmeDesign } from "../../sources/nlme/data-sets.ts";
import type { MethodPlan, Setting } from "../method.ts";

/** A fit moves the origin of a column that lies this many of its spreads from 0, where its model allows. */
const FAR_COLUMN = 6;

/** The options of every method for these models. */
export const fitKeys = {
  start: z.record(z.string(), number).default({}).describe("Starting values by term"),
  censored: z
    .enum(["likelihood", "omit", "limit", "half"])
    .default("likelihood")
    .describe("How censored rows are fitted"),
  model: ownModelSchema.optional(),
};

export type FitOptions = z.infer<z.ZodObject<typeof fitKeys>>;

/** What any such method's plan has. */
export interface Fitted extends Pick<MethodPlan, "notes" | "treatment"> {
  model: Model;
  censored: FitOptions["censored"];
}

/** An estimator may move origins. A method that only samples reports on the parameters as they are written. */
export function fittedModel(
  options: FitOptions,
  { name, path, design }: Setting<NlmeDesign>,
  isEstimator = true,
): Fitted {
  const { censored, start } = options;
  const own = Object.fromEntries(Object.entries(options.model ?? {}).filter(([, value]) => value !== undefined));
  const limited = Object.entries(options.model?.responses ?? {}).find(
    ([, { lloq, uloq, dvid }]) => lloq ?? uloq ?? dvid,
  );
  if (limited)
    throw new SettingError(
      [...path, "model", "responses", limited[0]],
      "lloq, uloq and dvid belong to the data, so only the study's model has them.",
      "key",
    );
  const pathOf: PathOf = (key) => (key in own ? [...path, "model", key] : ["model", key]);
  const originsFor = ({ responses }: Model): Origins => ({
    farColumn: isEstimator ? FAR_COLUMN : Infinity,
    // Half a limit is half its distance from 0.
    responses: responses.map((response, r) =>
      isEstimator && isShiftable(response) && censored !== "half" ? design.responseCentres[r] : 0,
    ),
  });
  try {
    const model = new Model({ ...design.model, ...own }, design.frame, pathOf, originsFor);
    model.checkHasEffects();
    model.startAt(start, [...path, "start"]);
    if (!isEstimator) return { model, censored };
    model.checkEstimable();
    const startsAtTruth = design.resample === "simulate" && Object.keys(start).length === 0 && !own.parameters;
    return {
      model,
      censored,
      treatment: design.frame.isCensored ? `censored: ${censored}` : undefined,
      notes: startsAtTruth
        ? [`Method ${name} starts at the true values, which flatters it. Give it a start to change that.`]
        : [],
    };
  } catch (error) {
    // The study's own model has passed, so a mistake that points at it comes from what this method changes.
    if (error instanceof SettingError && error.path[0] === "model" && options.model)
      error.message += ` (In the model of method ${name}.)`;
    throw error;
  }
}

/** What a fitted model supplies to the shaders of shaders/methods/conditional/. */
export const fittedCode = ({ model, censored }: Fitted, { frame, resample }: NlmeDesign): Supplied => ({
  ...modelCode(model, frame),
  ...(model.structure.dynamics && shortcutsCode(model.structure.dynamics, true)),
  FITS_CENSORING: frame.isCensored && censored === "likelihood",
  OMITS_CENSORED: censored === "omit",
  HALVES_CENSORED: censored === "half",
  SMOOTH: model.written.smooth,
  WHITENED: false,
  IS_BOOTSTRAP: resample === "bootstrap",
});

/** A plan's `shape`, given the settings that its runner reads. The model's values are left out, since each slot has its own. */
export const shapeOfFit = (fitted: Fitted, design: NlmeDesign, settings: object) => (): unknown => [
  { ...settings, model: undefined, start: undefined, notes: undefined },
  [fittedCode(fitted, design), fitted.model.written.kinked, design.effects],
  fitted.model.terms.map(({ name, index }) => [
    name,
    index,
    index < fitted.model.parameters.length && fitted.model.isBounded(index),
  ]),
];
