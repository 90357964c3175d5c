import type { Fields } from "../../engine/records.ts";
import { Shader } from "../../engine/shader.ts";

export const { NONE } = Shader.of(["models/sde/reduced.wgsl"]).constants;

interface End {
  step: number;
  depth: number;
}

/**
 * The `bridge` of shaders/sources/sde/simulate.wgsl: the part of the bisection of so many steps that leads to the `stops`, or
 * all of it. `visits` are its points in order of time, for shaders/sources/sde/paths.wgsl. `stepNoise` is √v for one step.
 */
export function bridgeTo(
  steps: number,
  stops: number[],
  stepNoise: number,
  whole: boolean,
): { points: Fields[]; visits: Fields[] } {
  const [points, visits]: Fields[][] = [[], []];
  const stopAt = new Map(stops.map((step, stop) => [step, stop]));
  const add = ({ step, depth }: End, left: End, right: End, weight: number, variance: number): void => {
    const place = { step, depth, left_depth: left.depth, right_depth: right.depth, stop: stopAt.get(step) ?? NONE };
    points.push({ ...place, right_weight: weight, sd: Math.sqrt(variance), z_scale: stepNoise / step });
  };
  const visit = ({ step, depth }: End): number =>
    visits.push({ drawn: points.length, depth, stop: stopAt.get(step) ?? NONE });
  const bisect = (left: End, right: End, candidates: number[]): void => {
    const inside = candidates.filter((step) => step > left.step && step < right.step);
    if (whole ? right.step - left.step < 2 : inside.length === 0) return;
    const middle = { step: Math.floor((left.step + right.step) / 2), depth: Math.max(left.depth, right.depth) + 1 };
    const weight = (middle.step - left.step) / (right.step - left.step);
    add(middle, left, right, weight, weight * (right.step - middle.step));
    bisect(left, middle, inside);
    visit(middle);
    bisect(middle, right, inside);
  };
  const [start, end] = [
    { step: 0, depth: 0 },
    { step: steps, depth: 1 },
  ];
  add(end, start, start, 0, steps);
  bisect(start, end, stops);
  visit(end);
  return { points, visits };
}
