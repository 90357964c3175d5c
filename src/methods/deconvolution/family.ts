import { remembered } from "../../collections.ts";
import type { KeptTable } from "../../kept.ts";
import { NONE } from "../../models/sde/bridge.ts";
import { ISE, namesOf, termOf } from "../../models/term.ts";
import type { SdeData } from "../../sources/sde/data-sets.ts";
import type { Sample } from "../../sources/sde/sample.ts";
import type { Fitter, Request } from "../density/fitter.ts";
import { keptOf } from "../density/fitter.ts";
import type { DensityGrid } from "../density/grid.ts";
import { curveRows, gridPoints } from "../density/grid.ts";
import type { Estimating } from "../density/plan.ts";
import type { Fits } from "../fits.ts";
import { emptyFits } from "../fits.ts";
import type { Rule } from "./kernels.ts";
import { DeconvolutionKernels } from "./kernels.ts";
import type { Problem } from "./problem.ts";
import type { Capacity } from "./resolution.ts";
import { criterionRows, type RowsOf, surfaceRows } from "./tables.ts";

export const TUNING = ["m", "s", "tau"].map((label) => termOf("tuning", label));

/** The status of a slot for which even the most room is too little. */
const TOO_WIDE = "effects too widely spread";

const families = new WeakMap<SdeData, Map<Sample, Map<string, Family>>>();

/** The methods of a job that have one collection, and so share all their transforms. */
export class Family {
  private readonly rules: Rule[] = [];
  private built?: DeconvolutionKernels;
  private last?: { replicates: Uint32Array; all: Promise<Fits[]> };

  static of(
    data: SdeData,
    given: Estimating,
    collection: string,
    problemOf: (isProjected: boolean) => Problem,
  ): Family {
    const bySample = remembered(families, data, () => new Map());
    return remembered(
      remembered(bySample, given.sample, () => new Map()),
      collection,
      () => new Family(data, given.grid, problemOf),
    );
  }

  private constructor(
    private readonly data: SdeData,
    private readonly grid: DensityGrid,
    private readonly problemOf: (isProjected: boolean) => Problem,
  ) {}

  /** Built once every method has joined. */
  get kernels(): DeconvolutionKernels {
    this.built ??= new DeconvolutionKernels(
      this.data,
      this.problemOf(this.rules.some(({ nonnegative }) => nonnegative)),
    );
    return this.built;
  }

  /** Whichever method is first asked for some replicates computes them for all. */
  join(rule: Rule): Fitter & { family: Family } {
    const [family, index] = [this, this.rules.push(rule) - 1];
    return {
      family,
      get words() {
        return index === 0 ? family.kernels.words(family.kernels.problem.capacity) : { none: 1 };
      },
      prepare: () => this.kernels.prepare(),
      fit: async (request) => {
        if (this.last?.replicates !== request.replicates)
          this.last = { replicates: request.replicates, all: this.fitAll(request) };
        return (await this.last.all)[index];
      },
      release: () => this.kernels.release(),
    };
  }

  private async fitAll(request: Request): Promise<Fits[]> {
    const { kernels } = this;
    const { replicates, keep } = request;
    const columns = namesOf([ISE, ...TUNING, ...kernels.problem.sample.terms]);
    const all = this.rules.map(() => emptyFits(replicates.length, columns));
    for (const { failures } of all) for (const place of replicates.keys()) failures.set(place, TOO_WIDE);
    // A replicate with an outlying effect needs finer tables than the rest, so it runs again with more room.
    let pending = replicates.map((_, row) => row);
    for (let room: Capacity | undefined = kernels.problem.capacity; room && pending.length > 0; ) {
      for (let done = 0; done < pending.length; ) {
        const first = replicates[pending[done]];
        const curves =
          first <= (keep.surface ?? 0) ? kernels.problem.pairs.length : Number(first <= (keep.curves ?? 0));
        const rows = pending.subarray(done, done + kernels.largestBatch(room, curves * this.grid.points));
        await this.runRows({ ...request, replicates: rows.map((row) => replicates[row]) }, rows, room, all);
        done += rows.length;
      }
      pending = pending.filter((row) => all.some(({ failures }) => failures.get(row) === TOO_WIDE));
      room = kernels.problem.grown(room);
    }
    return all;
  }

  /** Fits some replicates, and writes their results into the given rows of each method's fits. */
  private async runRows(request: Request, rows: Uint32Array, room: Capacity, all: Fits[]): Promise<void> {
    const { kernels, grid } = this;
    const { replicates, resampled } = request;
    const { problem } = kernels;
    const drawn = await kernels.transform(replicates, resampled, room);
    const { scales, terms: constants, faults, notes } = drawn;
    const constantColumns = Object.entries(constants);
    for (const [index, method] of this.rules.entries()) {
      const { failures, terms, kept } = all[index];
      const choices = await kernels.choose(method);
      const projections = method.nonnegative ? await kernels.project(room) : undefined;
      for (const [i, note] of notes) all[index].notes.set(rows[i], note);
      for (const [i, fault] of faults) {
        failures.set(rows[i], fault);
        choices.pair[i] = NONE;
      }
      for (let i = 0; i < rows.length; i++) {
        const row = rows[i];
        // A replicate that runs again for another method's sake already has its rows.
        if (!failures.has(row) || projections?.factor[i] === 0) choices.pair[i] = NONE;
        if (choices.pair[i] === NONE) continue;
        const { m, s, tau } = problem.pairs[choices.pair[i]];
        const scale = scales?.[i] ?? 1;
        failures.delete(row);
        terms.m[row] = m * scale;
        terms.s[row] = s * scale;
        terms.tau[row] = tau;
        if (problem.truth) terms.ise[row] = projections ? projections.ise[i] : choices.ise[i] * scale;
        for (const [name, values] of constantColumns) terms[name][row] = values[i];
      }

      const keepRows = async (table: KeptTable, read: (count: number) => Promise<RowsOf>): Promise<void> => {
        const count = keptOf(request, table);
        if (count === 0) return;
        const rowsOf = await read(count);
        for (let i = 0; i < count; i++)
          if (choices.pair[i] !== NONE) kept.push({ table, place: rows[i], columns: rowsOf(i) });
      };
      const points = gridPoints(grid);
      const projected = (raw: number, index: number): number => {
        const i = Math.floor(index / grid.points);
        if (!projections) return raw;
        const x = points[index % grid.points] - problem.sample.origin;
        return x < projections.low[i] || x > projections.high[i]
          ? 0
          : Math.max(raw - projections.shift[i], 0) * projections.factor[i];
      };
      await keepRows("curves", async (count) =>
        curveRows(grid, (await kernels.densities(grid, false, count)).map(projected)),
      );
      await keepRows("surface", async (count) =>
        surfaceRows(problem, grid, await kernels.densities(grid, true, count), scales),
      );
      await keepRows("criterion", async (count) =>
        criterionRows(kernels, method.kappa, await kernels.scores(method.kappa, count), drawn),
      );
    }
  }
}
