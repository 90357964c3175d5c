import * as Plot from "@observablehq/plot";
import { axisOver } from "../drawing/axes.ts";
import type { Figure, Key } from "../drawing/figure.ts";
import { colourOf, dotted, stroked } from "../drawing/looks.ts";
import { groupedBy } from "../grids.ts";
import type { Context } from "./context.ts";
import { LOG_CAPTION, needsLog, responsesIn } from "./observations.ts";
import { valuesIn } from "./strands.ts";

const MEDIAN: Key = { label: "observed median", swatch: "both", colour: colourOf(1) };
const OUTER: Key = {
  label: "10th and 90th percentiles",
  swatch: "both",
  colour: colourOf(0),
  dash: "5 3",
  symbol: "triangle",
};
const SIMULATED: Key = { label: "their 95% range under the model", swatch: "area", colour: "#555" };

export async function predictiveFigure(context: Context): Promise<Figure[]> {
  const numbers = ["replicate", "x", "percentile", "observed", "lower", "median", "upper"];
  const groups = await context.read("predictive", numbers, ["response", "along"], 1);
  const panels = responsesIn(context, groups).map(({ group, rows, label, along }) => {
    const data = context.rowsOf(group, rows);
    const isLog = context.isLog("y", needsLog(valuesIn(data, "observed", "lower")));
    const y = axisOver(valuesIn(data, "observed", "lower", "upper"), { label, isLog });
    const marks = [...groupedBy(data, ({ percentile }) => percentile)].map(([percentile, own]) => {
      const look = percentile === 50 ? MEDIAN : OUTER;
      const band = { x: "x", y1: ({ lower }: { lower: number }) => Math.max(lower, y.domain[0]), y2: "upper" };
      return [
        own.length > 1
          ? Plot.areaY(own, { ...band, fill: look.colour, fillOpacity: 0.25 })
          : Plot.ruleX(own, { ...band, stroke: look.colour, strokeOpacity: 0.25, strokeWidth: 20 }),
        Plot.line(own, { x: "x", y: "observed", ...stroked(look) }),
        Plot.dot(own, { x: "x", y: "observed", ...dotted(look, 2.2) }),
      ];
    });
    const x = axisOver(valuesIn(data, "x"), { label: along, inset: 8, isLog: context.isLog("x", false) });
    return { heading: [context.methodOf(group)], x, y, marks, data };
  });
  return [
    {
      ...{ name: "predictive-check", title: "Visual predictive check", panels, columns: 2, narrowest: 180 },
      caption: `Percentiles of the observations in bins, against those of data simulated from the estimates on the same rows. It is not corrected for differences in dose or covariates.${panels.some(({ y }) => y.isLog) ? LOG_CAPTION : ""}${context.showing(groups)}`,
      ...{ legend: [MEDIAN, OUTER, SIMULATED], data: panels.flatMap(({ data }) => data) },
    },
  ];
}
