/** Drives shaders/methods/maximum/predictions.wgsl, for fits.arrow and predictive.arrow. */

import type { Columns } from "../../kept.ts";
import { numberColumns } from "../../kept.ts";
import { quantile } from "../../maths/quantile.ts";
import type { Frame } from "../../models/nlme/frame.ts";
import type { Observed } from "../../sources/nlme/data-sets.ts";
import type { Units } from "../conditional/units.ts";
import type { Fits } from "../fits.ts";

const ALONG = { response: "text", along: "text", x: "number" } as const;

export const FIT_COLUMNS = {
  subject: "text",
  ...ALONG,
  y: "number",
  censoring: "integer",
  ...numberColumns(["typical", "individual", "residual"]),
} as const;
export const PREDICTIVE_COLUMNS = {
  ...ALONG,
  percentile: "integer",
  n: "integer",
  ...numberColumns(["observed", "lower", "median", "upper"]),
} as const;

const [MOST_SIMULATIONS, MOST_VALUES] = [200, 2 ** 24];
const PERCENTILES = [10, 50, 90];
const [MOST_BINS, FEWEST_IN_A_BIN] = [12, 10];

/** An observation of one replicate. */
interface Point {
  subject: number;
  row: number;
  kind: number;
  x: number;
}

/** What to plot against: the time, or else the first column of numbers that the model uses, or else the row's place. */
function pointsOf({ model, data }: Units, observed: Observed): { along: string; points: Point[] } {
  const { frame, subjects } = data.design;
  const { timeName, fields } = frame;
  const used = [...frame.columns].filter(([, column]) => !column.labels && model.structure.uses(column));
  const [name = "row", column] =
    used.find(([name]) => name.toLowerCase() === timeName?.toLowerCase()) ??
    used.find(([, { level }]) => level === "row") ??
    used[0] ??
    [];
  const points: Point[] = [];
  for (let subject = 0; subject < subjects; subject++) {
    for (let row = observed.firstRows[subject]; row < observed.firstRows[subject + 1]; row++) {
      const kind = fields.kind?.[observed.frameRows[row]] ?? 1;
      const x =
        fields.clock?.[observed.frameRows[row]] ??
        (column ? observed.valueAt(column, subject, row) : row - observed.firstRows[subject] + 1);
      if (kind > 0) points.push({ subject, row, kind, x });
    }
  }
  return {
    along: fields.clock ? (timeName as string) : name,
    points: points.sort((a, b) => a.subject - b.subject || a.kind - b.kind || a.x - b.x),
  };
}

/** The kept rows of a slot, whose estimates have been sent as the first probe. */
export async function predictionRows(
  units: Units,
  place: number,
  keepsFits: boolean,
  keepsCheck: boolean,
): Promise<Fits["kept"]> {
  const { workspace, data, segments } = units;
  const { frame } = data.design;
  const { TYPICAL, INDIVIDUAL, RESIDUAL, FITTED_LAYERS } = workspace.shader.constants;
  const observed = await data.observed(place);
  const rows = observed.y.length;
  const simulations = keepsCheck ? Math.min(MOST_SIMULATIONS, Math.floor(MOST_VALUES / rows)) : 0;
  const words = (FITTED_LAYERS + simulations) * rows;
  workspace.set("described_rows", Uint32Array.of(rows));
  workspace.reserve("layers", words);
  await workspace.dispatch("describe", segments, FITTED_LAYERS + simulations);
  const layers = await workspace.readFloats("layers", words);
  const originOf = (row: number): number =>
    units.models[place].recentring.responses[(frame.fields.kind?.[observed.frameRows[row]] ?? 1) - 1];
  const at = (layer: number, row: number): number =>
    layers[layer * rows + row] < -1e38
      ? Number.NaN
      : layers[layer * rows + row] + (layer === RESIDUAL ? 0 : originOf(row));

  const { along, points } = pointsOf(units, observed);
  const column = (value: (point: Point) => number): Float64Array => Float64Array.from(points, value);
  const fits: Columns = {
    subject: points.map(({ subject }) => frame.subjectName(observed.originals[subject])),
    response: points.map(({ kind }) => frame.outline.responses[kind - 1].name),
    along: points.map(() => along),
    x: column(({ x }) => x),
    y: column(({ row }) => observed.y[row]),
    censoring: Int32Array.from(points, ({ row }) => observed.censoring[row]),
    typical: column(({ row }) => at(TYPICAL, row)),
    individual: column(({ row }) => at(INDIVIDUAL, row)),
    residual: column(({ row }) => (observed.censoring[row] === 0 ? at(RESIDUAL, row) : Number.NaN)),
  };
  const simulated = (n: number, row: number): number => at(FITTED_LAYERS + n, row);
  const kept: Fits["kept"] = keepsFits ? [{ table: "fits", place, columns: fits }] : [];
  if (simulations > 0)
    kept.push({
      table: "predictive",
      place,
      columns: predictiveCheck(frame, along, points, observed, simulations, simulated),
    });
  return kept;
}

/** Bins of about equal counts, which never part equal values of x. */
function binsOf(points: Point[]): Point[][] {
  const least = Math.max(FEWEST_IN_A_BIN, Math.floor(points.length / MOST_BINS));
  const bins: Point[][] = [[]];
  for (const [i, point] of points.toSorted((a, b) => a.x - b.x).entries()) {
    const bin = bins[bins.length - 1];
    if (bin.length >= least && point.x > bin[bin.length - 1].x && points.length - i >= least / 2) bins.push([point]);
    else bin.push(point);
  }
  return bins.filter(({ length }) => length > 0);
}

/** Percentiles of the observations in each bin, beside the 95% range of the same in data simulated from the fit. */
function predictiveCheck(
  { outline }: Frame,
  along: string,
  points: Point[],
  { y, censoring }: Observed,
  simulations: number,
  simulated: (n: number, row: number) => number,
): Columns {
  const sorted = (values: ArrayLike<number>): Float64Array =>
    Float64Array.from(values)
      .filter((value) => !Number.isNaN(value))
      .sort();
  const rows = outline.responses.flatMap(({ name }, r) =>
    binsOf(points.filter(({ kind }) => kind === r + 1)).flatMap((bin) => {
      // A percentile that falls among censored rows is unknown.
      const data = sorted(bin.map(({ row }) => (censoring[row] === 0 ? y[row] : -censoring[row] * Infinity)));
      const draws = Array.from({ length: simulations }, (_, n) => sorted(bin.map(({ row }) => simulated(n, row))));
      return PERCENTILES.map((percentile) => {
        const spread = sorted(draws.map((values) => quantile(values, percentile / 100)));
        const [lower, median, upper] = [0.025, 0.5, 0.975].map((share) => quantile(spread, share));
        const seen = quantile(data, percentile / 100);
        return {
          name,
          x: bin[bin.length >> 1].x,
          percentile,
          n: bin.length,
          observed: Number.isFinite(seen) ? seen : Number.NaN,
          lower,
          median,
          upper,
        };
      });
    }),
  );
  const floats = (["x", "observed", "lower", "median", "upper"] as const).map((key) => [
    key,
    Float64Array.from(rows, (row) => row[key]),
  ]);
  const counts = (["percentile", "n"] as const).map((key) => [key, Int32Array.from(rows, (row) => row[key])]);
  return {
    response: rows.map(({ name }) => name),
    along: rows.map(() => along),
    ...Object.fromEntries([...floats, ...counts]),
  };
}
