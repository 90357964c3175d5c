import { counted, SettingError } from "../../errors.ts";
import { type Interval, Law } from "../../models/laws/law.ts";
import { parseLaw } from "../../models/laws/parse.ts";
import { precisionOf } from "../../models/sde/constants.ts";
import type { Drift } from "../../models/sde/drift.ts";
import type { Unknown } from "../../models/sde/schema.ts";
import { termOf } from "../../models/term.ts";
import { randomKey } from "../random-key.ts";
import { constantTerm, roundUpTo, type SimulatedSample } from "./sample.ts";
import type { OuSettings } from "./schema.ts";

const DEFAULT_SUBSTEPS = 4;
/** In widths of the heaviest component. */
const FARTHEST_ORIGIN = 2000;
const MOST_STEPS = 2 ** 24;
export const MOST_STEPPED = 1_000_000;

export function simulatedSample(
  { model, design, seed }: OuSettings,
  effect: Law | undefined,
  drift: Drift | undefined,
  unknown: Unknown[],
): SimulatedSample {
  if (!design) throw new SettingError([], "A study needs a design to simulate, or data with a file to read.");
  if (!effect)
    throw new SettingError(
      ["model"],
      "A simulation needs the law of the effects, as in effect: normal(mean = 0, sd = 1).",
    );
  const { sigma, alpha } = model;
  if (sigma === undefined || (alpha === undefined && !drift)) {
    throw new SettingError(
      ["model"],
      `model.${sigma === undefined ? "sigma" : "alpha"}: This is required to simulate.`,
    );
  }
  if (design.substeps && !drift)
    throw new SettingError(["design", "substeps"], "Without a drift formula, paths are exact and need no substeps.");
  const { subjects, horizon, substeps = drift ? DEFAULT_SUBSTEPS : 1 } = design;
  const steps = stepsOf(design, drift || unknown.length > 0 ? Math.floor(MOST_STEPPED / substeps) : MOST_STEPS);
  if (unknown.length > 0 && steps < 3)
    throw new SettingError(["design", "step"], "Estimating sigma or alpha needs three or more steps.");
  const step = horizon / steps;
  const theta = alpha === undefined ? 0 : 1 / alpha;
  const start =
    typeof design.start === "string"
      ? parseLaw(design.start, ["design", "start"])
      : new Law([{ weight: 1, family: "normal", location: design.start, scale: 0, shape: 0 }]);

  const noiseVariance = (tau: number): number => (sigma * sigma * step) / (tau * precisionOf(theta, step));
  // About one replicate in a thousand has a draw this far out.
  const extreme = Math.sqrt(2 * Math.log(subjects * 100));
  const [low, high] = effect.range(extreme);
  const spread = (tau: number): Interval => {
    const noise = 0.8 * extreme * Math.sqrt(noiseVariance(tau));
    return [low - noise, high + noise];
  };
  const generator = [
    "ou",
    sigma,
    drift ? [drift.canonical, substeps] : alpha,
    effect.canonical,
    subjects,
    horizon,
    steps,
    start.canonical,
  ];
  const isStepped = drift !== undefined || unknown.length > 0;
  return {
    ...{ isReal: false, isStepped, ragged: false, longRunShare: 1 },
    work: (times) => subjects * (isStepped ? 150 * steps * substeps : 300 * times),
    ...{ subjects, horizon, sigma, theta, effect, start, drift, steps, substeps, unknown, noiseVariance, spread },
    origin: isStepped ? effect.middle : originOf(effect),
    key: randomKey(seed, generator),
    roundUp: roundUpTo(step, horizon),
    bulk: effect.range(3),
    description: `${counted(subjects, "subject")}, ${counted(steps, "step")}`,
    notes: [],
    terms: [...unknown.map(constantTerm), ...(drift ? [termOf("derived", "step_error")] : [])],
  };
}

/** The law's middle, unless a far component draws that so far from the heaviest that float32 would blur it. */
function originOf(effect: Law): number {
  const heaviest = new Law([{ ...effect.components.reduce((a, b) => (b.weight > a.weight ? b : a)), weight: 1 }]);
  const [low, high] = heaviest.range(1);
  return Math.abs(effect.middle - heaviest.middle) > FARTHEST_ORIGIN * (high - low) ? heaviest.middle : effect.middle;
}

function stepsOf({ horizon, step }: NonNullable<OuSettings["design"]>, most: number): number {
  const steps = Math.round(horizon / step);
  if (steps < 1 || Math.abs(horizon / step - steps) > 1e-6 * steps) {
    const nearest = Number((horizon / Math.max(steps, 1)).toPrecision(9));
    throw new SettingError(
      ["design", "step"],
      `The horizon ${horizon} is not a whole number of steps. The nearest step that fits is ${nearest}.`,
    );
  }
  if (steps > most)
    throw new SettingError(["design", "step"], `A path of this study may have ${most} steps, not ${steps}.`);
  return steps;
}
