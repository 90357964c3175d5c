export interface Fault {
  /** By default, that the likelihood is undefined at the start. */
  status?: string;
  problem: string;
  /** Whether other values of the effects or the terms may well have a likelihood, so that a fit should look for them. */
  mayPass?: boolean;
}

import { UNSIMULATED } from "../../sources/nlme/data-sets.ts";
/** What `fault_at` in shaders/methods/conditional/start.wgsl finds, by the name of its kind. */
export const FAULTS: Record<string, Fault> = {
  UNSIMULATED: {
    status: UNSIMULATED,
    problem:
      "the simulated parameters give no finite prediction. Check the formulas' log, sqrt, powers and divisions, and that an exponential error has a positive prediction. Under ODEs, a stiff system or a slow steady state needs more model.steps",
  },
  NO_LOGARITHM: {
    problem: "the response is not positive, so exponential error cannot describe it",
  },
  NO_VALUE: {
    problem:
      "the prediction has no finite value at the starting values. Look for log(0), the root of a negative number or 0/0",
  },
  NO_VARIANCE: {
    problem:
      "the prediction is 0 at the starting values, so a proportional error alone has no variance. Leave such rows out or, if their responses are not all 0, add an additive part",
    mayPass: true,
  },
  TOO_FAR: {
    problem: "the prediction at the starting values is too far from the response for float32. Start nearer",
    mayPass: true,
  },
  UNSOLVABLE: {
    problem:
      "the ODEs cannot be solved at the starting values. Look for a formula with no value, a negative lag or duration, or a system too stiff, or a steady state too slow, for model.steps",
  },
};
