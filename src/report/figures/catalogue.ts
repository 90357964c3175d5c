/** Every type of figure: where it stands in the report, what it needs, and what may be chosen about it. */

import { SettingError } from "../../errors.ts";
import type { FigureSettings } from "../../study/schema.ts";
import type { Figure } from "../drawing/figure.ts";
import { agreementFigure } from "./agreement.ts";
import { autocorrelationFigure, convergenceFigure } from "./chains.ts";
import { Context, type Results } from "./context.ts";
import { criterionFigure } from "./criterion.ts";
import { curveFigures, powerFigures } from "./curves.ts";
import { bandFigure, densityFigure } from "./densities.ts";
import { predictionFigure, residualFigure } from "./diagnostics.ts";
import { effectFigure } from "./effects.ts";
import { estimateFigure } from "./estimates.ts";
import { failureFigure } from "./failures.ts";
import { fitFigures } from "./fits.ts";
import { heatMapFigures } from "./heat-map.ts";
import { nestedLoopFigures } from "./nested-loop.ts";
import { LOG_CAPTION } from "./observations.ts";
import { predictiveFigure } from "./predictive.ts";
import { quantileFigure } from "./quantiles.ts";
import { trajectoryFigure } from "./trajectories.ts";
import { zipFigure } from "./zip.ts";

export type Section = "Failures" | "Measures" | "Replicates" | "Densities" | "Fit" | "Chains";
type Option = keyof FigureSettings;
type Kind = [Section, (context: Context) => Figure[] | Promise<Figure[]>, needs: string, takes: Option[]];

const ANY: Option[] = ["type", "methods", "where", "x_label", "y_label", "width", "height"];
const X: Option[] = ["x_scale", "x_limits"];
const Y: Option[] = ["y_scale", "y_limits"];
const GRID: Option[] = ["columns", ...X, ...Y];
const CURVE: Option[] = ["terms", "x", "series", "facets", "target", ...GRID];
const REPLICATES = "five replicates that are ok";
const FITS = "the table fits";

/** In the order of the report. */
const KINDS: Record<FigureSettings["type"], Kind> = {
  failures: ["Failures", failureFigure, "a failed replicate", ["columns", "x_limits"]],
  power: ["Measures", powerFigures, "a test with 20 replicates", CURVE],
  curve: ["Measures", curveFigures, "a term with that measure", ["measure", "slope", ...CURVE]],
  "nested-loop": [
    "Measures",
    nestedLoopFigures,
    "a sweep, and a term with that measure",
    ["measure", "terms", "series", "facets", "target", ...Y],
  ],
  "heat-map": [
    "Measures",
    heatMapFigures,
    "two factors that vary, and a term with that measure",
    ["measure", "terms", "x", "y", "facets", "columns"],
  ],
  estimates: ["Replicates", estimateFigure, REPLICATES, ["terms", "columns", ...X]],
  zip: ["Replicates", zipFigure, "a truth, standard errors and 20 replicates", ["terms", "columns", ...X]],
  agreement: ["Replicates", agreementFigure, `two methods with ${REPLICATES}`, ["terms", "against", ...GRID]],
  trajectories: ["Densities", trajectoryFigure, "the table paths", GRID],
  densities: ["Densities", densityFigure, "the table curves", GRID],
  bands: ["Densities", bandFigure, "one replicate's curves, with bands", GRID],
  criterion: ["Densities", criterionFigure, "the table criterion", ["columns"]],
  fits: ["Fit", fitFigures, FITS, GRID],
  predictions: ["Fit", predictionFigure, FITS, GRID],
  residuals: ["Fit", residualFigure, FITS, ["columns", "y_limits", ...X]],
  quantiles: ["Fit", quantileFigure, `${FITS} or subjects`, ["terms", "columns", "x_limits", "y_limits"]],
  effects: [
    "Fit",
    effectFigure,
    "the table subjects, with two random parameters",
    ["terms", "columns", "x_limits", "y_limits"],
  ],
  "predictive-check": ["Fit", predictiveFigure, "the table predictive", GRID],
  convergence: ["Chains", convergenceFigure, "the table traces", ["terms", ...GRID]],
  autocorrelations: ["Chains", autocorrelationFigure, "the table autocorrelations", ["terms", ...GRID]],
};

const drawnBy = async ([, draw]: Kind, context: Context): Promise<Figure[]> =>
  (await draw(context)).filter(({ panels }) => panels.length > 0);

/** All that the tables allow in one section. */
export async function usualFigures(context: Context, section: Section): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const kind of Object.values(KINDS)) if (kind[0] === section) figures.push(...(await drawnBy(kind, context)));
  return figures;
}

/** With the user's labels and limits on every panel. */
function adjusted(figure: Figure, choice: FigureSettings): Figure {
  const panels = figure.panels.map((panel) => {
    const [x, y] = (["x", "y"] as const).map((side) => {
      const [axis, limits] = [panel[side], choice[`${side}_limits`]];
      const option = (["limits", "scale"] as const).find((each) => choice[`${side}_${each}`]);
      if (option && axis.names)
        throw new SettingError([`${side}_${option}`], `The ${side} axis has names, and no numbers.`);
      if (limits && axis.isLog && limits[0] <= 0)
        throw new SettingError(
          [`${side}_limits`],
          "This axis is logarithmic. Give positive limits, or a linear scale.",
        );
      return { ...axis, label: choice[`${side}_label`] ?? axis.label, domain: limits ?? axis.domain };
    });
    return { ...panel, x, y, isClipped: panel.isClipped || Boolean(choice.x_limits ?? choice.y_limits) };
  });
  const mayHide = [choice.x_scale, choice.y_scale].includes("log") && !figure.caption.includes(LOG_CAPTION);
  return { ...figure, panels, caption: figure.caption + (mayHide ? LOG_CAPTION : "") };
}

/** Throws a SettingError whose path starts inside the choice. A model with several responses has a figure of fits for each. */
export async function chosenFigures(results: Results, choice: FigureSettings): Promise<Figure[]> {
  const kind = KINDS[choice.type];
  const [, , needs, takes] = kind;
  const idle = (Object.keys(choice) as Option[]).find(
    (key) => choice[key] !== undefined && ![...ANY, ...takes].includes(key),
  );
  if (idle) throw new SettingError([idle], `A figure of type ${choice.type} does not take this.`, "key");
  const figures = await drawnBy(kind, new Context(results, choice));
  if (figures.length === 0)
    throw new SettingError(["type"], `These results have nothing to draw as ${choice.type}, which needs ${needs}.`);
  return figures.map((figure) => adjusted(figure, choice));
}
