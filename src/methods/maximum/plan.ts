/** What a search for the maximum reports, and what it costs. */

import { mapValues } from "../../collections.ts";
import { SettingError } from "../../errors.ts";
import type { KeptTable } from "../../kept.ts";
import { rowsOf } from "../../models/nlme/frame.ts";
import type { NlmeDesign } from "../../sources/nlme/data-sets.ts";
import { evaluationWork } from "../conditional/cost.ts";
import type { Fitted } from "../conditional/fitted-model.ts";
import type { MethodPlan, Setting } from "../method.ts";
import type { Goal } from "./goal.ts";
import { FIT_COLUMNS, PREDICTIVE_COLUMNS } from "./predictions.ts";
import { likelihoodTerms, subjectColumns } from "./terms.ts";

export interface SearchSettings {
  goal: Goal;
  /** For how many replicates each table about single subjects and rows is kept. */
  keep: Record<"subjects" | "fits" | "predictive", number>;
  /** Operations for one draw of an average subject. */
  drawWork: number;
}

/** The log-likelihood's Monte Carlo error for up to a thousand subjects. It is itself an estimate, hence the margin. */
const MCSE = 0.04;
/** Few subjects give only a rough estimate of it, so they share at least so many draws. */
const LEAST_DRAWS = 4096;
const MOST_PREDICTED_ROWS = 1_000_000;

const powerOfTwo = (least: number): number => 2 ** Math.ceil(Math.log2(least));

export function planSearch(
  { model }: Fitted,
  { design, keep: wanted }: Setting<NlmeDesign>,
  { refine, inference, draws }: Pick<Goal, "refine" | "inference"> & { draws: number },
): Pick<MethodPlan, "terms" | "kept" | "lacks" | "work"> & { settings: SearchSettings } {
  const [{ subjects }, rows] = [design, rowsOf(design.frame)];
  if ((wanted.fits || wanted.predictive) && rows > MOST_PREDICTED_ROWS)
    throw new SettingError(["keep"], `fits and predictive are for replicates of up to ${MOST_PREDICTED_ROWS} rows.`);
  // A single fit of real data is mostly run for these tables.
  const unasked = Number(design.resample === "none");
  const plotted = rows <= MOST_PREDICTED_ROWS / 10 ? unasked : 0;
  const usual = { subjects: unasked, fits: plotted, predictive: plotted };
  const keep = mapValues(usual, (count, table) =>
    inference ? (wanted[table as KeptTable] ?? count) : 0,
  ) as typeof usual;

  // Few subjects get more draws each, since those cost little.
  const coarse = powerOfTwo(Math.max(16, 5 * model.effects, Math.min(512 / subjects, 64)));
  const fine = powerOfTwo(Math.max(inference ? Math.max(draws, LEAST_DRAWS / subjects) : 0, 4 * coarse));
  const most = Math.max(fine, Math.min(2 ** 15, powerOfTwo(2 ** 25 / subjects)));
  const goal = {
    refine,
    inference,
    draws: { coarse, fine, most },
    mcse: MCSE * Math.sqrt(Math.max(subjects / 1000, 1)),
  };
  const drawWork = 3 * evaluationWork(model, design) + 60 * model.effects + 4 * model.effects * model.size;
  const allDraws =
    coarse + (refine === "always" ? 4 * coarse + fine + 100 : 0) + (inference ? 2 * model.size * coarse + 2 * fine : 0);
  return {
    settings: { goal, keep, drawWork },
    terms: [...model.reportedTerms(inference), ...(inference ? likelihoodTerms(model) : [])],
    kept: {
      subjects: { replicates: keep.subjects, rows: subjects, columns: subjectColumns(model) },
      fits: { replicates: keep.fits, rows, columns: FIT_COLUMNS },
      predictive: { replicates: keep.predictive, rows: 50, columns: PREDICTIVE_COLUMNS },
    },
    lacks: inference ? {} : mapValues(usual, () => "inference"),
    work: subjects * allDraws * drawWork,
  };
}
