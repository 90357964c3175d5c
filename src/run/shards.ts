/** Deals a study's replicates to shards. The deal depends on the study alone, so every process makes the same one. */

import type { Manifest, StoredScenario } from "../results/store/manifest.ts";
import type { Span } from "../results/store/spans.ts";

export interface Shard {
  /** Counts from 1. */
  index: number;
  count: number;
}

export const MOST_SHARDS = 10_000;
/** Each shard gets about so many parts, so that errors in their estimated costs even out. */
const PARTS_PER_SHARD = 16;

/** Some replicates of one scenario. */
export interface Part {
  scenario: StoredScenario;
  span: Span;
}

const costOf = ({ scenario, span: [first, last] }: Part): number =>
  (last - first + 1) * scenario.methods.reduce((sum, { work }) => sum + Math.ceil(work), 0);

export const wholeStudy = ({ scenarios }: Manifest): Part[] =>
  scenarios.map((scenario) => ({ scenario, span: [1, scenario.replicates] }));

/** The parts of each shard, in the study's order. */
export function deal(manifest: Manifest, shards: number): Part[][] {
  const whole = wholeStudy(manifest);
  const largest = whole.reduce((sum, part) => sum + costOf(part), 0) / (shards * PARTS_PER_SHARD);
  const parts = whole.flatMap((part) => {
    const { scenario } = part;
    // Where to stop is decided from all of a scenario's replicates, so one process must have them.
    const count = manifest.until ? 1 : Math.min(Math.ceil(costOf(part) / largest), shards, scenario.replicates);
    const end = (i: number): number => Math.floor((i * scenario.replicates) / count);
    return Array.from({ length: count }, (_, i): Part => ({ scenario, span: [end(i) + 1, end(i + 1)] }));
  });
  const hands = Array.from({ length: shards }, (): Part[] => []);
  const loads = new Float64Array(shards);
  for (const { part, cost } of parts.map((part) => ({ part, cost: costOf(part) })).sort((a, b) => b.cost - a.cost)) {
    let lightest = 0;
    for (let shard = 1; shard < shards; shard++) if (loads[shard] < loads[lightest]) lightest = shard;
    hands[lightest].push(part);
    loads[lightest] += cost;
  }
  return hands.map((hand) => hand.sort((a, b) => a.scenario.number - b.scenario.number || a.span[0] - b.span[0]));
}
