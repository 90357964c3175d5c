import type { Fields } from "../../engine/records.ts";
import { NONE } from "./resolution.ts";

interface End {
  step: number;
  slot: number;
}

/**
 * The `bridge` of shaders/ou/simulate.wgsl: the part of the bisection of so many steps that leads to the `stops`, or
 * all of it. `visits` are its points in order of time, for shaders/ou/paths.wgsl. `stepNoise` is √v for one step.
 */
export function bridgeTo(
  steps: number,
  stops: number[],
  stepNoise: number,
  whole: boolean,
): { points: Fields[]; visits: Fields[] } {
  const [points, visits]: Fields[][] = [[], []];
  const stopAt = new Map(stops.map((step, stop) => [step, stop]));
  const add = ({ step, slot }: End, left: End, right: End, weight: number, variance: number): void => {
    const place = { step, slot, left_slot: left.slot, right_slot: right.slot, stop: stopAt.get(step) ?? NONE };
    points.push({ ...place, right_weight: weight, sd: Math.sqrt(variance), z_scale: stepNoise / step });
  };
  const visit = ({ step, slot }: End): number =>
    visits.push({ drawn: points.length, slot, stop: stopAt.get(step) ?? NONE });
  const bisect = (left: End, right: End, candidates: number[]): void => {
    const inside = candidates.filter((step) => step > left.step && step < right.step);
    if (whole ? right.step - left.step < 2 : inside.length === 0) return;
    const middle = { step: Math.floor((left.step + right.step) / 2), slot: Math.max(left.slot, right.slot) + 1 };
    const weight = (middle.step - left.step) / (right.step - left.step);
    add(middle, left, right, weight, weight * (right.step - middle.step));
    bisect(left, middle, inside);
    visit(middle);
    bisect(middle, right, inside);
  };
  const [start, end] = [
    { step: 0, slot: 0 },
    { step: steps, slot: 1 },
  ];
  add(end, start, start, 0, steps);
  bisect(start, end, stops);
  visit(end);
  return { points, visits };
}
