import type { Fields } from "../../engine/records.ts";
import { noiseVariance, type Sampling } from "./collection.ts";
import { NONE } from "./resolution.ts";

interface End {
  step: number;
  slot: number;
}

/** The `bridge` of shaders/ou/simulate.wgsl: the part of the bisection of [0, T] that leads to the given steps. */
export function bridgeTo(sampling: Sampling, stops: number[]): Fields[] {
  const points: Fields[] = [];
  const stopAt = new Map(stops.map((step, stop) => [step, stop]));
  const stepNoise = Math.sqrt(noiseVariance(sampling, 1));
  const add = ({ step, slot }: End, left: End, right: End, weight: number, variance: number): void => {
    const place = { step, slot, left_slot: left.slot, right_slot: right.slot, stop: stopAt.get(step) ?? NONE };
    points.push({ ...place, right_weight: weight, sd: Math.sqrt(variance), z_scale: stepNoise / step });
  };
  const bisect = (left: End, right: End, candidates: number[]): void => {
    const inside = candidates.filter((step) => step > left.step && step < right.step);
    if (inside.length === 0) return;
    const middle = { step: Math.floor((left.step + right.step) / 2), slot: Math.max(left.slot, right.slot) + 1 };
    const weight = (middle.step - left.step) / (right.step - left.step);
    add(middle, left, right, weight, weight * (right.step - middle.step));
    bisect(left, middle, inside);
    bisect(middle, right, inside);
  };
  const [start, end] = [
    { step: 0, slot: 0 },
    { step: sampling.steps, slot: 1 },
  ];
  add(end, start, start, 0, sampling.steps);
  bisect(start, end, stops);
  return points;
}
