/** The subjects' own values of the random parameters, against each other. */

import { cross, range } from "d3-array";
import { LINKS } from "../../maths/links.ts";
import type { Group } from "../../results/tables/views.ts";
import { axisOver } from "../drawing/axes.ts";
import type { Figure, Panel, Row } from "../drawing/figure.ts";
import { byReplicate, type Context, spread, termsIn } from "./context.ts";
import { MOST_FITS } from "./observations.ts";
import { cloud, square } from "./scatter.ts";

const [MOST_SUBJECTS, MOST_PANELS] = [500, 28];

/** One random parameter's conditional modes, on the scale of its interval, where the model has them normal. */
export interface Effect {
  term: string;
  scale: string;
  label: string;
  values: number[];
}

/** For each method, the subjects of the first replicate and the parameters in which they differ. */
export async function effectsIn(context: Context): Promise<{ group: Group; rows: number[]; effects: Effect[] }[]> {
  if (!context.results.folder.tables.includes("subjects")) return [];
  const terms = context.narrowed(termsIn(context.summaries));
  const groups = await context.read(
    "subjects",
    terms.map((term) => `mode_${term}`),
    ["subject"],
    1,
  );
  const fits = groups.map((group) => {
    const [rows] = byReplicate(group, 1);
    const effects = terms.flatMap((term): Effect[] => {
      const modes = group.numbers[`mode_${term}`];
      const { scale = "identity" } = context.termIn(group, term) ?? {};
      const values = modes ? rows.map((row) => LINKS[scale].apply(modes[row])) : [];
      const label = `${scale === "identity" ? "" : `${scale} `}${context.termLabel(term)}`;
      return new Set(values.filter(Number.isFinite)).size > 1 ? [{ term, scale, label, values }] : [];
    });
    return { group, rows, effects };
  });
  return fits.filter(({ effects }) => effects.length > 0).slice(0, context.most(MOST_FITS));
}

export async function effectFigure(context: Context): Promise<Figure[]> {
  const fits = (await effectsIn(context)).filter(({ effects }) => effects.length > 1);
  const data: Row[] = [];
  const all = fits.flatMap(({ group, rows, effects }) => {
    const subjects = spread(range(rows.length), MOST_SUBJECTS);
    for (const { term, scale, values } of effects)
      for (const i of subjects)
        data.push({ ...context.identify(group), subject: group.texts.subject[rows[i]], term, scale, value: values[i] });
    const pairs = cross(effects, effects).filter(([up, across]) => effects.indexOf(across) < effects.indexOf(up));
    return pairs.map(
      ([up, across]): Panel => ({
        heading: [context.methodOf(group)],
        ...{ x: axisOver(across.values, { label: across.label }), y: axisOver(up.values, { label: up.label }) },
        marks: [
          cloud(
            subjects.map((i) => [across.values[i], up.values[i]]),
            context.lookOf(group.method),
          ),
        ],
      }),
    );
  });
  const panels = all.slice(0, context.most(MOST_PANELS));
  const cut = panels.length < all.length ? ` This shows ${panels.length} of ${all.length} pairs.` : "";
  return [
    {
      ...{ name: "effects", title: "Subjects' parameters against each other", panels, data, height: square },
      columns: panels.length % 3 === 0 ? 3 : 4,
      caption: `Each dot is the conditional modes of one subject, of up to ${MOST_SUBJECTS}. They include what covariates explain, and shrinkage can make or hide a trend.${cut}${context.showing(fits.map(({ group }) => group))}`,
    },
  ];
}
