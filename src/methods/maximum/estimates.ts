/** The end of a search, as the terms and standard errors that users read. */

import { LINKS } from "../../maths/links.ts";
import { dot, plus, transposed } from "../../maths/matrix.ts";
import type { ModelTerm } from "../../models/nlme/term-layout.ts";
import type { Ending } from "./goal.ts";
import { distancesOf, movingFactor } from "./step.ts";
import type { Point, Surface } from "./surface.ts";

export interface Estimates {
  /** By each term's index. NaN stands for a value that the data do not give. */
  values: number[];
  errors: number[];
  note?: string;
  covarianceOf?(a: number, b: number): number;
}

/** A term is unidentified where it changes by this share of its own scale along a direction that the data do not see. */
const UNIDENTIFIED = 1e-3;

const listed = (terms: ModelTerm[]): string => terms.map(({ name }) => name).join(", ");

export function estimatesOf(surface: Surface, ending: Ending, withErrors: boolean): Estimates {
  const { scales } = surface;
  const { point, step, takesStep } = ending;
  const { coordinates } = point;
  const { free, axes, model } = coordinates;
  const z = plus(point.z, Number(takesStep), step.change);
  const atEdges = z.map((value, i) => {
    if (!takesStep || step.blocked[i] === 0 || axes[i] === "coefficient") return value;
    return axes[i] === "correlation" ? step.blocked[i] : step.blocked[i] < 0 ? 0 : value;
  });
  const { terms } = coordinates.thetaAt(atEdges) ?? coordinates.thetaAt(z) ?? point.theta;
  const values = scales.reported(terms);
  const errors = values.map(() => Number.NaN);
  if (!ending.isConverged) return { values, errors, note: whyNotConverged(ending, surface.sizes.isSampled) };
  if (!withErrors && !point.aliased.includes(true) && !(takesStep && step.blocked.some(Boolean)))
    return { values, errors };

  const slopes = slopesOf(surface, point);
  const factor = movingFactor(point, step);
  const unseen = unseenBy(ending);
  const hasNoSd = ({ kind, index }: ModelTerm): boolean => {
    const pair = kind === "correlation" ? model.pairs[index - model.pairTerms] : undefined;
    return pair !== undefined && values[model.sdTerms + pair.first] * values[model.sdTerms + pair.second] === 0;
  };
  const unidentified = free.filter((term) => hasNoSd(term) || unseen(slopes[term.index]));
  const atEdge: ModelTerm[] = [];
  for (const term of free.filter((each) => !unidentified.includes(each))) {
    const { index, kind, scale } = term;
    const error = Math.sqrt(factor.inverseForm(slopes[index]));
    const isWhole = kind === "correlation" && Math.abs(values[index]) > 1 - 1e-12;
    if (isWhole) values[index] = Math.sign(values[index]);
    if (error === 0 || isWhole || (scale === "log" && values[index] === 0)) atEdge.push(term);
    else errors[index] = kind === "mean" ? error / LINKS[scale].slope(values[index]) : error;
  }
  for (const { index } of unidentified) values[index] = Number.NaN;
  const notes = [
    unidentified.length > 0 && `the data do not identify ${listed(unidentified)}`,
    atEdge.length > 0 && `at the edge of its range, and so with no standard error: ${listed(atEdge)}`,
  ];
  const covarianceOf = (a: number, b: number): number =>
    (errors[a] * errors[b] * dot(slopes[a], factor.solve(slopes[b]))) /
    Math.sqrt(factor.inverseForm(slopes[a]) * factor.inverseForm(slopes[b]));
  return { values, errors, note: notes.filter(Boolean).join("; ") || undefined, covarianceOf };
}

/** For each term, its derivatives along the coordinates. A parameter's value is taken on its transformed scale. */
function slopesOf({ scales }: Surface, { coordinates, z, theta }: Point): number[][] {
  return transposed([
    ...coordinates.free.slice(0, coordinates.means).map(({ index }) => scales.coefficientSlopes(index)),
    ...coordinates.slopes(z, theta, ({ terms }) => scales.reported(terms)),
  ]);
}

/** Tells whether a term with the given slopes changes along a direction in which the likelihood is flat. */
function unseenBy({ point: { information, aliased } }: Ending): (slopes: number[]) => boolean {
  const factor = movingFactor({ aliased }, { blocked: [], curvature: information });
  const units = information.map((row, i) => 1 / Math.sqrt(row[i]));
  const flat = [...aliased.keys()].filter((i) => aliased[i]);
  return (slopes) =>
    flat.some((i) => {
      if (!Number.isFinite(units[i])) return slopes[i] !== 0;
      const scale = Math.hypot(...slopes.map((slope, j) => (Number.isFinite(units[j]) ? slope * units[j] : 0)));
      return Math.abs(dot(slopes, factor.flattest(i))) * units[i] > UNIDENTIFIED * scale;
    });
}

function whyNotConverged({ point, step }: Ending, isSampled: boolean): string {
  if (point.isUnresolved)
    return "some correlated effects change the prediction too much alike for float32. Measure their predictor from an origin within the data, as in (year - 2010)";
  const { free, means } = point.coordinates;
  const distances = distancesOf(point, step).map((distance, i) =>
    point.aliased[i] && i < means ? Infinity : distance,
  );
  const farthest = free[distances.indexOf(Math.max(...distances))] ?? free[0];
  const last = isSampled ? "or start nearer" : "start nearer, or use type: saem where the model is nonlinear";
  return `${farthest.name} is not at a maximum of the likelihood, which may have none. Give bounds with lower and upper, fix a term, ${last}`;
}
