/** Figures of single replicates' estimates: their distribution, and the zip plot of their intervals. */

import * as Plot from "@observablehq/plot";
import { LINKS } from "../../maths/links.ts";
import { atRanks, finite, waldDistances } from "../../results/measures/measures.ts";
import type { Group, MeasuredTerm } from "../../results/tables/views.ts";
import { groupedBy } from "../grids.ts";
import { CHARACTER_WIDTH, colourOf, type Figure, logScale, MOST_SERIES, type Panel, shortened } from "../svg.ts";
import { type Context, indices } from "./context.ts";

const [MOST_TERMS, MOST_SCENARIOS, MOST_INTERVALS, MOST_ZIP_PANELS] = [12, 8, 200, 16];
const [FEWEST_REPLICATES, MOST_RANKED] = [5, 50_000];

function quantilesOf(values: Float64Array, shares: number[]): number[] {
  const usable = finite(values);
  return usable.length === 0
    ? []
    : atRanks(
        usable,
        shares.map((share) => Math.round(share * (usable.length - 1))),
      );
}

export async function estimateFigures(context: Context): Promise<Figure[]> {
  // A sampler's diagnostics are no estimates.
  const candidates = context.folder.tables.includes("autocorrelations") ? [] : context.terms.slice(0, MOST_TERMS);
  const all = await context.read(
    "replicates",
    candidates.flatMap((term) => [term, `se_${term}`]),
    [],
    MOST_SCENARIOS,
  );
  const groups = all.filter(
    ({ length, method }) => length >= FEWEST_REPLICATES && context.methods.indexOf(method) < MOST_SERIES,
  );
  const terms = candidates.filter((term) => groups.some(({ numbers }) => numbers[term].some(Number.isFinite)));
  if (terms.length === 0) return [];
  const summaries = groupedBy(context.summaries, ({ scenario }) => scenario);
  const termIn = ({ scenario, method }: Group, name: string): MeasuredTerm | undefined =>
    summaries
      .get(scenario)
      ?.find((each) => each.method === method)
      ?.terms.get(name);
  return [distributions(context, groups, terms, termIn), zipPlot(context, groups, terms, termIn) ?? []].flat();
}

type TermIn = (group: Group, name: string) => MeasuredTerm | undefined;

function distributions(context: Context, groups: Group[], terms: string[], termIn: TermIn): Figure {
  const scenarios = [...new Map(groups.map((group) => [group.scenario, context.describe(group)]))];
  const methods = [...new Set(groups.map(({ method }) => method))];
  const labelWidth = CHARACTER_WIDTH * Math.min(60, Math.max(...scenarios.map(([, label]) => label.length))) + 14;
  const boxes = (term: string): Panel => {
    const rows = groups.flatMap((group) => {
      const [low, lower, median, upper, high] = quantilesOf(group.numbers[term], [0.025, 0.25, 0.5, 0.75, 0.975]);
      const place = scenarios.findIndex(([scenario]) => scenario === group.scenario);
      const y = place + 0.7 * ((methods.indexOf(group.method) + 0.5) / methods.length - 0.5);
      return low === undefined
        ? []
        : [
            {
              low,
              lower,
              median,
              upper,
              high,
              y,
              place,
              colour: context.colourOf(group.method),
              truth: termIn(group, term)?.truth,
            },
          ];
    });
    const isLog = term === "ise" && rows.every(({ low }) => low > 0);
    return {
      ...{ marginLeft: labelWidth, color: { type: "identity" } },
      x: {
        label: term === "ise" ? "ISE" : term,
        inset: 6,
        ...(isLog && logScale(rows.flatMap(({ low, high }) => [low, high]))),
      },
      y: {
        domain: [scenarios.length - 0.5, -0.5],
        ticks: indices(scenarios.length),
        tickFormat: (i: number) => shortened(scenarios[i][1], 60),
      },
      marks: [
        Plot.ruleY(rows, { y: "y", x1: "low", x2: "high", stroke: "colour" }),
        Plot.ruleY(rows, { y: "y", x1: "lower", x2: "upper", stroke: "colour", strokeWidth: 6 }),
        Plot.dot(rows, { y: "y", x: "median", r: 2, fill: "#fff", stroke: "colour", strokeWidth: 1.2 }),
        Plot.ruleX(rows, {
          x: "truth",
          y1: ({ place }) => place - 0.5,
          y2: ({ place }) => place + 0.5,
          strokeDasharray: "3 2",
        }),
      ],
    };
  };
  const histograms = (term: string, i: number): Panel => {
    const own = groups
      .map((group) => ({ group, ends: quantilesOf(group.numbers[term], [0.002, 0.998]) }))
      .filter(({ ends }) => ends.length > 0);
    const [low, high] = [Math.min(...own.map(({ ends }) => ends[0])), Math.max(...own.map(({ ends }) => ends[1]))];
    const bins = Math.min(40, Math.ceil(2 * Math.cbrt(groups[0].length)) + 3);
    const width = (high - low || 1) / bins;
    const marks = own.flatMap(({ group }) => {
      const values = finite(group.numbers[term]);
      const counts = new Float64Array(bins + 1);
      for (const value of values)
        if (value >= low && value <= high) counts[Math.min(Math.floor((value - low) / width), bins - 1)]++;
      const steps = [
        [low, 0],
        ...Array.from(counts, (count, bin) => [low + bin * width, (100 * count) / values.length]),
      ];
      const colour = context.colourOf(group.method);
      return [
        Plot.areaY(steps, { x: "0", y: "1", curve: "step-after", fill: colour, fillOpacity: 0.15 }),
        Plot.line(steps, { x: "0", y: "1", curve: "step-after", stroke: colour, strokeWidth: 1.2 }),
      ];
    });
    const truth = own.map(({ group }) => termIn(group, term)?.truth).slice(0, 1);
    return {
      x: { label: term === "ise" ? "ISE" : term, inset: 6 },
      y: { label: i % 3 === 0 ? "% of replicates" : null, insetTop: 6 },
      ...{ marginLeft: 44, marks: [...marks, Plot.ruleX(truth, { strokeDasharray: "3 2" })] },
    };
  };
  const isSweep = scenarios.length > 1;
  const hasTruth = terms.some((term) => termIn(groups[0], term)?.truth !== undefined);
  return {
    name: "estimates",
    title: terms[0] === "ise" ? "Distribution of the ISE" : "Distribution of the estimates",
    caption: `${isSweep ? "Medians, with the middle 50% and 95% of replicates." : "The middle 99.6% of replicates."}${context.showing(groups)}`,
    panels: terms.map(isSweep ? boxes : histograms),
    columns: !isSweep || labelWidth < 100 ? 3 : labelWidth < 200 ? 2 : 1,
    height: isSweep ? 50 + scenarios.length * (12 + 9 * methods.length) : undefined,
    legend: [
      ...context.legendOf(methods),
      ...(hasTruth ? [{ label: "truth", colour: "#000", shape: "dashed" as const }] : []),
    ],
  };
}

/** After Morris, White and Crowther (2019). */
function zipPlot(context: Context, groups: Group[], terms: string[], termIn: TermIn): Figure | undefined {
  const first = groups.filter(({ scenario }) => scenario === groups[0].scenario);
  const [covering, missing] = ["#8db8d8", colourOf(1)];
  const panels = first.flatMap((group) =>
    terms.flatMap((name): Panel[] => {
      const term = termIn(group, name);
      const coverage = term?.measures.get("coverage");
      if (!term?.scale || term.truth === undefined || !coverage || Number.isNaN(coverage.value)) return [];
      const [estimates, errors, link] = [group.numbers[name], group.numbers[`se_${name}`], LINKS[term.scale]];
      const distances = waldDistances(term, { estimates, errors }, term.truth);
      // Replicates are exchangeable, so the first ones are a fair sample.
      const ranked = finite(distances.subarray(0, MOST_RANKED)).sort();
      const drawn = Math.min(ranked.length, MOST_INTERVALS);
      const ranks = indices(drawn).map((i) => Math.floor(((i + 0.5) * ranked.length) / drawn));
      const centiles = new Map(ranks.map((rank) => [ranked[rank], (100 * (rank + 0.5)) / ranked.length]));
      const intervals: { centile: number; low: number; high: number; covers: boolean }[] = [];
      for (let i = 0; i < Math.min(distances.length, MOST_RANKED); i++) {
        const centile = centiles.get(distances[i]);
        if (centile === undefined) continue;
        const [low, high] = [-1.96, 1.96].map((z) =>
          link.inverse(link.apply(estimates[i]) + z * errors[i] * link.slope(estimates[i])),
        );
        intervals.push({ centile, low, high, covers: distances[i] <= 1.96 });
      }
      const [[left], [right]] = [
        quantilesOf(
          Float64Array.from(intervals, ({ low }) => low),
          [0.01],
        ),
        quantilesOf(
          Float64Array.from(intervals, ({ high }) => high),
          [0.98],
        ),
      ];
      const line = (covers: boolean) =>
        Plot.line(
          intervals
            .filter((each) => each.covers === covers)
            .flatMap(({ centile, low, high }) => [
              [Math.max(low, left), centile],
              [Math.min(high, right), centile],
              [],
            ]),
          {
            stroke: covers ? covering : missing,
            strokeWidth: Math.min(2, 120 / intervals.length + 0.2),
            strokeLinecap: "butt",
          },
        );
      return [
        {
          heading: `${name}: ${(100 * coverage.value).toFixed(1)}%${first.length > 1 ? `\n${group.method}` : ""}`,
          ...{ x: { inset: 4, tickSpacing: 50 }, y: { domain: [0, 100], ticks: [5, 50, 95] }, marginLeft: 30 },
          marks: [
            line(true),
            line(false),
            Plot.ruleX([term.truth]),
            Plot.ruleY([95], { strokeDasharray: "3 2", strokeWidth: 0.8 }),
          ],
        },
      ];
    }),
  );
  if (panels.length === 0) return undefined;
  return {
    name: "zip",
    title: "Coverage of 95% intervals",
    caption: `Each line is one replicate's interval, placed by the centile of its distance from the truth in standard errors. At most ${MOST_INTERVALS} are drawn. With the right coverage, the colour changes at the dashed line.${context.showing(first)}`,
    panels: panels.slice(0, MOST_ZIP_PANELS),
    ...{ columns: 4, height: 190 },
    legend: [
      { label: "covers", colour: covering },
      { label: "misses", colour: missing },
      { label: "truth", colour: "#000" },
    ],
  };
}
