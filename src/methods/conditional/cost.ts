/** The time and the room that a fit takes. */

import type { SettingPath } from "../../errors.ts";
import { SettingError } from "../../errors.ts";
import type { Node } from "../../formula/graph.ts";
import { reachable } from "../../formula/graph.ts";
import { rowLength, rowsOf, subjectsOf } from "../../models/nlme/frame.ts";
import type { Model } from "../../models/nlme/model.ts";
import type { NlmeDesign } from "../../sources/nlme/data-sets.ts";

const MOST_UNITS = 2_000_000;
/** One slot's share of one binding: 1 GiB. */
const MOST_WORDS = 2 ** 28;

const operationsIn = (roots: Node[]): number =>
  reachable(roots).reduce(
    (sum, { operation }) => sum + (/^(exp|log|power|sin|cos|expit|pnorm)$/.test(operation) ? 14 : 0.5),
    0,
  );

/** Operations for one subject's likelihood. */
export function evaluationWork({ structure }: Model, { frame }: NlmeDesign): number {
  const { dynamics } = structure;
  const states = dynamics?.states.length ?? 0;
  const solving = !dynamics
    ? 0
    : dynamics.isExact
      ? dynamics.compartments
        ? 40 * states
        : 80 + 8 * states ** 3
      : 10 * operationsIn(dynamics.rates) + 150 * states;
  const cycles = frame.dosing?.hasSteadyState && !dynamics?.isExact ? 30 : 0;
  return 60 + (operationsIn([structure.value]) + 8 + solving) * (rowsOf(frame) / subjectsOf(frame) + cycles);
}

/** `unitWords` is what the method keeps for each chain. */
export function checkMemory(
  { frame, subjects, resample }: NlmeDesign,
  chains: number,
  unitWords: number,
  path: SettingPath,
): void {
  const units = subjects * chains;
  const rows = resample === "bootstrap" ? units * frame.groups[frame.groups.length - 1].rows : rowsOf(frame) * chains;
  if (units > MOST_UNITS || Math.max(rows * rowLength(frame), units * unitWords) > MOST_WORDS)
    throw new SettingError(
      path,
      `One replicate is too large: subjects × chains may be ${MOST_UNITS}, and their rows or draws may take 1 GiB.`,
    );
}
