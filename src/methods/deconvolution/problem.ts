import { mapValues } from "../../collections.ts";
import type { Fields } from "../../engine/records.ts";
import { SettingError, type SettingPath } from "../../errors.ts";
import type { Interval, Law } from "../../models/laws/law.ts";
import { NONE } from "../../models/sde/bridge.ts";
import type { Sample } from "../../sources/sde/sample.ts";
import { zStrideOf } from "../../sources/sde/sample.ts";
import type { DensityGrid } from "../density/grid.ts";
import type { Estimating } from "../density/plan.ts";
import type { Shape } from "./collection.ts";
import { collection, type Pair } from "./collection.ts";
import {
  type Capacity,
  capacityFor,
  deconvolutionShader,
  entriesFor,
  FINE_PHASE,
  NODES,
  RIPPLE_PHASE,
  type Stop,
} from "./resolution.ts";
import { type NearTruth, nearTruth } from "./truth.ts";

/** WebGPU grants every device a binding of 128 MiB. */
const MOST_WORDS = 2 ** 25;
/** Limits assume this many lanes, so that they are the same on every device. */
const WIDEST_WORKGROUP = 64;
/** The most that exp(−iux) may turn over [0, m], in radians. */
const MOST_GRID_PHASE = 1e6;
const MOST_FINE_POINTS = 100_000;
const MOST_TRUTH_ENTRIES = 2 ** 20;

interface Room {
  capacity: Capacity;
  nearTruth?: NearTruth;
}

/** One collection on one sample: what methods with the same Δ have in common. */
export class Problem {
  readonly pairs: Pair[];
  readonly stops: Stop[];
  readonly largestCutoff: number;
  /** Enough for nearly every replicate. */
  readonly capacity: Capacity;

  readonly sample: Sample;
  readonly nearTruth?: NearTruth;

  /** `method` is the setting to blame for the collection. */
  constructor(
    { sample, grid }: Estimating,
    readonly truth: Law | undefined,
    shape: Shape,
    isProjected: boolean,
    method: SettingPath,
  ) {
    this.sample = sample;
    this.pairs = collection(sample, shape, method);
    const stops = new Map<number, Stop>();
    for (const { time, noiseVariance, m } of this.pairs) {
      if (m > (stops.get(time)?.reach ?? 0)) stops.set(time, { time, noiseVariance, reach: m });
    }
    this.stops = [...stops.values()].sort((a, b) => a.time - b.time);
    this.largestCutoff = this.stops.reduce((most, { reach }) => Math.max(most, reach), 0);
    let room = this.roomFor(sample.spread, isProjected);
    // A heavy tail that would not fit need not stop the replicates that draw nothing from it.
    if (!sample.isReal && !this.holds(room)) room = this.roomFor(() => sample.bulk, isProjected);
    this.capacity = room.capacity;
    this.nearTruth = room.nearTruth;
    this.checkSize(method, grid);
  }

  /** The next room for replicates that did not fit, if there is any. */
  grown({ entries, panels, finePoints }: Capacity): Capacity | undefined {
    const more = { entries: 3 * entries, panels: 3 * panels, finePoints: Math.min(3 * finePoints, MOST_FINE_POINTS) };
    return this.fits(more) ? more : undefined;
  }

  get rows(): number {
    return this.stops.length + (this.truth ? 1 : 0);
  }

  /** The words that one slot takes in each binding. */
  words({ entries, panels }: Capacity, lanes = WIDEST_WORKGROUP): Record<string, number> {
    const { stops, rows, pairs } = this;
    const records = { bands: rows, tables: stops.length * entries, scores: pairs.length, choices: 1, projections: 1 };
    const quadrature = { edges: panels + 1, panel_counts: 1, g: 2 * Math.ceil(rows / lanes) * lanes * NODES * panels };
    return {
      ...quadrature,
      ...mapValues(records, (count, binding) => count * deconvolutionShader().layoutOf(binding).words),
    };
  }

  get work(): number {
    const { stops, pairs, capacity } = this;
    const nodes = (NODES * capacity.panels) / 3;
    const perStop = this.sample.subjects * 5 * capacity.entries + 400 * nodes;
    return (
      this.sample.work(stops.length) +
      10 * nodes * capacity.finePoints +
      stops.length * perStop +
      pairs.length * (2000 + nodes * (50 + 3 * stops.length))
    );
  }

  /** The `stops` and `pairs` of shaders/methods/deconvolution/layout.wgsl. `squaredBiases` is indexed by k − 1. */
  records(squaredBiases: number[]): { stops: Fields[]; pairs: Fields[] } {
    const stopAt = new Map(this.stops.map(({ time }, stop) => [time, stop]));
    const stops = this.stops.map(({ noiseVariance, reach }) => ({
      noise_variance: noiseVariance,
      reach,
      first_pair: NONE,
    }));
    const levelStarts = this.pairs.flatMap(({ k }, index) => (k === 1 ? [index] : []));
    const pairs = this.pairs.map(({ k, l, m, time, unitPenalty }, index) => {
      const stop = stopAt.get(time) as number;
      const next_at_stop = stops[stop].first_pair;
      stops[stop].first_pair = index;
      const below = levelStarts[l + 1] + k - 1;
      const links = {
        stop,
        next_at_stop,
        earliest_stop: stopAt.get(this.pairs[k - 1].time) as number,
        next_level: this.pairs[below]?.l === l + 1 ? below : NONE,
      };
      return { k, l, cutoff: m, unit_penalty: unitPenalty, squared_bias: squaredBiases[k - 1] ?? 0, ...links };
    });
    return { stops, pairs };
  }

  private roomFor(spread: Sample["spread"], isProjected: boolean): Room {
    const [low, high] = spread(this.stops[0].time);
    const near = this.truth && nearTruth(this.truth, [low, high], this.largestCutoff);
    const [lowest, highest] = near?.integrated ?? [Infinity, -Infinity];
    const capacity = capacityFor(this.stops, ({ time }): Interval => {
      const [from, to] = spread(time);
      return [Math.min(from, lowest), Math.max(to, highest)];
    });
    const fineWidth = high - low + (2 * RIPPLE_PHASE) / this.pairs[0].m;
    const finePoints = isProjected ? Math.ceil((fineWidth * this.largestCutoff) / FINE_PHASE) + 2 : 0;
    return { capacity: { ...capacity, finePoints }, nearTruth: near };
  }

  private fits(capacity: Capacity): boolean {
    const { g, tables } = this.words(capacity);
    return g <= MOST_WORDS && tables + 2 * MOST_TRUTH_ENTRIES <= MOST_WORDS && capacity.finePoints <= MOST_FINE_POINTS;
  }

  private holds({ capacity, nearTruth }: Room): boolean {
    const [low, high] = nearTruth?.tabulated ?? [0, 0];
    return this.fits(capacity) && entriesFor(this.largestCutoff, (high - low) / 2) <= MOST_TRUTH_ENTRIES;
  }

  private checkSize(method: SettingPath, grid: DensityGrid): void {
    if (this.capacity.finePoints > MOST_FINE_POINTS) {
      throw new SettingError(
        method,
        "The effects are spread too widely, beside the cut-offs, to make this estimate nonnegative. Use type: auto.",
      );
    }
    const { origin, bulk } = this.sample;
    if (
      Math.max(grid.to - origin, origin - grid.from) * this.largestCutoff > MOST_GRID_PHASE &&
      grid.to - grid.from > 2 * (bulk[1] - bulk[0])
    ) {
      throw new SettingError(
        ["grid"],
        `The grid is far wider than the effects, which lie from ${bulk.map((end) => end.toPrecision(3)).join(" to ")}.`,
      );
    }
    if (this.stops.length * zStrideOf(this.sample) > 8 * MOST_WORDS) {
      const size = `${this.sample.subjects} subjects at ${this.stops.length} values of τ`;
      throw new SettingError([...method, "delta"], `Z for ${size} would take over 1 GiB. Raise delta.`);
    }
    if (this.holds(this)) return;
    const [from, to] = this.sample.spread(this.sample.horizon).map((end) => end.toPrecision(3));
    const sizes = `Z runs from ${from} to ${to}, which is too wide for cut-offs up to m = ${this.largestCutoff.toPrecision(3)}.`;
    throw new SettingError(["model"], `${sizes} Check that sigma, alpha and the effects are in the same units.`);
  }
}
