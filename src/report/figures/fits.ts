/** Each subject's observations and predictions. */

import * as Plot from "@observablehq/plot";
import { min } from "d3-array";
import { axisOver } from "../drawing/axes.ts";
import type { Figure, Key, Panel } from "../drawing/figure.ts";
import { colourOf, DASHED_GUIDE, dotted, stroked } from "../drawing/looks.ts";
import { groupedBy } from "../grids.ts";
import { type Context, spread } from "./context.ts";
import { fittedResponses, LOG_CAPTION, needsLog, type Response } from "./observations.ts";
import { strands, valuesIn } from "./strands.ts";

const [MOST_SUBJECTS, MOST_ROWS] = [12, 100];

const OBSERVED: Key = { label: "observed", swatch: "dot", colour: "#000" };
const CENSORED: Key = {
  label: "censored, at its limit",
  swatch: "dot",
  colour: colourOf(1),
  symbol: "triangle",
  isHollow: true,
};
const INDIVIDUAL: Key = { label: "individual", swatch: "line", colour: colourOf(0) };
const TYPICAL: Key = { label: "typical", swatch: "line", ...DASHED_GUIDE, thickness: 1 };

function figureOf(context: Context, { group, name, label, along, rows }: Response): Figure {
  const all = [...groupedBy(rows, (row) => group.texts.subject[row] ?? "")].sort(([a], [b]) =>
    a.localeCompare(b, "en", { numeric: true }),
  );
  const shown = spread(all, context.most(MOST_SUBJECTS)).map(([subject, own]) => ({
    subject,
    own: context.rowsOf(group, spread(own, MOST_ROWS)),
  }));
  const data = shown.flatMap(({ own }) => own);
  const observed = valuesIn(data, "y");
  const isLog = context.isLog("y", needsLog(observed));
  // A prediction that tends to 0 would stretch a log axis without end.
  const floor = isLog ? (min(observed, (value) => (value > 0 ? value : undefined)) ?? 0) / 3 : -Infinity;
  const x = axisOver(valuesIn(data, "x"), { label: along, isLog: context.isLog("x", false) });
  const y = axisOver(
    valuesIn(data, "y", "typical", "individual").filter((value) => value >= floor),
    { label, isLog },
  );
  const panels = shown.map(
    ({ subject, own }): Panel => ({
      ...{ heading: [subject], x, y, isClipped: isLog },
      marks: [
        strands([own], "x", "typical", stroked(TYPICAL)),
        strands([own], "x", "individual", stroked(INDIVIDUAL)),
        [OBSERVED, CENSORED].map((look) =>
          Plot.dot(
            own.filter(({ censoring }) => Boolean(censoring) === (look === CENSORED)),
            { x: "x", y: "y", ...dotted(look, 2) },
          ),
        ),
      ],
    }),
  );
  const method = context.methodOf(group);
  return {
    ...{
      name: `fits-${name}`,
      title: `Subjects' fits${name && ` of ${name}`}`,
      panels,
      data,
      columns: 4,
      narrowest: 75,
    },
    caption: `${shown.length} of ${all.length} subjects. Lines join the predictions at each subject's own rows.${isLog ? LOG_CAPTION : ""}${method && ` Method ${method}.`}${context.showing([group])}`,
    legend: [OBSERVED, ...(data.some(({ censoring }) => censoring) ? [CENSORED] : []), INDIVIDUAL, TYPICAL],
  };
}

export async function fitFigures(context: Context): Promise<Figure[]> {
  const responses = await fittedResponses(context);
  return responses.filter(({ group }) => group === responses[0].group).map((response) => figureOf(context, response));
}
