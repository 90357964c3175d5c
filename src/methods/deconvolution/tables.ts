import type { Columns, ColumnType } from "../../kept.ts";
import { numberColumns } from "../../kept.ts";
import type { Drawn } from "../../sources/sde/sampler.ts";
import type { DensityGrid } from "../density/grid.ts";
import { gridPoints } from "../density/grid.ts";
import type { Pair } from "./collection.ts";
import type { DeconvolutionKernels } from "./kernels.ts";
import type { Problem } from "./problem.ts";
import { varianceBound } from "./truth.ts";

const PAIR: Record<string, ColumnType> = { k: "integer", l: "integer", ...numberColumns(["m", "s", "tau"]) };

export const KEPT_COLUMNS = {
  surface: { ...PAIR, ...numberColumns(["x", "density"]) },
  criterion: { ...PAIR, ...numberColumns(["squared_norm", "Gamma", "penalty", "criterion", "ise", "risk_bound"]) },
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

/** Gives the rows of a slot, by its place in the batch. */
export type RowsOf = (place: number) => Columns;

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
  { scales, ties }: Drawn,
): RowsOf {
  const { pairs, truth, sample } = kernels.problem;
  const bound = (pair: Pair): number => kernels.squaredBiases[pair.k - 1] + varianceBound(pair, sample.subjects);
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
