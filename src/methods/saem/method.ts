import * as z from "zod";
import { numberColumns } from "../../kept.ts";
import { namesOf } from "../../models/term.ts";
import type { NlmeData, NlmeDesign } from "../../sources/nlme/data-sets.ts";
import { checkMemory, evaluationWork } from "../conditional/cost.ts";
import { fitKeys, fittedModel, shapeOfFit } from "../conditional/fitted-model.ts";
import { planSearch, searchKeys } from "../maximum/plan.ts";
import type { Method, MethodPlan, Setting } from "../method.ts";
import { FAILED_SOLVES, SaemRunner } from "./runner.ts";

/**
 * By default there are enough chains for so many units, and so many iterations. Alone, SAEM needs them to keep its
 * Monte Carlo error well under a standard error. Before Newton's method it only has to come near the maximum.
 */
const EFFORTS: Record<"alone" | "beforeNewton", { units: number; iterations: [number, number] }> = {
  alone: { units: 256, iterations: [300, 100] },
  beforeNewton: { units: 24, iterations: [40, 10] },
};

const options = z.strictObject({
  type: z.literal("saem"),
  ...fitKeys,
  sampler: z.enum(["laplace", "mala", "rwm"]).default("laplace"),
  iterations: z
    .union([z.literal("auto"), z.tuple([z.int().min(0).max(100_000), z.int().min(0).max(100_000)])])
    .default("auto")
    .describe("Those that explore, and those that average"),
  chains: z.int().min(1).max(1000).optional(),
  batch: z.number().gt(0).max(1).default(1),
  annealing: z.number().min(0).max(1).optional(),
  accelerate: z.boolean().optional(),
  refine: z
    .enum(["always", "if_needed", "never"])
    .optional()
    .describe("When Newton's method takes SAEM's estimate on to the maximum"),
  ...searchKeys,
  draws: z.int().min(16).max(100_000).default(256),
});

/** Maximum likelihood by stochastic approximation of EM, and then by Newton's method. */
export const saem = { model: "nlme", options, plan } satisfies Method<typeof options, NlmeDesign>;

function plan(method: z.infer<typeof options>, setting: Setting<NlmeDesign>): MethodPlan {
  const { design, keep, path } = setting;
  const fitted = fittedModel(method, setting);
  const { model } = fitted;
  const { sampler, batch, accelerate = sampler !== "rwm", inference, draws } = method;
  // Classical SAEM cannot reopen a variance that has collapsed, so it anneals long. Accelerated SAEM can, and a
  // variance held far too wide for long leads it to poor optima.
  const { annealing = accelerate ? 0.05 : 0.5 } = method;
  const asked = method.iterations === "auto" ? undefined : method.iterations;
  const isIdle = asked?.every((count) => count === 0);
  const { refine = isIdle ? "never" : accelerate || inference ? "always" : "if_needed" } = method;
  const usual = accelerate && refine === "always" ? EFFORTS.beforeNewton : EFFORTS.alone;
  const { chains = Math.ceil(usual.units / design.subjects) } = method;
  const iterations = asked ?? usual.iterations;
  checkMemory(design, chains, (model.effects + 2) * (model.size + 4), [...path, "chains"]);

  const search = planSearch(fitted, setting, { refine, inference, draws, covariances: method.covariances });
  const { traces = Number(design.resample === "none") } = keep;
  const evaluations = (sampler === "rwm" ? 4 : 10) + 2 * model.effects + (accelerate ? 4 : 0);
  const unitWork = evaluations * evaluationWork(model, design) + 400 * model.effects;
  const rows = iterations[0] + iterations[1] + 1;
  const settings = {
    sampler,
    batch,
    accelerate,
    annealing,
    chains,
    iterations,
    traces,
    unitWork,
    search: search.settings,
  };
  return {
    ...fitted,
    terms: [...search.terms, ...(model.structure.dynamics ? [FAILED_SOLVES] : [])],
    kept: {
      traces: { replicates: traces, rows, columns: { iteration: "integer", ...numberColumns(namesOf(model.terms)) } },
      ...search.kept,
    },
    lacks: search.lacks,
    approximation: search.approximation,
    work: design.subjects * chains * unitWork * rows + search.work,
    shape: shapeOfFit(fitted, design, settings),
    start: (data: NlmeData) => new SaemRunner(data, fitted, settings),
  };
}
