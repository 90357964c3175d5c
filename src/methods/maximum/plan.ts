/** What a search for the maximum reports, and what it costs. */

import * as z from "zod";
import { mapValues } from "../../collections.ts";
import { counted, SettingError } from "../../errors.ts";
import type { KeptTable } from "../../kept.ts";
import { rowsOf } from "../../models/nlme/frame.ts";
import type { Model } from "../../models/nlme/model.ts";
import { covarianceColumn, termOf } from "../../models/term.ts";
import type { NlmeDesign } from "../../sources/nlme/data-sets.ts";
import { evaluationWork } from "../conditional/cost.ts";
import type { Fitted } from "../conditional/fitted-model.ts";
import type { MethodPlan, Setting } from "../method.ts";
import type { Goal } from "./goal.ts";
import { FIT_COLUMNS, PREDICTIVE_COLUMNS } from "./predictions.ts";
import { evaluationsOf, isLinear, isLinearInEffects } from "./quadrature.ts";
import { likelihoodTerms, subjectColumns } from "./terms.ts";

/** The options of every method that searches. */
export const searchKeys = {
  inference: z.boolean().default(true),
  covariances: z.boolean().default(false).describe("Whether to keep the covariance of each two estimates"),
};

export interface SearchSettings {
  goal: Goal;
  /** For how many replicates each table about single subjects and rows is kept. */
  keep: Record<"subjects" | "fits" | "predictive", number>;
  /** Operations for one draw of an average subject. */
  drawWork: number;
  /** Set where the likelihood is found by quadrature: the nodes for each effect, while climbing and at the top. */
  nodes?: [coarse: number, fine: number];
}

/** The log-likelihood's Monte Carlo error for up to a thousand subjects. It is itself an estimate, hence the margin. */
const MCSE = 0.04;
/** Few subjects give only a rough estimate of it, so they share at least so many draws. */
const LEAST_DRAWS = 4096;
/** A climb takes as many nodes for each effect as keep them within this for a subject, and takes the rest at the top. */
const COARSE_NODES = 128;
const MOST_PREDICTED_ROWS = 1_000_000;

const powerOfTwo = (least: number): number => 2 ** Math.ceil(Math.log2(least));

/** As a goal has them. Few subjects get more each, since those cost little. */
function drawsFor({ effects }: Model, subjects: number, least: number): number[] {
  const coarse = powerOfTwo(Math.max(16, 5 * effects, Math.min(512 / subjects, 64)));
  const fine = powerOfTwo(Math.max(least, 4 * coarse));
  return [coarse, fine, Math.max(fine, Math.min(2 ** 15, powerOfTwo(2 ** 25 / subjects)))];
}

export function planSearch(
  fitted: Fitted,
  { design, keep: wanted, joint: needed }: Setting<NlmeDesign>,
  {
    refine,
    inference,
    covariances,
    ...asked
  }: Pick<Goal, "refine" | "inference"> & { covariances: boolean } & ({ draws: number } | { nodes: number }),
): Pick<MethodPlan, "terms" | "kept" | "lacks" | "work" | "approximation"> & { settings: SearchSettings } {
  const { model } = fitted;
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

  // One node is exact for a model that is linear in its effects, and so any draw or further node is wasted.
  const isExact = isLinearInEffects(fitted, design);
  const wantedNodes = isExact ? 1 : "nodes" in asked ? asked.nodes : undefined;
  const nodes: SearchSettings["nodes"] = wantedNodes
    ? [Math.min(wantedNodes, 2 * Math.floor((COARSE_NODES ** (1 / model.effects) - 1) / 2) + 1), wantedNodes]
    : undefined;
  const [coarse, fine, most] = nodes
    ? [...nodes, nodes[1]].map((count) => count ** model.effects)
    : drawsFor(model, subjects, inference ? Math.max((asked as { draws: number }).draws, LEAST_DRAWS / subjects) : 0);
  const mcse = MCSE * Math.sqrt(Math.max(subjects / 1000, 1));
  const joint = model.terms.filter(({ name, fixed }) => inference && !fixed && (covariances || needed.includes(name)));
  const pairs = joint.flatMap((a, i) =>
    joint.slice(i + 1).map((b) => termOf("derived", covarianceColumn(a.name, b.name))),
  );
  const goal = {
    refine,
    inference,
    joint: joint.map(({ index }) => index),
    isLinear: isLinear(fitted, design),
    draws: { coarse, fine, most },
    mcse,
  };
  const drawWork = 3 * evaluationWork(model, design) + 60 * model.effects + 4 * model.effects * model.size;
  const [climbing, differences] = nodes
    ? [coarse + 3 * evaluationsOf(fitted, design), fine + evaluationsOf(fitted, design)]
    : [coarse, coarse];
  const allDraws =
    climbing +
    (refine === "always" ? 4 * climbing + fine + 100 : 0) +
    (inference ? 2 * model.size * differences + 2 * fine : 0);
  return {
    settings: { goal, keep, drawWork, nodes },
    approximation: isExact ? undefined : wantedNodes ? counted(wantedNodes, "node") : "importance sampling",
    terms: [
      ...model.reportedTerms(inference),
      ...(inference ? likelihoodTerms(model, "draws" in asked) : []),
      ...(covariances ? pairs : []),
    ],
    kept: {
      subjects: { replicates: keep.subjects, rows: subjects, columns: subjectColumns(model) },
      fits: { replicates: keep.fits, rows, columns: FIT_COLUMNS },
      predictive: { replicates: keep.predictive, rows: 50, columns: PREDICTIVE_COLUMNS },
    },
    lacks: inference ? {} : mapValues(usual, () => "inference"),
    work: subjects * allDraws * drawWork,
  };
}
