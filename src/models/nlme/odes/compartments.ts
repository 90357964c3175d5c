/** Finds the states that shaders/models/nlme/odes/compartments.wgsl can solve in closed form. */

const MOST_COMPARTMENTS = 3;

export interface Compartments {
  block: number[];
  depot?: number;
  /** Whether anything but the depot and boluses enters them. */
  hasInput: boolean;
}

/** What is known of each state's rate: whether it is linear, which states it uses, and whether it has an input of its own. */
export interface Rate {
  isLinear: boolean;
  uses: number[];
  hasInput: boolean;
}

/** The linear states that depend on no others, where those are a depot and up to three more. */
export function compartmentsAmong(rates: Rate[]): Compartments | undefined {
  let closed = [...rates.keys()].filter((i) => rates[i].isLinear);
  for (const _ of rates) closed = closed.filter((i, _place, all) => rates[i].uses.every((used) => all.includes(used)));
  const depot =
    closed.length > 1 ? closed.find((i) => rates[i].uses.every((used) => used === i) && !rates[i].hasInput) : undefined;
  const block = closed.filter((i) => i !== depot);
  return block.length > 0 && block.length <= MOST_COMPARTMENTS
    ? { block, depot, hasInput: block.some((i) => rates[i].hasInput) }
    : undefined;
}
