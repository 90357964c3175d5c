/** The estimated densities of Dion (2014), and their bands. */

import * as Plot from "@observablehq/plot";
import { max } from "d3-array";
import type { Group } from "../../results/tables/views.ts";
import { axisOver } from "../drawing/axes.ts";
import type { Figure, Key, Panel, Row } from "../drawing/figure.ts";
import { BLACK, MOST_SERIES, stroked } from "../drawing/looks.ts";
import { groupedBy } from "../grids.ts";
import { byReplicate, type Context, spread } from "./context.ts";
import { strands, valuesIn } from "./strands.ts";

const [MOST_CURVES, MOST_POINTS, MOST_PANELS] = [25, 260, 12];

interface Curves extends Group {
  /** The rows of each replicate. */
  lines: Row[][];
}

async function curvesIn(context: Context): Promise<Curves[]> {
  const scenarios = Math.max(1, Math.floor(context.most(MOST_PANELS) / Math.min(context.methods.length, MOST_SERIES)));
  const groups = await context.read("curves", ["replicate", "x", "density", "truth", "lower", "upper"], [], scenarios);
  return groups
    .filter(({ method }) => context.methods.indexOf(method) < MOST_SERIES)
    .map((group) => ({
      ...group,
      lines: byReplicate(group, MOST_CURVES).map((rows) => context.rowsOf(group, spread(rows, MOST_POINTS))),
    }));
}

const rowsIn = (curves: Curves[]): Row[] => curves.flatMap(({ lines }) => lines.flat());

/** `rows` and `heights` are what its axes take in. */
function panelOf(context: Context, heading: string[], rows: Row[], heights: string[], marks: Plot.Markish[]): Panel {
  return {
    ...{ heading, marks: [Plot.ruleY([0], { stroke: "#bbb" }), ...marks] },
    x: axisOver(valuesIn(rows, "x"), { label: "random effect", inset: 0, isLog: context.isLog("x", false) }),
    y: axisOver([0, ...valuesIn(rows, ...heights)], { label: "density", isLog: context.isLog("y", false) }),
  };
}

export async function densityFigure(context: Context): Promise<Figure[]> {
  const all = await curvesIn(context);
  const scenarios = [...groupedBy(all, ({ scenario }) => scenario).values()];
  const count = max(all, ({ lines }) => lines.length) ?? 0;
  const hasTruth = all.some(({ numbers }) => numbers.truth.some(Number.isFinite));
  const law = count > 1 ? { ...BLACK, thickness: 1.8 } : { colour: "#ccc", thickness: 4 };
  const truthOf = ({ lines }: Curves): Plot.Markish => strands(lines.slice(0, 1), "x", "truth", stroked(law));
  const panels = scenarios.flatMap((own) => {
    // One scenario's panels share a scale, so that its methods can be compared.
    const rows = rowsIn(own);
    const panel = (heading: string[], marks: Plot.Markish[]) =>
      panelOf(context, heading, rows, ["density", "truth"], marks);
    if (count === 1) {
      const estimates = own.map(({ lines, method }) => strands(lines, "x", "density", stroked(context.lookOf(method))));
      return panel(context.describe(own[0]), [truthOf(own[0]), estimates]);
    }
    return own.map((each) => {
      const faint = { stroke: context.lookOf(each.method).colour, strokeWidth: 0.6, strokeOpacity: 0.6 };
      return panel(
        [context.labels.method(each.method), ...context.describe(each)],
        [strands(each.lines, "x", "density", faint), truthOf(each)],
      );
    });
  });
  const legend: Key[] = context
    .legendOf(all, "line")
    .map((key) => (count > 1 ? { ...key, dash: undefined, thickness: 0.8 } : key));
  if (hasTruth) legend.push({ label: count > 1 ? "true density" : "the model's law", swatch: "line", ...law });
  const what =
    count > 1 ? `The estimates of the first ${count} replicates.` : "Each method's estimate from the same data.";
  return [
    {
      ...{ name: "densities", title: "Estimated densities", caption: what + context.showing(all), panels, legend },
      ...{ columns: count > 1 && scenarios[0].length % 3 === 0 ? 3 : 2, data: rowsIn(all) },
    },
  ];
}

export async function bandFigure(context: Context): Promise<Figure[]> {
  const all = await curvesIn(context);
  const isSingle = all.every(({ lines }) => lines.length === 1);
  const banded = all.filter(
    ({ numbers: { lower, upper } }) => isSingle && lower?.some((value, row) => value < upper[row]),
  );
  const panels = banded.map((each) => {
    const [[rows], { colour }] = [each.lines, context.lookOf(each.method)];
    const peers = rowsIn(banded.filter(({ scenario }) => scenario === each.scenario));
    return panelOf(
      context,
      [context.labels.method(each.method), ...context.describe(each)],
      peers,
      ["density", "lower", "upper"],
      [
        Plot.areaY(rows, { x: "x", y1: "lower", y2: "upper", fill: colour, fillOpacity: 0.25 }),
        strands([rows], "x", "density", stroked({ colour })),
      ],
    );
  });
  const legend: Key[] = [
    { label: "estimate", swatch: "line", colour: "#555" },
    { label: "bootstrap band", swatch: "area", colour: "#555" },
  ];
  const caption = "Pointwise percentile intervals, over resamples of the subjects.";
  return [{ name: "bands", title: "Bootstrap bands", caption, panels, legend, columns: 2, data: rowsIn(banded) }];
}
