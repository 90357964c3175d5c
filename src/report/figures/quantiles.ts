/** Normal quantile plots of the residuals and of the subjects' parameters. */

import * as Plot from "@observablehq/plot";
import { range } from "d3-array";
import { normalQuantile } from "../../maths/normal.ts";
import { quantile } from "../../maths/quantile.ts";
import type { Group } from "../../results/tables/views.ts";
import { axisOver } from "../drawing/axes.ts";
import type { Figure } from "../drawing/figure.ts";
import { BLACK, stroked } from "../drawing/looks.ts";
import { type Context, distinct, spread } from "./context.ts";
import { effectsIn } from "./effects.ts";
import { fittedResponses } from "./observations.ts";
import { cloud, square } from "./scatter.ts";

/** Of many values, the tails are drawn whole and the middle is thinned. */
const [TAIL, MIDDLE] = [50, 200];

/** As R's qqnorm and qqline have it. */
function panelOf(context: Context, group: Group, of: string, label: string, values: number[]) {
  const sorted = Float64Array.from(values).filter(Number.isFinite).sort();
  const { length } = sorted;
  if (length < 2) return [];
  const offset = length <= 10 ? 3 / 8 : 1 / 2;
  const all = range(length);
  const ranks = distinct([...all.slice(0, TAIL), ...spread(all, MIDDLE), ...all.slice(-TAIL)]).sort((a, b) => a - b);
  const pairs = ranks.map((rank) => [normalQuantile((rank + 1 - offset) / (length + 1 - 2 * offset)), sorted[rank]]);
  const x = axisOver(
    pairs.map(([normal]) => normal),
    { label: "normal quantile" },
  );
  const [lower, upper] = [0.25, 0.75].map((share) => quantile(sorted, share));
  const line = x.domain.map((z) => [z, (lower + upper) / 2 + (z * (upper - lower)) / (2 * normalQuantile(0.75))]);
  return {
    ...{ heading: [label, context.methodOf(group)], x, y: axisOver(sorted), isClipped: true, group },
    marks: [Plot.line(line, stroked(BLACK)), cloud(pairs, context.lookOf(group.method))],
    data: pairs.map(([normal, value]) => ({ ...context.identify(group), of, normal_quantile: normal, value })),
  };
}

export async function quantileFigure(context: Context): Promise<Figure[]> {
  const residuals = (await fittedResponses(context)).flatMap(({ group, name, rows }) => {
    const label = `residual${name && ` of ${name}`}`;
    return panelOf(
      context,
      group,
      label,
      label,
      rows.map((row) => group.numbers.residual[row]),
    );
  });
  const effects = (await effectsIn(context)).flatMap(({ group, effects }) =>
    effects.flatMap(({ term, scale, label, values }) =>
      panelOf(context, group, scale === "identity" ? term : `${scale} ${term}`, label, values),
    ),
  );
  const place = ({ group }: { group: Group }): number => context.methods.indexOf(group.method);
  const panels = [...residuals, ...effects].sort((a, b) => place(a) - place(b));
  return [
    {
      ...{ name: "quantiles", title: "Normal quantile plots", panels, columns: 4, height: square },
      caption: `Residuals from the individual predictions, and the subjects' conditional modes, which include what covariates explain.${context.showing(panels.map(({ group }) => group))}`,
      legend: [{ label: "normal law with the same quartiles", swatch: "line", ...BLACK }],
      data: panels.flatMap(({ data }) => data),
    },
  ];
}
