/**
 * A model is often the same when a column or a response is measured from another origin, with other parameters:
 * a + b × year is a′ + b × (year − 2015). The kernels then get the well-conditioned form, and the host maps its results
 * back in float64. Such a symmetry is the flow of a field v(x) = M (x, 1) along which no formula changes, and M solves
 * the linear equations ∂f/∂column + v · ∇f = 0, or v · ∇f = 1 for a response.
 */

import { derivative } from "../../../formula/calculus.ts";
import { evaluate, type Inputs } from "../../../formula/evaluate.ts";
import { type Node, reachable } from "../../../formula/graph.ts";
import { Cholesky, dot, identity, type Matrix, matrixOf, plus, times, transposed } from "../../../maths/matrix.ts";
import { columnCode, locate } from "../centres.ts";
import type { Column, Frame } from "../frame.ts";
import type { Structure } from "../structure.ts";
import { shearOf } from "./shearing.ts";
import { Specimens } from "./specimens.ts";

export interface Recentring {
  /** What the kernels' formulas take as subtracted from some columns, and from each response. */
  columns: Map<Column, number>;
  responses: number[];
  /** The affine maps from (x′, 1) to the user's (x, 1), and back. Unset where they are the identity. */
  outward?: Matrix;
  inward?: Matrix;
  /** The part of `outward` that the kernels' formulas apply themselves. */
  shear?: Matrix;
}

/** Which origins to try. */
export interface Origins {
  /** A column is moved where it lies more than so many of its spreads from 0. */
  farColumn: number;
  responses: number[];
}

/** An origin to move to. */
interface Shift {
  by: number;
  column?: Column;
  response?: number;
}

const SPECIMENS_TO_CHECK = 40;

const product = (a: Matrix, b: Matrix): Matrix => a.map((row) => times(transposed(b), row));

/** `plain` has the formulas as written. `mayTake(q, r)` tells whether parameter q may take up a multiple of r. */
export function recentringOf(
  plain: Structure,
  frame: Frame,
  origins: Origins,
  effects: number,
  mayTake: (q: number, r: number) => boolean,
): Recentring {
  const recentring: Recentring = { columns: new Map(), responses: origins.responses.map(() => 0) };
  const shifts = [
    ...origins.responses.map((by, response): Shift => ({ by, response })),
    ...[...frame.columns.values()]
      .filter((column) => isFar(column, plain, origins))
      .map((column): Shift => ({ by: locate(column).centre, column })),
  ];
  for (const shift of shifts.filter(({ by }) => by !== 0)) {
    const field = fieldOf(plain, new Specimens(frame), shift, mayTake);
    if (!field) continue;
    const [outward, inward] = [shift.by, -shift.by].map((by) => exponential(field, by));
    if (!holds(plain, new Specimens(frame), shift, outward)) continue;
    if (shift.column) recentring.columns.set(shift.column, shift.by);
    else recentring.responses[shift.response as number] = shift.by;
    recentring.outward = product(recentring.outward ?? identity(field.length), outward);
    recentring.inward = product(inward, recentring.inward ?? identity(field.length));
  }
  const mayShear = (q: number, r: number): boolean => recentring.columns.size === 0 && r < effects && mayTake(q, r);
  const shear = shearOf(plain, frame, origins.farColumn, mayShear);
  if (!shear) return recentring;
  const same = identity(shear.length);
  const back = same.map((row, q) => plus(row, 1, plus(row, -1, shear[q])));
  const { outward = same, inward = same } = recentring;
  return { ...recentring, shear, outward: product(outward, shear), inward: product(back, inward) };
}

/** A column from which the formula subtracts a number, or another column, has the origin that the user chose. */
function isFar(column: Column, { graph, roots, inputs }: Structure, { farColumn }: Origins): boolean {
  const input = graph.input(columnCode(column));
  const users = reachable(roots).filter(({ args }) => args.includes(input));
  if (column.labels || users.length === 0) return false;
  const isShifted = ({ operation, args }: Node): boolean =>
    (operation === "+" || operation === "-") && args.every((arg) => arg.args.length === 0 && !inputs.includes(arg));
  const { centre, spread } = locate(column);
  return Math.abs(centre) > farColumn * spread && !users.some(isShifted);
}

const changeOf = (root: Node, { value }: Structure, { response }: Shift, inputs: Inputs): number =>
  Number(response !== undefined && root === value && inputs("row[KIND]") === response + 1);

/** By least squares at generic inputs. Undefined where the equations have no solution. */
function fieldOf(
  plain: Structure,
  specimens: Specimens,
  shift: Shift,
  mayTake: (q: number, r: number) => boolean,
): Matrix | undefined {
  const { graph, roots, inputs } = plain;
  const Q = inputs.length;
  const moved = shift.column && columnCode(shift.column);
  const slopes = roots.map((root) =>
    [...inputs, graph.input(moved ?? "")].map((input) => derivative(graph, root, input)),
  );
  const nodes = reachable(slopes.flat());
  // Translations come first, so that they are preferred where there is a choice.
  const unknowns = [Q, ...inputs.keys()].flatMap((r) =>
    [...inputs.keys()].filter((q) => r === Q || mayTake(q, r)).map((q) => [q, r]),
  );
  const equations: Matrix = [];
  for (let n = 0; n < 3 * unknowns.length + 20; n++) {
    const at = Specimens.of((code) => {
      const observed = code === moved || (n % 2 === 1 && code !== "row[KIND]") ? undefined : specimens.observed(code);
      return observed !== undefined && Math.abs(observed) < 10 ? observed : specimens.generic();
    });
    const values = evaluate(nodes, at);
    for (const [k, own] of slopes.entries()) {
      const row = unknowns.map(([q, r]) => values[own[q].id] * (r === Q ? 1 : at(`x[${r}]`)));
      row.push(changeOf(roots[k], plain, shift, at) - values[own[Q].id]);
      const size = Math.hypot(...row);
      if (size > 0 && size < Infinity) equations.push(row.map((value) => value / size));
    }
  }
  if (equations.length <= unknowns.length) return undefined;
  const columns = transposed(equations);
  const right = columns.pop() as number[];
  const normal = matrixOf(columns.length, (i, j) => dot(columns[i], columns[j]));
  let solution = columns.map(() => 0);
  // The passes after the first drop what is only rounding, and win back the digits that the normal equations lose.
  for (let pass = 0; pass < 4; pass++) {
    const isZero = solution.map((value) => pass > 1 && Math.abs(value) < 1e-11);
    solution = solution.map((value, i) => (isZero[i] ? 0 : value));
    const residuals = right.map((value, k) => value - dot(solution, equations[k]));
    solution = plus(solution, 1, new Cholesky(normal, 1e-11, isZero).solve(times(columns, residuals)));
  }
  if (right.some((value, k) => Math.abs(value - dot(solution, equations[k])) > 1e-9)) return undefined;
  const field = matrixOf(Q + 1, () => 0);
  for (const [i, [q, r]] of unknowns.entries()) field[q][r] = solution[i];
  return field;
}

/** The series ends, since no parameter takes up a multiple of itself, however indirectly. */
function exponential(field: Matrix, by: number): Matrix {
  let [sum, term] = [identity(field.length), identity(field.length)];
  for (let n = 1; n < field.length; n++) {
    term = product(term, field).map((row) => row.map((value) => (value * by) / n));
    sum = sum.map((row, i) => plus(row, 1, term[i]));
  }
  return sum;
}

/** Whether the formulas have the same values in both forms on the real data, where all their branches are taken. */
function holds(plain: Structure, specimens: Specimens, shift: Shift, outward: Matrix): boolean {
  const { roots, inputs } = plain;
  const nodes = reachable(roots);
  const moved = shift.column && columnCode(shift.column);
  const unit = shift.column ? locate(shift.column).spread : 1;
  let agreements = 0;
  for (let n = 0; n < SPECIMENS_TO_CHECK; n++) {
    const data = Specimens.of((code) => specimens.observed(code) ?? specimens.generic());
    const inner = inputs.map(() => specimens.generic() * unit ** (Math.floor(3 * specimens.uniform()) - 1));
    const outer = times(outward, [...inner, 1]);
    const valuesAt = (x: number[], by: number): Float64Array =>
      evaluate(nodes, (code) => x[plain.parameterOf(code)] ?? data(code) - (code === moved ? by : 0));
    const [written, centred] = [valuesAt(outer, 0), valuesAt(inner, shift.by)];
    const gaps = roots.map((root) => {
      const gap = written[root.id] - shift.by * changeOf(root, plain, shift, data) - centred[root.id];
      const rounding = 1e-12 * Math.max(...outer.map(Math.abs));
      return Math.abs(gap) - rounding - 1e-6 * Math.abs(centred[root.id]);
    });
    if (gaps.some((gap) => gap > 0)) return false;
    agreements += Number(gaps.every((gap) => gap <= 0));
  }
  return agreements >= SPECIMENS_TO_CHECK / 8;
}
