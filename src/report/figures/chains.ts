/** The figures of Karimi, Lavielle and Moulines (2017): how SAEM converges, and how its samplers mix. */

import * as Plot from "@observablehq/plot";
import { quantile } from "../../maths/quantile.ts";
import { groupedBy } from "../grids.ts";
import { type Figure, MOST_SERIES, type Panel } from "../svg.ts";
import { byReplicate, type Context } from "./context.ts";
import { strands } from "./densities.ts";

const [MOST_TERMS, MOST_METHODS, MOST_TRACES] = [12, 4, 100];
/** Over all panels, which keeps the figure near 1 MB. */
const MOST_POINTS = 90_000;

export async function convergenceFigure(context: Context): Promise<Figure[]> {
  const groups = (await context.read("traces", undefined, [], 1)).slice(0, MOST_METHODS);
  if (groups.length === 0) return [];
  const moves = (values: Float64Array): boolean =>
    values.some((value) => Number.isFinite(value) && value !== values[0]);
  const terms = Object.keys(groups[0].numbers)
    .slice(2)
    .filter((term) => groups.some(({ numbers }) => moves(numbers[term])))
    .slice(0, MOST_TERMS);
  const traces = groups.map((group) => byReplicate(group, MOST_TRACES));
  const count = Math.max(...traces.map(({ length }) => length));
  const points = Math.max(20, Math.floor(MOST_POINTS / (count * groups.length * terms.length)));
  const truths = context.summaries.find(({ scenario }) => scenario === groups[0].scenario)?.terms;
  const panelOf = (term: string, shown: number[]): Panel => {
    const values = Float64Array.from(
      groups.flatMap(({ numbers }, i) => traces[i].flat().map((row) => numbers[term][row])),
    )
      .filter(Number.isFinite)
      .sort();
    const domain = [0.001, 0.999].map((share) => quantile(values, count > 1 ? share : Math.round(share)));
    const lines = shown.map((i) =>
      Plot.line(strands(traces[i], groups[i].numbers.iteration, groups[i].numbers[term], points), {
        ...{ stroke: context.colourOf(groups[i].method), clip: true },
        ...(count > 1 ? { strokeWidth: 0.4, strokeOpacity: 0.55 } : { strokeWidth: 1.1 }),
      }),
    );
    const truth = Plot.ruleY(
      [truths?.get(term)?.truth].filter((value) => value !== undefined && value >= domain[0] && value <= domain[1]),
      { strokeDasharray: "4 3" },
    );
    return { heading: term, y: { domain, inset: 5 }, marks: [...lines, truth] };
  };
  // Many traces of one method would hide those of another, so each gets a column.
  const isSplit = count > 1 && groups.length > 1;
  const columns = isSplit ? groups.length : 3;
  const panels = terms.flatMap((term) =>
    isSplit ? groups.map((_, i) => panelOf(term, [i])) : [panelOf(term, [...groups.keys()])],
  );
  for (const panel of panels.slice(-columns)) panel.x = { label: "iteration" };
  const hasTruth = terms.some((term) => truths?.get(term)?.truth !== undefined);
  return [
    {
      ...{ name: "convergence", title: "Convergence of SAEM", columns, height: 140 },
      caption: `The estimates at each iteration, in the first ${count > 1 ? `${count} replicates` : "replicate"}.${context.showing(groups)}`,
      panels: panels.map((panel) => ({ ...panel, marginBottom: 34 })),
      legend: [
        ...context.legendOf(groups.map(({ method }) => method)),
        ...(hasTruth ? [{ label: "truth", colour: "#000", shape: "dashed" as const }] : []),
      ],
    },
  ].filter(({ panels }) => panels.length > 0);
}

export async function autocorrelationFigure(context: Context): Promise<Figure[]> {
  const groups = (await context.read("autocorrelations", undefined, [], 1)).slice(0, MOST_SERIES);
  if (groups.length === 0) return [];
  const panels = Object.keys(groups[0].numbers)
    .slice(2)
    .map((effect, i): Panel => {
      const lines = groups.map(({ numbers, method }) => {
        const means = [...groupedBy(numbers.lag.keys(), (row) => numbers.lag[row])].map(([lag, rows]) => [
          lag,
          rows.reduce((sum, row) => sum + numbers[effect][row], 0) / rows.length,
        ]);
        return Plot.line(means, { stroke: context.colourOf(method), strokeWidth: 1.5 });
      });
      return {
        heading: effect,
        x: { label: "lag" },
        y: { label: i % 3 === 0 ? "autocorrelation" : null, inset: 5 },
        marginLeft: 48,
        marks: [Plot.ruleY([0], { stroke: "#bbb" }), ...lines],
      };
    });
  const caption = `The median over subjects, averaged over the kept replicates.${context.showing(groups)}`;
  return [
    {
      name: "autocorrelations",
      title: "Autocorrelations by sampler",
      caption,
      panels,
      columns: 3,
      legend: context.legendOf(groups.map(({ method }) => method)),
    },
  ];
}
