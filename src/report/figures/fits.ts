/** How a model fits one data set: subjects' curves, residuals, and a visual predictive check. */

import * as Plot from "@observablehq/plot";
import type { Group } from "../../results/tables/views.ts";
import { groupedBy } from "../grids.ts";
import { colourOf, type Figure, type Key, type Panel } from "../svg.ts";
import { byReplicate, type Context, spread } from "./context.ts";

const [MOST_SUBJECTS, MOST_DOTS, MOST_METHODS] = [12, 1200, 3];

/** The first replicate's rows, by response. */
const responsesIn = (group: Group): [string, number[]][] => [
  ...groupedBy(byReplicate(group, 1)[0], (row) => group.texts.response[row] ?? ""),
];

const dotsOf = (rows: number[], x: Float64Array, y: Float64Array): number[][] => rows.map((row) => [x[row], y[row]]);

export async function fitFigures(context: Context): Promise<Figure[]> {
  const numbers = ["replicate", "x", "y", "censoring", "typical", "individual", "residual"];
  const groups = (await context.read("fits", numbers, ["subject", "response", "along"], 1)).slice(0, MOST_METHODS);
  if (groups.length === 0) return [];
  const [first] = groups;
  const along = first.texts.along[0];
  const where = `${context.methods.length > 1 ? ` Method ${first.method}.` : ""}${context.showing(groups)}`;
  const subjects = responsesIn(first).map(([response, rows]): Figure => {
    const { x, y, censoring, typical, individual } = first.numbers;
    const all = [...groupedBy(rows, (row) => first.texts.subject[row] as string)].sort(([a], [b]) =>
      a.localeCompare(b, "en", { numeric: true }),
    );
    const shown = spread(all, MOST_SUBJECTS);
    const drawn = shown.flatMap(([, own]) => spread(own, MOST_DOTS / MOST_SUBJECTS));
    const extent = (values: number[]): number[] =>
      [Math.min, Math.max].map((end) => end(...values.filter(Number.isFinite)));
    const [across, up] = [
      extent(drawn.map((row) => x[row])),
      extent(drawn.flatMap((row) => [y[row], typical[row], individual[row]])),
    ];
    const panels = shown.map(([subject, whole], i): Panel => {
      const own = spread(whole, MOST_DOTS / MOST_SUBJECTS);
      return {
        ...{ heading: subject, marginLeft: 46, marginBottom: 34 },
        x: { domain: across, inset: 5, tickSpacing: 45, label: i >= shown.length - 4 ? along : null },
        y: { domain: up, inset: 5, label: i % 4 === 0 ? response || context.response : null },
        marks: [
          Plot.line(dotsOf(own, x, typical), { stroke: "#888", strokeDasharray: "4 3", strokeWidth: 1 }),
          Plot.line(dotsOf(own, x, individual), { stroke: colourOf(0), strokeWidth: 1.4 }),
          ...[false, true].map((isCensored) =>
            Plot.dot(
              dotsOf(
                own.filter((row) => Boolean(censoring[row]) === isCensored),
                x,
                y,
              ),
              { r: 2, fill: isCensored ? colourOf(1) : "#000" },
            ),
          ),
        ],
      };
    });
    const legend: Key[] = [
      { label: "observed", colour: "#000", shape: "dot" },
      ...(drawn.some((row) => censoring[row])
        ? [{ label: "censored, at its limit", colour: colourOf(1), shape: "dot" as const }]
        : []),
      { label: "individual", colour: colourOf(0) },
      { label: "typical", colour: "#888", shape: "dashed" },
    ];
    const caption = `${shown.length} of ${all.length} subjects. Lines join the predictions at each subject's own rows.${where}`;
    return {
      name: `fits-${response}`,
      title: `Subjects' fits${response && ` of ${response}`}`,
      caption,
      panels,
      columns: 4,
      legend,
    };
  });

  const panels = groups.flatMap((group) =>
    responsesIn(group).flatMap(([response, rows]): Panel[] => {
      const { x, y, individual, residual } = group.numbers;
      const exact = spread(
        rows.filter((row) => Number.isFinite(residual[row])),
        MOST_DOTS / groups.length,
      );
      const dots = (a: Float64Array, b: Float64Array) =>
        Plot.dot(dotsOf(exact, a, b), { r: 1.8, fill: context.colourOf(group.method), fillOpacity: 0.55 });
      const ends = [Math.min, Math.max].map((end) => end(...exact.flatMap((row) => [y[row], individual[row]])));
      const guides = () => [Plot.ruleY([0]), Plot.ruleY([-1.96, 1.96], { stroke: "#888", strokeDasharray: "3 3" })];
      const heading = [groups.length > 1 ? group.method : "", response].filter(Boolean).join(", ");
      const panel = (across: string | null, up: string, marks: Plot.Markish[]): Panel => ({
        heading,
        x: { label: across, inset: 5 },
        y: { label: up, inset: 5 },
        marginLeft: 48,
        marks,
      });
      return [
        panel("individual prediction", "observed", [
          Plot.line(
            ends.map((end) => [end, end]),
            { strokeWidth: 1 },
          ),
          dots(individual, y),
        ]),
        panel("individual prediction", "residual", [...guides(), dots(individual, residual)]),
        panel(along, "residual", [...guides(), dots(x, residual)]),
      ];
    }),
  );
  const caption = `Residuals from the individual predictions, in sds of the error. Censored rows are left out.${context.showing(groups)}`;
  return [...subjects, { name: "residuals", title: "Residuals", caption, panels, columns: 3, height: 210 }];
}

export async function predictiveFigure(context: Context): Promise<Figure[]> {
  const numbers = ["replicate", "x", "percentile", "observed", "lower", "median", "upper"];
  const groups = (await context.read("predictive", numbers, ["response", "along"], 1)).slice(0, MOST_METHODS);
  const panels = groups.flatMap((group) =>
    responsesIn(group).map(([response, rows]): Panel => {
      const { x, percentile, observed, lower, upper } = group.numbers;
      const marks = [...groupedBy(rows, (row) => percentile[row])].flatMap(([level, own]) => {
        const colour = colourOf(Number(level === 50));
        const range = { x: (row: number) => x[row], y1: (row: number) => lower[row], y2: (row: number) => upper[row] };
        return [
          own.length > 1
            ? Plot.areaY(own, { ...range, fill: colour, fillOpacity: 0.25 })
            : Plot.ruleX(own, { ...range, stroke: colour, strokeOpacity: 0.25, strokeWidth: 20 }),
          Plot.line(dotsOf(own, x, observed), { stroke: colour, strokeWidth: 1.4 }),
          Plot.dot(dotsOf(own, x, observed), { r: 2.2, fill: colour }),
        ];
      });
      return {
        heading: groups.length > 1 ? group.method : "",
        x: { label: group.texts.along[0], inset: 8 },
        y: { label: response || context.response, inset: 6 },
        marks,
      };
    }),
  );
  const legend: Key[] = [
    { label: "median", colour: colourOf(1) },
    { label: "10th and 90th percentiles", colour: colourOf(0) },
    { label: "their 95% range under the model", colour: "#555", shape: "area" },
  ];
  const caption = `Percentiles of the observations in bins, against those of data simulated from the estimates on the same rows.${context.showing(groups)}`;
  return panels.length > 0
    ? [{ name: "predictive-check", title: "Visual predictive check", caption, panels, columns: 2, legend }]
    : [];
}
