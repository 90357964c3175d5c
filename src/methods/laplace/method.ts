import * as z from "zod";
import { counted, SettingError } from "../../errors.ts";
import type { NlmeData, NlmeDesign } from "../../sources/nlme/data-sets.ts";
import { checkMemory } from "../conditional/cost.ts";
import { fitKeys, fittedModel, shapeOfFit } from "../conditional/fitted-model.ts";
import { Inference } from "../maximum/inference.ts";
import { planSearch, searchKeys } from "../maximum/plan.ts";
import type { Method, MethodPlan, Runner, Setting } from "../method.ts";

/** For one subject, over all its effects. */
const MOST_NODES = 100_000;

const keys = { ...fitKeys, ...searchKeys };
const nodes = z
  .int()
  .min(1)
  .max(201)
  .default(1)
  .describe("Of adaptive Gauss-Hermite quadrature, for each random effect");

const options = z.strictObject({ type: z.literal("laplace"), ...keys, nodes });
const foceiOptions = z.strictObject({ type: z.literal("focei"), ...keys });

/** The maximum of Laplace's approximation to the likelihood, or of adaptive Gauss-Hermite quadrature. */
export const laplace = { model: "nlme", options, plan } satisfies Method<typeof options, NlmeDesign>;

/** FOCE with interaction is Laplace's approximation with the expected information as its curvature, which ours has. */
export const focei = {
  model: "nlme",
  options: foceiOptions,
  plan: (method, setting) => plan({ ...method, nodes: 1 }, setting),
} satisfies Method<typeof foceiOptions, NlmeDesign>;

function plan(method: Omit<z.infer<typeof options>, "type">, setting: Setting<NlmeDesign>): MethodPlan {
  const { design, path } = setting;
  const { nodes, inference, covariances } = method;
  const fitted = fittedModel(method, setting);
  const { model } = fitted;
  const jumping = model.parameters.find((_, q) => q < model.effects && !model.written.smooth[q]);
  if (jumping)
    throw new SettingError(
      [...path, "type"],
      `${jumping.name} moves a jump of the prediction, which no normal law approximates. Use type: saem.`,
    );
  const { settings, ...search } = planSearch(fitted, setting, { refine: "always", inference, nodes, covariances });
  if (settings.goal.draws.fine > MOST_NODES) {
    const most = Math.floor(MOST_NODES ** (1 / model.effects) + 1e-9);
    throw new SettingError(
      [...path, "nodes"],
      `With ${counted(model.effects, "random effect")}, nodes may be ${most} at most. For more precision, use type: saem.`,
    );
  }
  checkMemory(design, 1, 4 * model.size, path);
  return {
    ...fitted,
    ...search,
    shape: shapeOfFit(fitted, design, settings),
    start: (data: NlmeData) => runner(new Inference(data, fitted, settings, true)),
  };
}

const runner = (inference: Inference): Runner => ({
  words: inference.words,
  dispatches: 10,
  prepare: () => inference.prepare(),
  run: (batch) => inference.fromStart(batch),
  release: () => inference.release(),
});
