/** The figures of Dion (2014): paths, estimated densities and the criterion. */

import * as Plot from "@observablehq/plot";
import type { Group } from "../../results/tables/views.ts";
import { groupedBy } from "../grids.ts";
import { colourOf, type Figure, type Key, MOST_SERIES, type Panel } from "../svg.ts";
import { byReplicate, type Context, spread } from "./context.ts";

const [MOST_CURVES, MOST_POINTS, MOST_PANELS] = [25, 260, 12];
const [MOST_PATHS, PATH_POINTS, MOST_CUTOFFS] = [60, 200, 100];

/** Several lines as one mark: an empty point parts each from the next. */
export const strands = (lines: number[][], x: Float64Array, y: Float64Array, points: number): number[][] =>
  lines.flatMap((rows) => [...spread(rows, points).map((row) => [x[row], y[row]]), []]);

export async function pathFigure(context: Context): Promise<Figure[]> {
  const groups = await context.read("paths", ["replicate", "time", "x"], ["subject"], 4);
  const panels = groups.map((group): Panel => {
    const subjects = spread(
      [...groupedBy(byReplicate(group, 1)[0], (row) => group.texts.subject[row]).values()],
      MOST_PATHS,
    );
    const some = (step: number, from: number): number[][] =>
      strands(
        subjects.filter((_, i) => i % step === from),
        group.numbers.time,
        group.numbers.x,
        PATH_POINTS,
      );
    return {
      heading: context.describe(group),
      ...{ x: { label: "time" }, y: { label: "X", inset: 6 } },
      marks: [0, 1, 2, 3].map((i) =>
        Plot.line(some(4, i), { stroke: colourOf(i), strokeWidth: 0.5, strokeOpacity: 0.75 }),
      ),
    };
  });
  const caption = `Up to ${MOST_PATHS} subjects of the first replicate.${context.showing(groups)}`;
  return panels.length > 0 ? [{ name: "trajectories", title: "Trajectories", caption, panels, columns: 2 }] : [];
}

export async function curveFigure(context: Context): Promise<Figure[]> {
  const perRow = Math.min(context.methods.length, MOST_SERIES);
  const all = await context.read(
    "curves",
    ["replicate", "x", "density", "truth", "lower", "upper"],
    [],
    Math.max(1, Math.floor(MOST_PANELS / perRow)),
  );
  const groups = all.filter(({ method }) => context.methods.indexOf(method) < MOST_SERIES);
  if (groups.length === 0) return [];
  const hasTruth = groups.some(({ numbers }) => numbers.truth.some(Number.isFinite));
  const line = (group: Group, name: string, most: number, options: Plot.LineOptions) =>
    Plot.line(strands(byReplicate(group, most), group.numbers.x, group.numbers[name], MOST_POINTS), options);
  const axes = { x: { label: "random effect" }, y: { label: "density", inset: 6 } };
  const zero = () => Plot.ruleY([0], { stroke: "#bbb" });
  const scenarios = [...groupedBy(groups, ({ scenario }) => scenario).values()];

  if (groups.every((group) => byReplicate(group, 2).length === 1)) {
    const band = ({ numbers: { x, lower, upper }, method }: Group) =>
      lower &&
      Plot.areaY(spread([...x.keys()], MOST_POINTS), {
        x: (row) => x[row],
        y1: (row) => lower[row],
        y2: (row) => upper[row],
        fill: context.colourOf(method),
        fillOpacity: 0.25,
      });
    const panels = scenarios.map((own) => ({
      ...{ heading: context.describe(own[0]), ...axes },
      marks: [
        zero(),
        ...own.map((group) => line(group, "density", 1, { stroke: context.colourOf(group.method), strokeWidth: 1.5 })),
        line(own[0], "truth", 1, { strokeDasharray: "4 3", strokeWidth: 1.2 }),
      ],
    }));
    const methods = [...new Set(groups.map(({ method }) => method))];
    const legend: Key[] = methods.map((label) => ({ label, colour: context.colourOf(label) }));
    if (hasTruth) legend.push({ label: "the model's law", colour: "#000", shape: "dashed" });
    const caption = `Each method's estimate from the same data.${context.showing(groups)}`;
    const banded = groups
      .filter(({ numbers: { lower, upper } }) => lower?.some((value, row) => value < upper[row]))
      .map((group) => ({
        ...{ heading: [group.method, context.describe(group)].filter(Boolean).join("\n"), ...axes },
        marks: [
          zero(),
          band(group),
          line(group, "density", 1, { stroke: context.colourOf(group.method), strokeWidth: 1.5 }),
        ],
      }));
    const bands = {
      name: "bands",
      title: "Bootstrap bands",
      caption: "Pointwise percentile intervals, over resamples of the subjects.",
      panels: banded,
      columns: 2,
    };
    return [
      { name: "densities", title: "Estimated densities", caption, panels, columns: 2, legend },
      ...(banded.length > 0 ? [bands] : []),
    ];
  }

  const panels = scenarios.flatMap((own) => {
    // One scenario's panels share a scale, so that its methods can be compared.
    const heights = own
      .flatMap((group) =>
        byReplicate(group, MOST_CURVES)
          .flat()
          .flatMap((row) => [group.numbers.density[row], group.numbers.truth[row]]),
      )
      .filter(Number.isFinite);
    const domain = [heights.reduce((a, b) => Math.min(a, b), 0), heights.reduce((a, b) => Math.max(a, b), 0)];
    return own.map((group) => ({
      heading: [group.method, context.describe(group)].filter(Boolean).join("\n"),
      ...{ x: axes.x, y: { ...axes.y, domain } },
      marks: [
        zero(),
        line(group, "density", MOST_CURVES, {
          stroke: context.colourOf(group.method),
          strokeWidth: 0.6,
          strokeOpacity: 0.6,
        }),
        line(group, "truth", 1, { strokeWidth: 1.8 }),
      ],
    }));
  });
  const count = Math.max(...groups.map((group) => byReplicate(group, MOST_CURVES).length));
  const caption = `The estimates of the first ${count} replicates${hasTruth ? ", with the true density in black" : ""}.${context.showing(groups)}`;
  return [{ name: "densities", title: "Estimated densities", caption, panels, columns: perRow % 3 === 0 ? 3 : 2 }];
}

const SHADES = ["#fde725", "#7ad151", "#22a884", "#2a788e", "#414487", "#440154"];

export async function criterionFigure(context: Context): Promise<Figure[]> {
  const groups = (await context.read("criterion", ["replicate", "k", "l", "m", "s", "criterion"], [], 2))
    .filter((group) => byReplicate(group, 1)[0].length > 1)
    .slice(0, 4);
  if (groups.length === 0) return [];
  // Ratios to the least value, in bands that widen, since the criterion soars away from its minimum.
  const bands = [1.1, 1.5, 3, 10, 100];
  const panels = groups.map((group): Panel => {
    const { k, l, m, s, criterion } = group.numbers;
    const [rows] = byReplicate(group, 1);
    const best = rows.reduce((a, b) => (criterion[b] < criterion[a] ? b : a));
    const merged = Math.ceil(rows.reduce((most, row) => Math.max(most, k[row]), 0) / MOST_CUTOFFS);
    const column = (row: number): number => Math.floor((k[row] - 1) / merged);
    const cells = [...groupedBy(rows, (row) => `${column(row)} ${l[row]}`).values()].map((own) =>
      own.reduce((a, b) => (criterion[b] < criterion[a] ? b : a)),
    );
    const labels = (place: (row: number) => number, values: Float64Array, most: number) => {
      const all = new Map(cells.map((row) => [place(row), `${Number(values[row].toPrecision(3))}`]));
      return {
        ticks: spread(
          [...all.keys()].sort((a, b) => a - b),
          most,
        ),
        tickFormat: (at: number) => all.get(at),
      };
    };
    const fill = (row: number): string =>
      SHADES[
        bands.filter((ratio) => criterion[row] - criterion[best] > (ratio - 1) * Math.abs(criterion[best])).length
      ];
    const [x1, x2, y1, y2] = [-0.5, 0.5]
      .map((half) => (row: number) => column(row) + half)
      .concat([-0.5, 0.5].map((half) => (row: number) => l[row] + half));
    return {
      heading: [group.method, context.describe(group)].filter(Boolean).join("\n"),
      ...{
        x: { label: "m", ...labels(column, m, 6) },
        y: { label: "s", reverse: true, ...labels((row) => l[row], s, 8) },
        color: { type: "identity" },
      },
      marks: [
        Plot.rect(cells, { x1, x2, y1, y2, fill, stroke: fill, strokeWidth: 0.5 }),
        Plot.dot([best], { x: column, y: (row) => l[row], r: 4, fill: "#000", stroke: "#fff" }),
      ],
    };
  });
  const legend = SHADES.map(
    (colour, i): Key => ({ colour, shape: "block", label: i < bands.length ? `≤ ${bands[i]} ×` : "more" }),
  );
  const caption = `Γ + penalty for each pair of the collection in the first replicate, as a multiple of its least value.${context.showing(groups)}`;
  return [
    {
      name: "criterion",
      title: "The criterion over (m, s)",
      caption,
      panels,
      columns: 2,
      height: 230,
      legend: [...legend, { label: "minimum", colour: "#000", shape: "dot" }],
    },
  ];
}
