/** What inference reports besides the model's own terms. */

import type { ColumnType } from "../../kept.ts";
import { numberColumns } from "../../kept.ts";
import type { TermLayout } from "../../models/nlme/term-layout.ts";
import type { Term } from "../../models/term.ts";
import { namesOf, termOf } from "../../models/term.ts";

export const OF_SUBJECTS = ["mode", "mean", "shrinkage"];

export const likelihoodTerms = (model: TermLayout, isSampled: boolean): Term[] => [
  ...["loglik", ...(isSampled ? ["loglik_mcse", "loglik_laplace"] : []), "aic", "bic"].map((label) =>
    termOf("derived", label),
  ),
  ...model.termsOfEffects(["shrinkage"]),
];

export const subjectColumns = (model: TermLayout): Record<string, ColumnType> => ({
  subject: "text",
  ...numberColumns(namesOf(model.termsOfEffects(OF_SUBJECTS))),
});
