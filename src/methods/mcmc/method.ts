import * as z from "zod";
import { numberColumns } from "../../kept.ts";
import { namesOf, termOf } from "../../models/term.ts";
import type { NlmeData, NlmeDesign } from "../../sources/nlme/data-sets.ts";
import { checkMemory, evaluationWork } from "../conditional/cost.ts";
import { fitKeys, fittedModel, shapeOfFit } from "../conditional/fitted-model.ts";
import type { Method, MethodPlan, Setting } from "../method.ts";
import { McmcRunner, MIXING } from "./runner.ts";

const options = z.strictObject({
  type: z.literal("mcmc"),
  ...fitKeys,
  sampler: z.enum(["laplace", "mala", "rwm", "tuned"]).default("laplace"),
  draws: z.int().min(10).max(100_000).default(2000),
  burn_in: z.int().min(0).max(100_000).default(500),
  lags: z.int().min(1).max(1000).default(50),
});

/** One sampler of the subjects' effects at fixed population values, and how well it mixes. */
export const mcmc = { model: "nlme", options, plan } satisfies Method<typeof options, NlmeDesign>;

function plan(method: z.infer<typeof options>, setting: Setting<NlmeDesign>): MethodPlan {
  const { design, path } = setting;
  const fitted = fittedModel(method, setting, false);
  const { model } = fitted;
  const { sampler, draws, burn_in } = method;
  const lags = Math.min(method.lags, draws >> 1);
  checkMemory(design, 1, Math.max(draws * model.effects, 2 * model.size + 10), [...path, "draws"]);
  const { subjects = Number(design.resample === "none"), chains = 0, autocorrelations = 1 } = setting.keep;
  const stepWork = 2 * evaluationWork(model, design) + 100 * model.effects;
  const settings = { sampler, draws, burn_in, lags, stepWork, keep: { subjects, chains, autocorrelations } };
  const terms = [termOf("derived", "acceptance"), ...model.termsOfEffects(MIXING)];
  const effects = numberColumns(namesOf(model.effectTerms));
  return {
    model,
    terms,
    kept: {
      subjects: {
        replicates: subjects,
        rows: design.subjects,
        columns: { subject: "text", ...numberColumns(namesOf(terms)) },
      },
      chains: {
        replicates: chains,
        rows: design.subjects * draws,
        columns: { subject: "text", draw: "integer", ...effects },
      },
      autocorrelations: { replicates: autocorrelations, rows: lags + 1, columns: { lag: "integer", ...effects } },
    },
    work: design.subjects * (draws + burn_in) * (stepWork + 20 * lags * model.effects),
    shape: shapeOfFit(fitted, design, settings),
    start: (data: NlmeData) => new McmcRunner(data, fitted, settings),
  };
}
