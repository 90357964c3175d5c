/** The values of one swept key: a list, or a linear or logarithmic range. */

import * as z from "zod";
import { SettingError, type SettingPath } from "../errors.ts";
import { number, positive } from "../schema.ts";

export const MOST_SCENARIOS = 100_000;

const range = z.strictObject({
  from: number,
  to: number,
  points: z.int().min(2).max(MOST_SCENARIOS).optional().describe("How many values, both ends included"),
  step: positive.optional().describe("The gap between values or, on the log scale, their ratio"),
  scale: z.enum(["linear", "log"]).default("linear"),
  round: positive.optional().describe("Rounds each value to a multiple of this"),
});

export const levels = z.union([z.array(z.unknown()).min(1), range]);

export type Levels = z.infer<typeof levels>;

export function valuesOf(written: Levels, path: SettingPath): unknown[] {
  if (Array.isArray(written)) return written;
  const refuse = (message: string): never => {
    throw new SettingError(path, message);
  };
  const { from, to, step, scale, round } = written;
  if ((step === undefined) === (written.points === undefined)) refuse("A range needs either points or step.");
  if (scale === "log" && !(from > 0 && to > 0)) refuse("A log range needs positive ends.");
  if (scale === "log" && step !== undefined && step <= 1) refuse("The step of a log range is a ratio, above 1.");
  const [forth, back] = scale === "log" ? [Math.log, Math.exp] : [Number, Number];
  const span = forth(to) - forth(from);
  const points = written.points ?? Math.floor(Math.abs(span) / forth(step as number) + 1e-9) + 1;
  if (points > MOST_SCENARIOS) refuse(`This range has ${points} values, and the limit is ${MOST_SCENARIOS}.`);
  const gap = step === undefined ? span / (points - 1) : Math.sign(span) * forth(step);
  return Array.from({ length: points }, (_, i) => {
    const exact = back(forth(from) + i * gap);
    const value = round ? Math.round(exact / round) * round : exact;
    // Twelve digits turn 0.30000000000000004 back into the 0.3 that a user will filter by.
    return scale === "linear" && Math.abs(value) < 1e-9 * Math.abs(gap) ? 0 : Number(value.toPrecision(12));
  });
}
