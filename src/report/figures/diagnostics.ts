/** Goodness of fit: observed against predicted values, and residuals. */

import * as Plot from "@observablehq/plot";
import { axisOver } from "../drawing/axes.ts";
import type { Figure, Panel } from "../drawing/figure.ts";
import { BLACK, DASHED_GUIDE, stroked } from "../drawing/looks.ts";
import { Z_95 } from "../interval.ts";
import { type Context, spread } from "./context.ts";
import { fittedResponses, LOG_CAPTION, needsLog } from "./observations.ts";
import { cloud, EQUALITY, equalityPanel, square } from "./scatter.ts";
import { valuesIn } from "./strands.ts";

/** Over all methods and responses. */
const MOST_ROWS = 1500;

/** Each response with a spread of its rows that are not censored. */
async function exactRows(context: Context) {
  const responses = await fittedResponses(context);
  const sets = responses.map((response) => {
    const { group, rows } = response;
    const exact = rows.filter((row) => Number.isFinite(group.numbers.residual[row]));
    const data = context.rowsOf(group, spread(exact, Math.ceil(MOST_ROWS / responses.length)));
    return {
      ...response,
      data,
      isCut: data.length < exact.length,
      look: context.lookOf(group.method),
      spansDecades: needsLog(valuesIn(data, "y")),
    };
  });
  const thinned = sets.some(({ isCut }) => isCut) ? " An even spread of the rows is drawn." : "";
  return {
    sets: sets.filter(({ data }) => data.length > 0),
    data: sets.flatMap(({ data }) => data),
    caption: ` Censored rows are left out.${thinned}${context.showing(responses.map(({ group }) => group))}`,
  };
}

const logCaption = (panels: Panel[]): string => (panels.some(({ x }) => x.isLog) ? LOG_CAPTION : "");

export async function predictionFigure(context: Context): Promise<Figure[]> {
  const { sets, data, caption } = await exactRows(context);
  const panels = sets.flatMap(({ data, heading, look, label, spansDecades }) =>
    ["typical", "individual"].map((kind): Panel => {
      const pairs = data.map((row) => [row[kind], row.y]);
      const isLog = context.isLog("x", context.isLog("y", spansDecades));
      return { heading, ...equalityPanel(pairs, [`${kind} prediction`, `observed ${label}`], look, isLog) };
    }),
  );
  return [
    {
      ...{ name: "predictions", title: "Observed against predicted", panels, data, legend: [EQUALITY] },
      ...{ columns: panels.length > 2 ? 4 : 2, height: square },
      caption: `Typical predictions have no random effects, and individual ones have each subject's own.${logCaption(panels)}${caption}`,
    },
  ];
}

export async function residualFigure(context: Context): Promise<Figure[]> {
  const { sets, data, caption } = await exactRows(context);
  const panels = sets.flatMap(({ data, heading, look, along, spansDecades }) =>
    [
      { column: "individual", label: "individual prediction", isLog: context.isLog("x", spansDecades) },
      { column: "x", label: along, isLog: context.isLog("x", false) },
    ].map(
      ({ column, ...axis }): Panel => ({
        ...{ heading, x: axisOver(valuesIn(data, column), axis) },
        y: axisOver([-Z_95, Z_95, ...valuesIn(data, "residual")], { label: "residual" }),
        marks: [
          Plot.ruleY([0], stroked(BLACK)),
          Plot.ruleY([-Z_95, Z_95], stroked(DASHED_GUIDE)),
          cloud(
            data.map((row) => [row[column], row.residual]),
            look,
          ),
        ],
      }),
    ),
  );
  return [
    {
      ...{ name: "residuals", title: "Residuals", panels, data, columns: 2 },
      caption: `Residuals from the individual predictions, in sds of the error.${logCaption(panels)}${caption}`,
      legend: [{ label: "95% of standard normal values", swatch: "line", ...DASHED_GUIDE }],
    },
  ];
}
