/** The figures of Karimi, Lavielle and Moulines (2017): how SAEM converges, and how its samplers mix. */

import * as Plot from "@observablehq/plot";
import { max, mean } from "d3-array";
import { quantile } from "../../maths/quantile.ts";
import type { Group } from "../../results/tables/views.ts";
import { axisOver, spansDecades } from "../drawing/axes.ts";
import type { Figure, Key, Panel, Row } from "../drawing/figure.ts";
import { MOST_SERIES, stroked, TRUTH } from "../drawing/looks.ts";
import { groupedBy } from "../grids.ts";
import { byReplicate, type Context, spread } from "./context.ts";
import { strands, valuesIn } from "./strands.ts";

const [MOST_METHODS, MOST_TRACES] = [4, 100];
/** Over all panels, which keeps the figure near 1 MB. */
const MOST_POINTS = 80_000;

/** The columns after the replicate and the iteration or lag. */
const termsOf = ([first]: Group[]): string[] => Object.keys(first?.numbers ?? {}).slice(2);

function moves(values: Float64Array): boolean {
  const first = values.find(Number.isFinite);
  return values.some((value) => Number.isFinite(value) && value !== first);
}

export async function convergenceFigure(context: Context): Promise<Figure[]> {
  const groups = (await context.read("traces", undefined, [], 1)).slice(0, context.most(MOST_METHODS));
  const terms = context.narrowed(termsOf(groups)).filter((term) => groups.some(({ numbers }) => moves(numbers[term])));
  if (terms.length === 0) return [];
  const kept = groups.map((group) => byReplicate(group, MOST_TRACES));
  const count = max(kept, ({ length }) => length) as number;
  const points = Math.max(20, Math.floor(MOST_POINTS / (count * groups.length * terms.length)));
  const traces = groups.map((group, i) => kept[i].map((rows) => context.rowsOf(group, spread(rows, points))));
  const data = traces.flat(2);
  const x = axisOver(valuesIn(data, "iteration"), { label: "iteration", inset: 0, isLog: context.isLog("x", false) });
  // Many traces of one method would hide those of another, so each gets a column.
  const isSplit = count > 1 && groups.length > 1;
  const styleOf = (method: string) =>
    count > 1 ? { colour: context.lookOf(method).colour, thickness: 0.5 } : context.lookOf(method);
  let hasTruth = false;
  const panels = terms.flatMap((term) => {
    const values = Float64Array.from(valuesIn(data, term)).filter(Number.isFinite).sort();
    const ends = [0.001, 0.999].map((share) => quantile(values, count > 1 ? share : Math.round(share)));
    const truth = context.termIn(groups[0], term)?.truth;
    hasTruth ||= truth !== undefined;
    const spanned = [...ends, truth ?? ends[0]];
    const y = axisOver(spanned, { isLog: context.isLog("y", spansDecades(spanned, 1000)) });
    const lines = groups.map(({ method }, i) =>
      strands(traces[i], "iteration", term, { ...stroked(styleOf(method)), strokeOpacity: count > 1 ? 0.55 : 1 }),
    );
    const panel = (marks: Plot.Markish, method = ""): Panel => ({
      ...{ heading: [context.termLabel(term), method], x, y, isClipped: true },
      marks: [marks, Plot.ruleY([truth], stroked(TRUTH))],
    });
    return isSplit ? lines.map((line, i) => panel(line, context.methodOf(groups[i]))) : [panel(lines)];
  });
  const legend: Key[] = groups.length > 1 && !isSplit ? context.legendOf(groups, "line") : [];
  return [
    {
      ...{ name: "convergence", title: "Convergence of SAEM", panels, data },
      ...{ columns: isSplit ? groups.length : 3, height: (width) => Math.min(0.7 * width, 100) },
      caption: `The estimates at each iteration, in the first ${count > 1 ? `${count} replicates` : "replicate"}.${context.showing(groups)}`,
      legend: hasTruth ? [...legend, { label: "truth", swatch: "line", ...TRUTH }] : legend,
    },
  ];
}

export async function autocorrelationFigure(context: Context): Promise<Figure[]> {
  const groups = (await context.read("autocorrelations", undefined, [], 1)).slice(0, MOST_SERIES);
  const effects = context.narrowed(termsOf(groups));
  const means = groups.map((group) =>
    [...groupedBy(group.numbers.lag.keys(), (row) => group.numbers.lag[row])].map(
      ([lag, rows]): Row => ({
        ...{ ...context.identify(group), lag },
        ...Object.fromEntries(effects.map((effect) => [effect, mean(rows, (row) => group.numbers[effect][row])])),
      }),
    ),
  );
  const data = means.flat();
  const panels = effects.map(
    (effect): Panel => ({
      heading: [context.termLabel(effect)],
      x: axisOver(valuesIn(data, "lag"), { label: "lag", inset: 0, isLog: context.isLog("x", false) }),
      y: axisOver([0, ...valuesIn(data, ...effects)], { label: "autocorrelation", isLog: context.isLog("y", false) }),
      marks: [
        Plot.ruleY([0], { stroke: "#bbb" }),
        groups.map(({ method }, i) => strands([means[i]], "lag", effect, stroked(context.lookOf(method)))),
      ],
    }),
  );
  return [
    {
      ...{ name: "autocorrelations", title: "Autocorrelations by sampler", panels, data, columns: 3 },
      caption: `The median over subjects, averaged over the kept replicates.${context.showing(groups)}`,
      legend: context.legendOf(groups, "line"),
    },
  ];
}
