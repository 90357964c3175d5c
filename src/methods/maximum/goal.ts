/** What a search sets out to reach, and how it ends. */

import type { Ascent } from "./climb.ts";
import type { Point } from "./surface.ts";

export interface Goal {
  refine: "always" | "if_needed" | "never";
  /** Whether the observed information and a precise likelihood are wanted. */
  inference: boolean;
  /** Whether the likelihood is that of a linear model, whose means have no second maximum. */
  isLinear: boolean;
  /** For each subject, draws or nodes: while climbing, for the first look at the top, and at the very most. */
  draws: Record<"coarse" | "fine" | "most", number>;
  /** The indices of the terms whose covariances are wanted. */
  joint: number[];
  /** The Monte Carlo error to reach in the log-likelihood. */
  mcse: number;
}

export interface Ending extends Omit<Ascent, "end"> {
  isConverged: boolean;
  /** Whether the estimate is the point's, or lies the step beyond it. */
  takesStep: boolean;
}

/** The error of a lattice falls about as this power of its size. */
const LATTICE_RATE = 0.75;

export const failed = ({ point, step }: Omit<Ascent, "end">): Ending => ({
  point,
  step,
  isConverged: false,
  takesStep: false,
});

/** The draws for the next look: at least so many times more, and up to eight where the likelihood needs them. */
export function moreDraws(draws: number, { mcse }: Point, goal: Goal, least = 2): number {
  const needed = goal.inference ? 2 ** Math.ceil(Math.log2(mcse / goal.mcse) / LATTICE_RATE) : 0;
  return Math.min(draws * Math.max(Math.min(needed, 8), least), goal.draws.most);
}
