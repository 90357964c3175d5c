import * as z from "zod";
import { counted, SettingError } from "../../errors.ts";
import { columnsOf, errorColumn, termOf } from "../../models/term.ts";
import type { NlmeData, NlmeDesign } from "../../sources/nlme/data-sets.ts";
import { checkMemory, evaluationWork } from "../conditional/cost.ts";
import { fitKeys, fittedModel, shapeOfFit } from "../conditional/fitted-model.ts";
import { Units } from "../conditional/units.ts";
import { emptyFits, type Fits, fail } from "../fits.ts";
import type { Batch, Method, MethodPlan, Setting } from "../method.ts";
import { isOwn, SecondStage } from "./second-stage.ts";

const FITTED = termOf("derived", "fitted_subjects");
/** A subject's fit takes about so many likelihoods with their derivatives. */
const USUAL_PASSES = 20;

const options = z.strictObject({ type: z.literal("two_stage"), ...fitKeys });

/** The classical baseline: fit each subject alone, and then take the mean and covariance of the estimates. */
export const two_stage = { model: "nlme", options, plan } satisfies Method<typeof options, NlmeDesign>;

function plan(method: z.infer<typeof options>, setting: Setting<NlmeDesign>): MethodPlan {
  const { design, path } = setting;
  const fitted = fittedModel(method, setting);
  const { model } = fitted;
  const jumping = model.parameters.find((_, q) => !model.written.smooth[q] && isOwn(model, q));
  if (jumping)
    throw new SettingError(
      [...path, "type"],
      `${jumping.name} moves a jump of the prediction, which no subject's own fit can follow.`,
    );
  checkMemory(design, 1, 3 * model.size, path);
  // The error's sds weigh the rows, so they and the subjects are fitted in turn. One additive sd weighs all alike.
  const rounds =
    model.responses.length > 1 || model.responses[0].error.proportional || design.frame.isCensored ? 10 : 2;
  const stepWork = 3 * USUAL_PASSES * evaluationWork(model, design);
  return {
    ...fitted,
    terms: [...model.reportedTerms(true), FITTED],
    work: design.subjects * rounds * stepWork,
    shape: shapeOfFit(fitted, design, {}),
    start(data: NlmeData) {
      const supplied = { IS_OWN: model.parameters.map((_, q) => isOwn(model, q)) };
      const units = new Units(data, fitted, {
        chains: 1,
        files: ["methods/two-stage/subjects.wgsl"],
        supplied,
        stepWork,
      });
      const { workspace } = units;
      return {
        words: { ...units.words, ...workspace.wordsOf({ fits: design.subjects }) },
        dispatches: rounds,
        prepare: () => workspace.prepare(["arrange", "start_units", "fit_subjects"]),
        run: (batch) => run(units, rounds, batch),
        release: () => workspace.release(),
      };
    },
  };
}

async function run(units: Units, rounds: number, { slots, onProgress }: Batch): Promise<Fits> {
  const { workspace, model } = units;
  const { subjects } = units.data.design;
  const faults = await units.start(slots);
  const layout = workspace.layout("fits");
  const words = subjects * layout.words;
  workspace.reserve("fits", slots.length * words);
  const stages = units.models.map((own) => new SecondStage(own, layout));
  for (let round = 1; round <= rounds; round++) {
    workspace.set("errors", Float32Array.from(stages.flatMap(({ errors }) => errors)));
    await workspace.dispatch("fit_subjects", units.tiles, slots.length);
    const found = await workspace.readFloats("fits", slots.length * words);
    for (const [place, stage] of stages.entries()) stage.take(found.subarray(place * words, (place + 1) * words));
    onProgress(round / rounds);
  }

  const fits = emptyFits(slots.length, columnsOf(slots[0].scenario.terms));
  for (const [place, stage] of stages.entries()) {
    const [fault, estimates] = [faults.get(place), stage.estimates()];
    if (fault && !(fault.mayPass && estimates)) units.fail(fits, place, fault);
    else if (!estimates)
      fail(
        fits,
        place,
        "too few subjects fitted",
        `${counted(stage.subjects.length, "subject")} could be fitted alone`,
      );
    else {
      for (const term of model.terms) {
        fits.terms[term.name][place] = estimates.values[term.index];
        if (!term.fixed) fits.terms[errorColumn(term)][place] = estimates.errors[term.index];
      }
      fits.terms[FITTED.name][place] = stage.subjects.length;
      if (stage.subjects.length < subjects)
        fits.notes.set(place, "subjects whose own rows do not determine their parameters were left out");
    }
  }
  return fits;
}
