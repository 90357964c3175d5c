/** The rows of curves.arrow, surface.arrow and criterion.arrow, one replicate at a time. */

import type { Columns, ColumnType } from "../family.ts";
import type { Pair } from "./collection.ts";
import type { DensityGrid, Setting } from "./fitter.ts";
import type { DeconvolutionKernels } from "./kernels.ts";
import type { Problem } from "./problem.ts";
import type { Sample } from "./sampler.ts";
import { varianceBound } from "./truth.ts";

const numbers = (...names: string[]): Record<string, ColumnType> =>
  Object.fromEntries(names.map((name) => [name, "number"]));
const PAIR: Record<string, ColumnType> = { k: "integer", l: "integer", ...numbers("m", "s", "tau") };

export const KEPT_COLUMNS = {
  curves: numbers("x", "density", "truth"),
  surface: { ...PAIR, ...numbers("x", "density") },
  criterion: { ...PAIR, ...numbers("squared_norm", "Gamma", "penalty", "criterion", "ise", "risk_bound") },
};

function pairColumns(pairs: Pair[], repeats: number): Columns {
  const column = <T extends Int32Array | Float64Array>(values: T, name: keyof Pair): T => {
    for (const [i, pair] of pairs.entries()) values.fill(pair[name], i * repeats, (i + 1) * repeats);
    return values;
  };
  const length = pairs.length * repeats;
  const make = ([name, type]: [string, ColumnType]) =>
    [name, column(type === "integer" ? new Int32Array(length) : new Float64Array(length), name as keyof Pair)] as const;
  return Object.fromEntries(Object.entries(PAIR).map(make));
}

export function gridPoints({ from, to, points }: DensityGrid): Float64Array {
  // Twelve digits turn 0.30000000000000004 back into the 0.3 that a user will filter by.
  const scale = 10 ** (12 - Math.ceil(Math.log10(Math.max(Math.abs(from), Math.abs(to)))));
  return Float64Array.from(
    { length: points },
    (_, i) => Math.round((from + ((to - from) * i) / (points - 1)) * scale) / scale,
  );
}

/** Each of these returns a function from a replicate's place in the batch to its rows. */
export type RowsOf = (index: number) => Columns;

export function curveRows({ truth, grid }: Setting, densities: Float32Array | Float64Array): RowsOf {
  const x = gridPoints(grid);
  const shared = { x, ...(truth && { truth: x.map((point) => truth.density(point)) }) };
  return (index) => ({
    ...shared,
    density: new Float64Array(densities.subarray(index * x.length, (index + 1) * x.length)),
  });
}

/** Undoes the scaling of a replicate whose σ was estimated, under which frequencies and squared norms change alike. */
function unscaled(columns: Columns, scale = 1): Columns {
  if (scale === 1) return columns;
  const scaled = ["m", "s", "squared_norm", "Gamma", "penalty", "criterion", "ise"].filter((name) => name in columns);
  // The bound is for known constants.
  const { risk_bound: _, ...rest } = columns;
  return {
    ...rest,
    ...Object.fromEntries(scaled.map((name) => [name, (columns[name] as Float64Array).map((value) => value * scale)])),
  };
}

export function surfaceRows(
  { pairs }: Problem,
  grid: DensityGrid,
  densities: Float32Array,
  scales?: Float64Array,
): RowsOf {
  const points = gridPoints(grid);
  const x = new Float64Array(pairs.length * points.length);
  for (const i of pairs.keys()) x.set(points, i * points.length);
  const shared = { ...pairColumns(pairs, points.length), x };
  return (index) =>
    unscaled(
      { ...shared, density: new Float64Array(densities.subarray(index * x.length, (index + 1) * x.length)) },
      scales?.[index],
    );
}

export function criterionRows(
  kernels: DeconvolutionKernels,
  kappa: number,
  scores: Record<string, Float64Array>,
  { scales, ties }: Sample,
): RowsOf {
  const { pairs, truth, source } = kernels.problem;
  const bound = (pair: Pair): number => kernels.squaredBiases[pair.k - 1] + varianceBound(pair, source.subjects);
  const shared = { ...pairColumns(pairs, 1), ...(truth && { risk_bound: Float64Array.from(pairs, bound) }) };
  return (index) => {
    const own = (name: string): Float64Array => scores[name].subarray(index * pairs.length, (index + 1) * pairs.length);
    const multiplicity = ties?.[index].multiplicity ?? 1;
    const penalty = Float64Array.from(pairs, ({ unitPenalty }) => kappa * multiplicity * unitPenalty);
    const criterion = own("gamma").map((gamma, pair) => gamma + penalty[pair]);
    return unscaled(
      {
        ...shared,
        penalty,
        squared_norm: own("squared_norm"),
        Gamma: own("gamma"),
        criterion,
        ...(truth && { ise: own("ise") }),
      },
      scales?.[index],
    );
  };
}
